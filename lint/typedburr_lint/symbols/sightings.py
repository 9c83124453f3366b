"""What a search of the syntax makes of a name that the analysis has said nothing about."""

import ast
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from typedburr.analysis.walking import last_name
from typedburr_lint.symbols.mentions import Place
from typedburr_lint.symbols.scopes import Scopes

ModulesWith = Callable[[str], Sequence[Scopes]]
"""Gives the modules of the project whose text has a word."""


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
        elif not is_in_display(outer, node):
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


def compared_with(scopes: Scopes, node: ast.AST) -> list[ast.expr]:
    """What a string, or a display that it is in, is compared with or is looked up by."""
    for outer in scopes.around(node):
        match outer:
            case ast.Compare(left, _, others):
                return [each for each in (left, *others) if each is not node]
            case ast.Match(subject):
                return [subject]
            case ast.Subscript(owner, index) if owner is node:
                return [index]
            case ast.Attribute(_, "get"):
                return getattr(scopes.parent(outer), "args", [])[:1]
        if not (is_in_display(outer, node) or isinstance(outer, (ast.pattern, ast.match_case))):
            break
        node = outer
    return []


def is_in_display(outer: ast.AST, node: ast.AST) -> bool:
    """Of a dict, only the keys count."""
    if isinstance(outer, ast.Dict):
        return node in outer.keys
    return isinstance(outer, (ast.List, ast.Tuple, ast.Set, ast.Starred))


def uses_of_constant(
    scopes: Scopes, node: ast.AST, with_word: ModulesWith
) -> Iterator[tuple[Scopes, ast.AST]]:
    """Where the variable is read that is given ``node``, or a display with it."""
    while is_in_display(scopes.parent(node), node):
        node = scopes.parent(node)
    match scopes.parent(node):
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            scope = scopes.bindings(name, node)[0]
        case ast.arguments(defaults=defaults) as parameters if node in defaults:
            every = [*parameters.posonlyargs, *parameters.args][-len(defaults) :]
            name = next(a.arg for a, given in zip(every, defaults, strict=True) if given is node)
            scope = scopes.parent(parameters)
        case _:
            return
    if scope is not scopes.module.tree:
        reads = (each for each in scopes.walk(scope) if _is_read_of(each, name))
        yield from ((scopes, each) for each in reads if scopes.bindings(name, each)[0] is scope)
        return
    for other in with_word(name):
        for each in other.nodes:
            symbol = other.symbol(each) if _is_read_of(each, name) else None
            home = symbol and other.classes.definitions.module_of(symbol)
            if home and home.source.path == scopes.module.source.path:
                yield other, each


def _is_read_of(node: ast.AST, name: str) -> bool:
    return last_name(node) == name and isinstance(getattr(node, "ctx", None), ast.Load)
