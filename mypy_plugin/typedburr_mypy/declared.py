"""What the types need from a module's source, since mypy keeps no values.

It is kept with the module's report, and mypy counts it as part of the module's interface. So it
names functions, and has no line numbers, which any edit would move.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from typedburr.analysis.facts import Name
from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import Json
from typedburr.analysis.reports.digests import code_digest
from typedburr.analysis.reports.workspace import Addition


class Contract(NamedTuple):
    """An action's keys. ``None`` if they are computed, so that any key may be among them."""

    writes: frozenset[str] | None
    requires: frozenset[str] | None

    def may_write(self, key: str) -> bool:
        return self.writes is None or key in self.writes

    def may_require(self, key: str) -> bool:
        return self.requires is None or key in self.requires


class Declared(NamedTuple):
    contracts: dict[str, list[list[str] | None]] = {}
    """By the name of the action's function or class, after those of the functions around it."""
    model_style_keys: list[str] = []
    """The keys that the module's actions read as attributes."""
    defaults: dict[str, list[str]] = {}
    """For each model in use here, by its qualified name, the fields that have a default."""

    def contract(self, name: str) -> Contract | None:
        if name not in self.contracts:
            return None
        return Contract(
            *(None if keys is None else frozenset(keys) for keys in self.contracts[name])
        )


def _make(module: Module) -> Json:
    from typedburr.analysis.extraction import facts_of  # a warm run does without the interpreter

    survey, names = facts_of(module), dict(_definitions(module.tree, ""))
    contracts, attributes = {}, set[str]()
    models = {graph.model for graph, _ in survey.graphs} | {c.graph.model for c in survey.calls}
    for action in survey.actions + survey.bases:
        models.update(use.model for use in action.effects.uses)
        if action.site is not None and action.site.node in names:
            keys = action.declaration.writes, action.requires
            contracts[names[action.site.node]] = list(map(_texts, keys))
        if action.model_style and action.model is not None:
            attributes.update(action.model.fields)
    defaults = {
        model.qualified_name: [key for key, field in model.fields.items() if field.has_default]
        for model in filter(None, models)
    }
    declared = Declared(contracts, sorted(attributes), dict(sorted(defaults.items())))
    return list(declared) if any(declared) else []


def _definitions(parent: ast.AST, prefix: str) -> Iterator[tuple[ast.AST, str]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield node, prefix + node.name
            is_class = isinstance(node, ast.ClassDef)
            yield from _definitions(node, prefix if is_class else f"{prefix}{node.name}.")
        elif not isinstance(node, (ast.expr, ast.arguments)):
            yield from _definitions(node, prefix)


def _texts(keys: tuple[Name, ...] | None) -> list[str] | None:
    return None if keys is None else [key.text for key in keys]


ADDITION = Addition(f"types:{code_digest(__file__)}", _make)
