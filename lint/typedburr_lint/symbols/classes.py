"""The user's classes and their fields, as annotations name them."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from typedburr.analysis.api import API_NAMES, is_api
from typedburr.analysis.definitions import Definitions, Symbol
from typedburr.analysis.facts import Site
from typedburr.analysis.project import Module, parse_code
from typedburr.analysis.walking import last_name
from typedburr_lint.symbols.spelling import Definition

_TRANSPARENT = ("Annotated", "ClassVar", "Final", "Optional", "Union")
_COLLECTIONS = frozenset(
    "AsyncIterable AsyncIterator Collection Generator Iterable Iterator List Sequence Set Tuple "
    "Dict Mapping deque dict frozenset list set tuple".split()
)
_DEEPEST_ALIAS = 8


class UserClass(NamedTuple):
    module: Module
    node: ast.ClassDef

    def own_fields(self) -> dict[str, Site]:
        return {
            each.target.id: Site(self.module.source, each)
            for each in self.node.body
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
        }


class Typed(NamedTuple):
    """What an annotation says of a value."""

    cls: UserClass
    wrapper: str = ""
    """"State", "Application" or "items" if it holds the class; empty for an instance."""


def dotted(node: ast.AST) -> tuple[str, ...] | None:
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return owner and (*owner, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else None


def is_api_name(symbol: Symbol | None, node: ast.AST) -> bool:
    """Among several ``import *``, a name has no ``symbol``, and is told by its spelling."""
    return is_api(symbol.module) if symbol else last_name(node) in API_NAMES


class Classes:
    def __init__(self, start: Module) -> None:
        self.definitions = Definitions(start)

    def symbol(self, module: Module, node: ast.AST) -> Symbol | None:
        """What a dotted name means at the top level of ``module``."""
        path = dotted(node)
        return self.definitions.look_up(module.source.module, path) if path else None

    def named(self, module: Module, node: ast.AST) -> UserClass | None:
        """The class that ``node`` is, with or without type arguments."""
        found = self.annotated(module, node)
        return found.cls if found and not found.wrapper else None

    def annotated(self, module: Module, node: ast.AST | None, depth: int = 0) -> Typed | None:
        match node:
            case _ if depth > _DEEPEST_ALIAS:
                return None
            case ast.Constant(str(text)):
                try:
                    [statement] = parse_code(text.strip()).body
                except (SyntaxError, ValueError):
                    return None
                return self.annotated(module, getattr(statement, "value", None), depth + 1)
            case ast.BinOp(left, ast.BitOr(), right):
                return self.annotated(module, left, depth) or self.annotated(module, right, depth)
            case ast.Subscript(origin, index):
                return self._applied(module, origin, index, depth)
            case ast.Name() | ast.Attribute():
                return self._defined(module, node, depth)
        return None

    def _applied(
        self, module: Module, origin: ast.expr, index: ast.expr, depth: int
    ) -> Typed | None:
        symbol = self.symbol(module, origin)
        name = symbol.path[-1] if symbol and symbol.path else last_name(origin)
        is_ours = is_api_name(symbol, origin)
        if not (is_ours or name in _TRANSPARENT or name in _COLLECTIONS):
            return self.annotated(module, origin, depth)
        arguments = index.elts if isinstance(index, ast.Tuple) else [index]
        inner = next(
            filter(None, (self.annotated(module, each, depth) for each in arguments)), None
        )
        if name in _TRANSPARENT or inner is None:
            return inner
        return None if inner.wrapper else Typed(inner.cls, name if is_ours else "items")

    def _defined(self, module: Module, node: ast.expr, depth: int) -> Typed | None:
        symbol = self.symbol(module, node)
        if symbol is None:  # perhaps a class inside a function
            local = (each for each in _classes_in(module) if each.name == last_name(node))
            return next((Typed(UserClass(module, each)) for each in local), None)
        home, definition = self.definitions.module_of(symbol), self.definitions.definition(symbol)
        if home is None or definition is None:
            return None
        if isinstance(definition, ast.ClassDef):
            return Typed(UserClass(home, definition))
        return self.annotated(home, getattr(definition, "value", None), depth + 1)

    def lineage(self, cls: UserClass) -> list[UserClass]:
        """``cls``, and then its ancestors among the user's classes."""
        found = [cls]
        for module, node in found:  # it grows on the way
            bases = filter(None, (self.named(module, base) for base in node.bases))
            found += [base for base in bases if base not in found]
        return found


def definitions_in(parent: ast.AST) -> Iterator[Definition]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Definition):
            yield node
        if not isinstance(node, (ast.expr, ast.arguments)):
            yield from definitions_in(node)


def _classes_in(module: Module) -> list[ast.ClassDef]:
    classes = (each for each in definitions_in(module.tree) if isinstance(each, ast.ClassDef))
    found: list[ast.ClassDef] = module.project.once((module, "classes"), lambda: list(classes))
    return found
