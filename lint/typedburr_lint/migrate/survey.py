"""Finds a module's imports of Burr, and each use of the names that they bind."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import (
    Assignment,
    ExpressionContext,
    ExpressionContextProvider,
    GlobalScope,
    MetadataWrapper,
    PositionProvider,
    Scope,
    ScopeProvider,
)
from typing_extensions import override

Statement = cst.Import | cst.ImportFrom
_DOTTED = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.\w+)*")


@dataclass(eq=False)
class Binding:
    """One name in an import of Burr."""

    statement: Statement
    node: cst.ImportAlias | cst.ImportStar
    path: tuple[str, ...]
    """What is imported, or for a star what it is imported from."""
    alias: str | None
    uses: list["Use"] = field(default_factory=list)

    @property
    def is_dotted(self) -> bool:
        """Whether it is ``import burr.a.b``, which binds ``burr``."""
        return isinstance(self.statement, cst.Import) and self.alias is None

    @property
    def name(self) -> str:
        return self.alias or self.path[0 if self.is_dotted else -1]


class Use(NamedTuple):
    parts: tuple[str, ...]
    """A name, and the attributes after it."""
    nodes: tuple[cst.CSTNode, ...]
    """For each part, the expression that ends with it. In a quoted annotation, just the string."""
    scope: Scope
    offset: int = 0
    """Where it starts in the string."""

    def owners(self, name: str | None = None) -> list[cst.CSTNode]:
        """The nodes that may have bound its name, or another ``name`` in its place."""
        found = self.scope[name or self.parts[0]]
        return [each.node for each in found if isinstance(each, Assignment)]


class Survey(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (ExpressionContextProvider, ScopeProvider)

    def __init__(self, module: cst.Module, borrowed: Container[str], *, is_package: bool) -> None:
        self.borrowed = borrowed
        self._is_package = is_package
        self.bindings: list[Binding] = []
        self.stars: list[Binding] = []
        self.has_other_stars = False
        self.uses: dict[str, list[Use]] = {}
        """Those of every name, by the name."""
        self._strings: set[str] = set()
        """Those that are not annotations."""
        self._parents: dict[cst.CSTNode, cst.CSTNode] = {}
        self._way: list[cst.CSTNode] = []
        self._wrapper = MetadataWrapper(module, unsafe_skip_copy=True)
        self.metadata = self._wrapper.resolve_many(self.METADATA_DEPENDENCIES)
        module.visit(self)
        self._bound: dict[tuple[cst.CSTNode, str], list[Binding]] = {}
        for binding in self.bindings:
            self._bound.setdefault((binding.statement, binding.name), []).append(binding)
        for name in {binding.name for binding in self.bindings}:
            for use in self.uses.get(name, ()):
                for binding in self.imports_of(use):
                    binding.uses.append(use)

    def imports_of(self, use: Use, name: str | None = None) -> list[Binding]:
        """The imports of Burr among ``use.owners(name)``."""
        name = name or use.parts[0]
        owners = dict.fromkeys(use.owners(name))
        return [each for owner in owners for each in self._bound.get((owner, name), ())]

    def is_rebound(self, use: Use) -> bool:
        """Whether the name may also hold something that is not from Burr."""
        return not {each.statement for each in self.imports_of(use)}.issuperset(use.owners())

    def is_exported(self, binding: Binding) -> bool:
        """Whether another module may import the name from this one."""
        is_global = isinstance(self.scope(binding.statement), GlobalScope)
        offered = self._is_package or binding.name in self._strings or not binding.uses
        return is_global and (offered or binding.name in self.borrowed)

    def parent(self, node: cst.CSTNode) -> cst.CSTNode:
        return self._parents[node]

    def place(self, node: cst.CSTNode) -> tuple[int, int]:
        """The line and the column, both from 1."""
        start = self._wrapper.resolve(PositionProvider)[node].start
        return start.line, start.column + 1

    def scope(self, node: cst.CSTNode) -> Scope | None:
        return self.get_metadata(ScopeProvider, node, None)

    def ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        while node in self._parents:
            yield (node := self._parents[node])

    @override
    def on_visit(self, node: cst.CSTNode) -> bool:
        if self._way:
            self._parents[node] = self._way[-1]
        self._way.append(node)
        return super().on_visit(node)

    @override
    def on_leave(self, original_node: cst.CSTNode) -> None:
        self._way.pop()

    @override
    def visit_Import(self, node: cst.Import) -> bool:
        for each in node.names:
            if (path := tuple(each.evaluated_name.split(".")))[0] == "burr":
                self.bindings.append(Binding(node, each, path, each.evaluated_alias))
        return False

    @override
    def visit_ImportFrom(self, node: cst.ImportFrom) -> bool:
        module = "" if node.relative or not node.module else get_full_name_for_node(node.module)
        path = tuple(str(module).split("."))
        if isinstance(node.names, cst.ImportStar):
            if path[0] == "burr":
                self.stars.append(Binding(node, node.names, path, None))
            else:
                self.has_other_stars = True
        elif path[0] == "burr":
            self.bindings += [
                Binding(node, each, (*path, each.evaluated_name), each.evaluated_alias)
                for each in node.names
            ]
        return False

    @override
    def visit_Name(self, node: cst.Name) -> None:
        scope = self.scope(node)  # a keyword or an attribute has none
        context = self.get_metadata(ExpressionContextProvider, node, None)
        if scope is None or context in (None, ExpressionContext.STORE):
            return
        parts: list[str] = [node.value]
        nodes: list[cst.CSTNode] = [node]
        while isinstance(outer := self.parent(nodes[-1]), cst.Attribute):
            parts.append(outer.attr.value)
            nodes.append(outer)
        self._add(Use(tuple(parts), tuple(nodes), scope))

    @override
    def visit_SimpleString(self, node: cst.SimpleString) -> None:
        scope = self.scope(node)
        if scope is None or not self._is_type(node):
            self._strings.add(node.raw_value)
            return
        for found in _DOTTED.finditer(node.value):
            self._add(Use(tuple(found[0].split(".")), (node,), scope, found.start()))

    def _add(self, use: Use) -> None:
        self.uses.setdefault(use.parts[0], []).append(use)

    def _is_type(self, node: cst.CSTNode) -> bool:
        """Whether ``node`` is part of an annotation, or of the type in a ``cast``."""
        outer = self.parent(node)
        if isinstance(outer, cst.Subscript):
            form = _last_name(outer.value)
            if form == "Literal" or (form == "Annotated" and node is not outer.slice[0]):
                return False
        if isinstance(outer, cst.Call):
            return _last_name(outer.func) == "cast" and outer.args[0] is node
        if isinstance(outer, (cst.Annotation, cst.BaseSmallStatement, cst.BaseStatement)):
            return isinstance(outer, cst.Annotation)
        return self._is_type(outer)


def _last_name(node: cst.BaseExpression) -> str:
    name = node.attr if isinstance(node, cst.Attribute) else node
    return name.value if isinstance(name, cst.Name) else ""
