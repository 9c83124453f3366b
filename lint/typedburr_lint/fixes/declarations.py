"""Finding the ``reads``, ``writes`` or ``requires`` that is spelt out for one action alone."""

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from typedburr.analysis.facts import ActionFacts
from typedburr.analysis.rules.base import texts
from typedburr_lint.fixes.context import Context
from typedburr_lint.fixes.syntax import Function, Syntax

Role = Literal["reads", "writes", "requires"]
ROLES: tuple[Role, ...] = get_args(Role)
_BY_POSITION = ("reads", "writes")


class Declared(NamedTuple):
    node: ast.List | ast.Tuple | ast.Set
    keys: list[str]
    """One for each of its items."""


def own_list(syntax: Syntax, action: ActionFacts, role: Role, context: Context) -> Declared | None:
    """``None`` if it is computed, or if an edit could change another action too."""
    assert action.site is not None
    definition = action.site.node
    if isinstance(definition, ast.ClassDef):
        node = None if definition.name in context.bases else _in_class(definition, role)
    else:
        node = _in_call(syntax, action, role)
    declared = getattr(action.declaration, role)
    if declared is None or not isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        return None
    plain = all(isinstance(item, (ast.Constant, ast.Name, ast.Attribute)) for item in node.elts)
    return Declared(node, texts(declared)) if plain and len(node.elts) == len(declared) else None


def _in_call(syntax: Syntax, action: ActionFacts, role: Role) -> ast.expr | None:
    """The argument of a decorator, or of an ``action(...)(function)`` in the function's scope."""
    assert action.site is not None
    call = action.maker.node if action.maker else None
    if not isinstance(call, ast.Call):
        return None
    if call not in getattr(action.site.node, "decorator_list", ()):
        user = syntax.parents.get(call)
        if not (isinstance(user, ast.Call) and user.func is call):
            return None
        if _repeaters(syntax, call) != _repeaters(syntax, action.site.node):
            return None
    if any(isinstance(each, ast.Starred) for each in call.args):
        return None
    arguments: dict[str | None, ast.expr] = dict(zip(_BY_POSITION, call.args, strict=False))
    return (arguments | {each.arg: each.value for each in call.keywords}).get(role)


def _repeaters(syntax: Syntax, node: ast.AST) -> list[ast.AST]:
    """The functions and loops around ``node``, each of which may run it more than once."""
    return [
        each
        for each in syntax.around(node)
        if isinstance(each, Function | ast.Lambda | ast.For | ast.While)
        or hasattr(each, "generators")
    ]


def _in_class(cls: ast.ClassDef, role: Role) -> ast.expr | None:
    values = [value for statement in cls.body for value in _values(statement, role)]
    return values[0] if len(values) == 1 else None


def _values(statement: ast.stmt, role: Role) -> Iterator[ast.expr | None]:
    """What a statement of a class gives as ``role``: by attribute, property or ``__init__``."""
    if isinstance(statement, Function) and statement.name == role:
        yield from (node.value for node in ast.walk(statement) if isinstance(node, ast.Return))
    elif isinstance(statement, Function):
        for node in ast.walk(statement):
            yield from _assigned(node, f"self.{role}")
    else:
        yield from _assigned(statement, role)


def _assigned(node: ast.AST, name: str) -> Iterator[ast.expr | None]:
    if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)) and node.value is not None:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        if name in map(ast.unparse, targets):
            yield node.value if len(targets) == 1 else None
