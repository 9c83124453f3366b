"""What the checked files together know about an action's keys."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from typedburr.analysis.extraction import facts_of
from typedburr.analysis.facts import ActionFacts, Model, Source
from typedburr.analysis.layout import Layout
from typedburr.analysis.paths import Paths
from typedburr.analysis.presence import Presence
from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import Definition
from typedburr.analysis.reports.making import definition_of
from typedburr.analysis.rules.base import texts
from typedburr.analysis.walking import last_name
from typedburr_lint.fixes.edits import Fix
from typedburr_lint.fixes.slips import Keys
from typedburr_lint.fixes.syntax import Syntax


def readable_keys(action: ActionFacts) -> list[str]:
    return texts(action.declaration.reads) + texts(action.declaration.requires)


def declared_keys(action: ActionFacts) -> list[str]:
    return readable_keys(action) + texts(action.declaration.writes)


class Graph:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._paths = Paths(layout)

    @cached_property
    def presence(self) -> Presence:
        return Presence(self.layout)

    @cached_property
    def keys(self) -> Keys:
        facts = self.layout.graph
        declared = (key for node in facts.nodes for keys in node.declaration for key in texts(keys))
        required = (
            key for node in facts.nodes if node.action for key in readable_keys(node.action)
        )
        return Keys([*texts(facts.initial_keys), *declared, *required])

    def keys_before(self, name: str) -> Iterator[str]:
        """The keys that the state may have when the action ``name`` runs."""
        paths = self._paths
        yield from texts(self.layout.graph.initial_keys)
        ordered = self.layout.is_whole and name in paths.routes
        for other, node in self.layout.nodes.items():
            if not ordered or (other in paths.routes and paths.run_after(other) & paths.bit(name)):
                yield from texts(node.declaration.writes)


class Context:
    """An action's graph, and so its model, is often in another file than the action."""

    def __init__(self, modules: Iterable[Module]) -> None:
        self._modules = list(modules)
        self._syntax: dict[Source, Syntax] = {}
        self._keys_in: dict[Source, Keys] = {}
        self.claimed: set[object] = set()
        """The names that renames have taken, so that no two give the same one to siblings."""
        self.wipe_fixes: dict[ActionFacts, Fix | None] = {}
        """One serves all the keys that an action wipes."""

    def syntax(self, source: Source, asker: Module) -> Syntax | None:
        """That of a module which the analysis of ``asker`` has read."""
        if source not in self._syntax:
            module = asker if source is asker.source else asker.project.module(source.module, asker)
            if module is None or module.source is not source:
                return None
            self._syntax[source] = Syntax(module)
        return self._syntax[source]

    def graphs(self, action: ActionFacts) -> list[tuple[Graph, str]]:
        """Each graph that has the action, with its name there."""
        return self._graphs.get(definition_of(action), [])

    def models(self, action: ActionFacts) -> list[Model]:
        models = action.model, *(graph.layout.graph.model for graph, _ in self.graphs(action))
        return [model for model in models if model is not None]

    def known_keys(self, action: ActionFacts, module: Module) -> list[Keys]:
        """The keys that are declared in the action's module, and those of each of its graphs."""
        if module.source not in self._keys_in:
            actions = facts_of(module).actions
            self._keys_in[module.source] = Keys(k for each in actions for k in declared_keys(each))
        return [self._keys_in[module.source], *(graph.keys for graph, _ in self.graphs(action))]

    @cached_property
    def bases(self) -> set[str]:
        """The names of the classes that others inherit from."""
        with_classes = (module for module in self._modules if "class" in module.source.text)
        return {name for module in with_classes for name in _bases(module)}

    @cached_property
    def _graphs(self) -> dict[Definition | None, list[tuple[Graph, str]]]:
        found = defaultdict(list)
        for module in self._modules:
            for facts, _ in facts_of(module).graphs:
                graph = Graph(Layout(facts))
                for node in facts.nodes:
                    if node.action is not None:
                        found[definition_of(node.action)].append((graph, node.name.text))
        return found


def _bases(module: Module) -> set[str]:
    nodes = list(ast.walk(module.tree))
    originals = {node.asname: node.name for node in nodes if isinstance(node, ast.alias)}
    bases = (base for node in nodes if isinstance(node, ast.ClassDef) for base in node.bases)
    parts = (part for base in bases for part in ast.walk(base))
    names = set(map(last_name, parts))
    return names | {originals[name] for name in names if name in originals}
