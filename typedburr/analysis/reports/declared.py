"""The part of a report that mypy's types need from the source, since mypy keeps no values.

mypy counts it as part of the module's interface. So it names functions, and has no line numbers,
which any edit would move.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from typedburr.analysis.facts import Name, Survey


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


def declared_in(tree: ast.Module, survey: Survey) -> Declared:
    names = dict(_definitions(tree, "")) if survey.actions or survey.bases else {}
    contracts, attributes = {}, set[str]()
    models = {graph.model for graph, _ in survey.graphs} | {c.graph.model for c in survey.calls}
    for action in survey.actions + survey.bases:
        models.update(use.model for use in action.effects.uses)
        if action.site is not None and action.site.node in names:
            keys = action.declaration.writes, action.declaration.requires
            contracts[names[action.site.node]] = list(map(_texts, keys))
        if action.model_style and action.model is not None:
            attributes.update(action.model.fields)
    defaults = {
        model.qualified_name: [key for key, field in model.fields.items() if field.has_default]
        for model in filter(None, models)
    }
    return Declared(
        dict(sorted(contracts.items())), sorted(attributes), dict(sorted(defaults.items()))
    )


def _definitions(parent: ast.AST, prefix: str) -> Iterator[tuple[ast.AST, str]]:
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for node in getattr(parent, block, ()):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                yield node, prefix + node.name
                is_class = isinstance(node, ast.ClassDef)
                yield from _definitions(node, prefix if is_class else f"{prefix}{node.name}.")
            elif hasattr(node, "body") or hasattr(node, "cases"):
                yield from _definitions(node, prefix)


def _texts(keys: tuple[Name, ...] | None) -> list[str] | None:
    return None if keys is None else [key.text for key in keys]
