"""Where a module's global name is defined, as a type checker sees it.

The interpreter gives a name's value, and so loses the name. The generated views have to import it,
and the language server to rename it.
"""

import ast
import builtins
from collections.abc import Iterable
from typing import NamedTuple

from typedburr.analysis.import_statements import Imported, imported_by
from typedburr.analysis.project import Module


class Symbol(NamedTuple):
    """``from module import path[0]``, and then the attributes in the rest of ``path``."""

    module: str
    path: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join(filter(None, (self.module, *self.path)))

    @classmethod
    def imported_as(cls, imported: Imported) -> "Symbol":
        return cls(imported.module, () if imported.member is None else (imported.member,))

    def then(self, attributes: Iterable[str]) -> "Symbol":
        return Symbol(self.module, (*self.path, *attributes))


class Scope:
    """The top level of a module, as a type checker sees it."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.bindings: dict[str, Symbol | ast.stmt] = {}
        self.stars: list[str] = []
        self.submodules: set[str] = set()
        """The ``a.b`` of each ``import a.b``."""
        self._bind(module.tree.body)

    def _bind(self, body: list[ast.stmt]) -> None:
        """The last binding of a name counts, so of two branches the likelier goes last."""
        for node in body:
            match node:
                case ast.Import() | ast.ImportFrom():
                    for imported in imported_by(node, self.module):
                        self._import(imported)
                case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(_, "TYPE_CHECKING")):
                    self._bind(node.orelse + node.body)
                case ast.If():
                    self._bind(node.body + node.orelse)
                case ast.Try():
                    fallbacks = [each for handler in node.handlers for each in handler.body]
                    self._bind(fallbacks + node.body + node.orelse + node.finalbody)
                case ast.With():
                    self._bind(node.body)
                case ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                    self.bindings[name] = node
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                    self.bindings[name] = node
                case ast.AnnAssign(ast.Name(name), _, ast.expr()):
                    self.bindings[name] = node
                case ast.stmt(name=ast.Name(name)):  # type: ignore[misc]  # 3.12's `type X = ...`
                    self.bindings[name] = node

    def _import(self, imported: Imported) -> None:
        if imported.may_bring_others and imported.module not in self.stars:
            self.stars.insert(0, imported.module)
        if imported.member != "*":
            self.bindings[imported.name] = Symbol.imported_as(imported)
        if imported.member is None:
            self.submodules.add(imported.path)


class Definitions:
    """Follows a name through the user's modules to its definition, or to a library.

    A strict checker does not let a stub import a name from a module that merely imports it.
    """

    def __init__(self, start: Module) -> None:
        self._start = start
        self._scopes: dict[str, Scope | None] = {start.source.module: Scope(start)}

    def look_up(self, module: str, path: tuple[str, ...]) -> Symbol | None:
        """What the dotted name ``path`` means in the code of ``module``."""
        found = self._followed(Symbol(module, path), set())
        if found is None and path[0] in vars(builtins):
            return Symbol("builtins", path)
        scope = self._scope(module)
        if found is None and scope is not None:
            libraries = [each for each in scope.stars if not self._scope(each)]
            return Symbol(libraries[0], path) if len(libraries) == 1 else None
        return found

    def definition(self, symbol: Symbol) -> ast.stmt | None:
        """The statement that makes a global of one of the user's modules."""
        scope = self._scope(symbol.module)
        bound = scope.bindings.get(symbol.path[0]) if scope and len(symbol.path) == 1 else None
        return None if isinstance(bound, Symbol) else bound

    def module_of(self, symbol: Symbol) -> Module | None:
        """``None`` if it is a library's."""
        scope = self._scope(symbol.module)
        return None if scope is None else scope.module

    def is_own(self, symbol: Symbol) -> bool:
        return self._scope(symbol.module) is not None

    def _scope(self, name: str) -> Scope | None:
        if name not in self._scopes:
            module = self._start.project.module(name, self._start)
            self._scopes[name] = None if module is None else Scope(module)
        return self._scopes[name]

    def _followed(self, symbol: Symbol, seen: set[Symbol]) -> Symbol | None:
        if not symbol.path:
            return None
        first, rest = symbol.path[0], symbol.path[1:]
        inner = Symbol(f"{symbol.module}.{first}", rest)
        scope = self._scope(symbol.module)
        if scope is None or symbol in seen:  # `from . import x` in a package leads back here
            if rest and self._scope(inner.module):
                return self._followed(inner, seen)
            return None if scope else symbol
        seen.add(symbol)
        bound = scope.bindings.get(first)
        if isinstance(bound, Symbol):
            return self._followed(_in_submodule(bound.then(rest), scope), seen)
        if bound is not None:
            return symbol
        for star in scope.stars:
            if self._scope(star) and (found := self._followed(Symbol(star, symbol.path), seen)):
                return found
        return self._followed(symbol, seen)


def _in_submodule(symbol: Symbol, scope: Scope) -> Symbol:
    """``a.b.C`` after ``import a.b`` is the ``C`` of the module ``a.b``."""
    for length in range(len(symbol.path) - 1, 0, -1):
        module = ".".join((symbol.module, *symbol.path[:length]))
        if module in scope.submodules:
            return Symbol(module, symbol.path[length:])
    return symbol
