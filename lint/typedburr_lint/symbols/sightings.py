"""What a search of the syntax makes of a name that the analysis has said nothing about."""

import ast
import re
from enum import Enum, auto
from typing import NamedTuple

from typedburr.analysis.walking import last_name
from typedburr_lint.symbols.mentions import Place
from typedburr_lint.symbols.scopes import Scopes

STATE_NAME = re.compile(r"_?(?!session_)(?:[a-z]+_)*state")
"""What people call a variable that holds a State. Streamlit's ``session_state`` is none."""
_RUNNING = ("run", "step", "iterate")


class Verdict(Enum):
    SAME = auto()
    """It is a use of the key or the action."""
    SAME_KIND = auto()
    """It is a key, or an action, of that name. It is this one unless the project has another."""
    UNRESOLVED = auto()
    """It looks like a use."""
    UNRELATED = auto()
    """Nothing suggests that it is one."""


class Sighting(NamedTuple):
    place: Place
    verdict: Verdict


def argument_of(scopes: Scopes, node: ast.AST) -> tuple[ast.Call | None, str]:
    """The call that is given ``node``, perhaps in displays, and the keyword that it has there."""
    keyword = node.arg or "" if isinstance(node, ast.keyword) else ""
    for outer in scopes.around(node):
        if isinstance(outer, ast.Call):
            return (None, "") if node is outer.func else (outer, keyword)
        if isinstance(outer, ast.keyword):
            keyword = outer.arg or ""
        elif isinstance(outer, ast.Dict):
            if node not in outer.keys:
                break
        elif not isinstance(outer, (ast.List, ast.Tuple, ast.Set, ast.Starred)):
            break
        node = outer
    return None, ""


def looked_up_in(scopes: Scopes, key: ast.AST) -> ast.expr | None:
    """The ``x`` of ``x[key]``, ``x.get(key)`` or ``key in x``."""
    match scopes.parent(key):
        case ast.Subscript(owner, index) if index is key:
            return owner
        case ast.Call(ast.Attribute(owner, "get" | "pop" | "setdefault"), [first, *_]) if (
            first is key
        ):
            return owner
        case ast.Compare(left, [ast.In() | ast.NotIn()], [owner]) if left is key:
            return owner
    return None


def callee_of(call: ast.Call | None) -> str:
    return last_name(call.func) if call else ""


def unpacked_as(scopes: Scopes, node: ast.AST) -> int | None:
    """Which of ``action, result, state`` a variable is, if it is one of three that are unpacked."""
    for bound in scopes.bindings(node.id, node)[1] if isinstance(node, ast.Name) else ():
        targets = scopes.parent(bound)
        if isinstance(targets, ast.Tuple) and len(targets.elts) == 3:
            statement = scopes.parent(targets)
            source = getattr(statement, "value", None) or getattr(statement, "iter", None)
            call = source.value if isinstance(source, ast.Await) else source
            if isinstance(call, ast.Call) and callee_of(call).removeprefix("a") in _RUNNING:
                return [each is bound for each in targets.elts].index(True)
    return None
