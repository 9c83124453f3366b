"""The facts of a graph, from what its builder was given."""

import ast
import re
from dataclasses import replace

from typedburr.analysis.extraction.actions import summary
from typedburr.analysis.extraction.conditions import test_of
from typedburr.analysis.facts import (
    ANY_TARGET,
    DEFAULT,
    Access,
    CallFacts,
    Edge,
    GraphFacts,
    InitialValue,
    Name,
    Node,
    Site,
)
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    UNKNOWN,
    Const,
    Entries,
    Instance,
    Items,
    LibraryCall,
    Value,
    is_none,
    strings,
)
from typedburr.analysis.interpreter.framework import builders, models
from typedburr.analysis.interpreter.framework.events import Binding, RunningCall
from typedburr.analysis.interpreter.framework.states import literal
from typedburr.analysis.interpreter.framework.values import (
    ActionValue,
    BuilderPart,
    BuiltGraph,
    StateValue,
)
from typedburr.analysis.interpreter.python import containers
from typedburr.analysis.project import Module
from typedburr.analysis.walking import walk

_RENAMING = re.compile(r"""\.__name__\s*=(?!=)|setattr\(.*["']__name__["']""")


def graph_facts(interp: Interpreter, built: BuiltGraph) -> GraphFacts:
    unknown = GraphFacts((), all_nodes=False, all_edges=False)
    facts: GraphFacts = interp.project.once(built, lambda: _Reader(interp, built).facts(), unknown)
    return facts


def _names(interp: Interpreter, value: Value, use: Site) -> tuple[tuple[Name, ...], bool]:
    """A name or a list of names, and whether there are no others."""
    value = interp.force(value)
    values, complete = [value], True
    if type(value) is Items:
        values, complete = (
            [interp.force(v) for v in value.items + value.perhaps],
            value.rest is None,
        )
        if value.site is not None and value.site.source is use.source:
            use = value.site
    found: list[Name] = []
    for index, each in enumerate(values):
        options, written = strings(each), _element(use, index, len(values))
        found += [Name(str(option.value), option.site.within(written)) for option in options or ()]
        complete = complete and options is not None
    return tuple(found), complete


def _element(display: Site, index: int, length: int) -> Site:
    """Where one item of a list or tuple is written, if it is spelt out there."""
    elements = getattr(display.node, "elts", ())
    return Site(display.source, elements[index]) if len(elements) == length else display


class _Reader:
    def __init__(self, interp: Interpreter, built: BuiltGraph) -> None:
        self.interp, self.builder, self.site = interp, built.builder, built.site
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self.entrypoints: list[Name] = []
        self.keys: list[Name] = []
        self.values: list[InitialValue] = []
        complete = self.builder.complete
        self.all_nodes = self.all_edges = self.all_entrypoints = self.all_keys = complete

    def facts(self) -> GraphFacts:
        readers = {
            "action": self._action,
            "edge": self._edge,
            "graph": self._graph,
            "entrypoint": self._entrypoint,
            "state": self._state,
        }
        for part in self.builder.parts:
            if part.role in readers:
                readers[part.role](part)
        cls = builders.model_class(self.interp, self.builder)
        typed = any(part.role == "typing" for part in self.builder.parts)
        jumps = any(key.text == "__PRIOR_STEP" for key in self.keys)
        return GraphFacts(
            tuple(self.nodes),
            tuple(self.edges),
            tuple(self.entrypoints),
            models.model_of(self.interp, cls),
            tuple(self.keys),
            tuple(self.values),
            # No actions at all is a template, whose subclasses or callers supply them.
            all_nodes=self.all_nodes and bool(self.nodes),
            all_edges=self.all_edges,
            all_initial_keys=self.all_keys and (cls is not None or not typed),
            is_application=self.builder.is_application,
            all_entrypoints=self.all_entrypoints and not jumps,
            site=self.site,
        )

    def _action(self, part: BuilderPart) -> None:
        value, name = self.interp.force(part.value), part.name
        if type(value) is LibraryCall and value.name == "with_name":
            names = strings(self.interp.force(value.arguments.get(0, "name") or UNKNOWN)) or ()
            name = name or (names[0].value if len(names) == 1 else None)
            value = self.interp.force(value.arguments.perhaps[0][0])
        elif name is None and type(value) is ActionValue and not self._may_be_renamed(value):
            name = value.function.name
        if type(name) is not str:
            self.all_nodes = False
            return
        named, shared = Name(name, part.site), part.site.source is not self.site.source
        if (found := summary(self.interp, value)) is None:
            node = Node(named, tags=None, certain=part.certain, shared=shared)
        else:
            facts, tags, inputs, _ = found
            node = Node(named, tags, facts.declaration, inputs, facts, part.certain, shared)
        self.nodes.append(node)

    def _may_be_renamed(self, action: ActionValue) -> bool:
        """A factory of actions often sets ``__name__`` on the functions that it makes."""
        source = action.function.frame.module.source
        if action.function.frame.kind == "module" and not action.function.wrapped:
            return False
        return bool(
            self.interp.project.once((source, "renames"), lambda: _RENAMING.search(source.text))
        )

    def _edge(self, part: BuilderPart) -> None:
        value = self.interp.force(part.value)
        if type(value) is not Items or not value.is_exact or len(value.items) not in (2, 3):
            self.all_edges = False
            return
        site = value.site if value.site and value.site.source is part.site.source else part.site
        length = len(value.items)
        sources, all_sources = _names(self.interp, value.items[0], _element(site, 0, length))
        targets, all_targets = _names(self.interp, value.items[1], _element(site, 1, length))
        test = (
            test_of(self.interp, value.items[2], _element(site, 2, 3)) if length == 3 else DEFAULT
        )
        self.all_edges = self.all_edges and all_sources and all_targets
        certain = part.certain and _are_certain(self.interp, value.items[0])
        # Of the targets that it has on different paths, one stands for the edge being there.
        *others, last = targets or [ANY_TARGET]
        self.edges += [Edge(sources, target, test, site, certain=False) for target in others]
        self.edges.append(Edge(sources, last, test, site, certain))

    def _graph(self, part: BuilderPart) -> None:
        value = self.interp.force(part.value)
        if type(value) is not BuiltGraph:
            self.all_nodes = self.all_edges = False
            return
        inner = graph_facts(self.interp, value)
        imported = value.site.source is not part.site.source
        for node in inner.nodes:
            if imported:
                node = node._replace(name=Name(node.name.text, part.site), shared=True)
            self.nodes.append(node._replace(certain=node.certain and part.certain))
        for edge in inner.edges:
            if imported:
                edge = edge._replace(site=part.site, shared=True)
            self.edges.append(edge._replace(certain=edge.certain and part.certain))
        self.all_nodes = self.all_nodes and inner.all_nodes
        self.all_edges = self.all_edges and inner.all_edges

    def _entrypoint(self, part: BuilderPart) -> None:
        found, complete = _names(self.interp, part.value, part.site)
        self.entrypoints += found
        self.all_entrypoints = self.all_entrypoints and complete

    def _state(self, part: BuilderPart) -> None:
        value = self.interp.force(part.value)
        is_plain = isinstance(value, (Const, Items, Entries))
        if part.name is not None and (part.name != "state" or is_plain):
            self._key(str(part.name), value, part.site)
        elif type(value) is Entries:
            for entry in value.entries:
                site = entry.site if entry.site.source is part.site.source else part.site
                self._key(str(entry.key), self.interp.force(entry.value), site)
            self.all_keys = self.all_keys and value.rest is None
        elif type(value) is StateValue and value.origin == "other":
            self._keys_of(value, part.site)
        elif not is_none(value):
            self.all_keys = False
            if type(value) is Instance and value.cls.look_up("__init__") is None:
                model = models.model_of(self.interp, value.cls)
                for entry in value.arguments.keywords:
                    self._value(str(entry.key), entry.value, entry.site, typed=True)
                    if model is not None and not (model.aliased or model.derives):
                        self.keys.append(Name(str(entry.key), entry.site))

    def _keys_of(self, state: StateValue, site: Site) -> None:
        displayed = _displayed_constants(site)
        for write in state.writes:
            if isinstance(write, Access) and write.verb != "deletes":
                self._key(write.key, displayed.get(write.site.node, UNKNOWN), write.site)
        self.all_keys = self.all_keys and not state.writes_unknown

    def _key(self, key: str, value: Value, site: Site) -> None:
        self.keys.append(Name(key, site))
        self._value(key, value, site)

    def _value(self, key: str, value: Value, site: Site, *, typed: bool = False) -> None:
        constant = literal(value)
        is_placeholder = type(value) is Const and value.settable and value.value is None
        if constant is not None and not is_placeholder:
            here = constant._replace(site=constant.site.within(site))
            self.values.append(InitialValue(key, here, typed))


def _are_certain(interp: Interpreter, sources: Value) -> bool:
    """Whether the sources of an edge are the same on every path."""
    sources = interp.force(sources)
    if type(sources) is not Items:
        return type(sources) is Const
    return not sources.perhaps and all(type(interp.force(each)) is Const for each in sources.items)


def _displayed_constants(site: Site) -> dict[ast.expr | None, Value]:
    """By the node of its key, each constant in a ``State({...})``, which keeps only the keys."""
    return {
        key: Const(value.value, site._replace(node=value))
        for node in walk(site.node)
        if isinstance(node, ast.Dict)
        for key, value in zip(node.keys, node.values, strict=True)
        if isinstance(value, ast.Constant)
    }


def call_facts(interp: Interpreter, call: RunningCall) -> CallFacts:
    graph = graph_facts(interp, call.target)
    halts = [
        (part.role, name)
        for part in call.halts
        for name in _names(interp, part.value, part.site)[0]
    ]
    entries = containers.as_entries(interp, call.inputs.value).entries if call.inputs else ()
    inputs = tuple(Name(entry.key, entry.site) for entry in entries if type(entry.key) is str)
    return CallFacts(graph, tuple(halts), inputs, site=call.site, updates_state=call.updates_state)


def binding_facts(interp: Interpreter, binding: Binding) -> CallFacts:
    found = summary(interp, replace(binding.action, bound=frozenset()))
    node = Node(Name(binding.action.function.name), inputs=found.inputs if found else None)
    inputs = tuple(Name(str(entry.key), entry.site) for entry in binding.keywords)
    return CallFacts(GraphFacts((node,)), inputs=inputs, binds=True)


def allowing_for_updates(
    module: Module, graphs: list[tuple[GraphFacts, Site]], calls: list[CallFacts]
) -> list[tuple[GraphFacts, Site]]:
    """``update_state`` can supply any key before the first step, to whichever application."""
    if not graphs:
        return []
    updates = [call for call in calls if call.updates_state is not None]
    updated = {call.graph.site for call in updates}
    traced = {call.updates_state.node.func for call in updates if call.updates_state}
    any_of_them = "update_state" in module.source.text and any(
        isinstance(node, ast.Attribute) and node.attr in builders.UPDATING_METHODS
        for node in walk(module.tree)
        if node not in traced
    )
    return [
        (graph._replace(all_initial_keys=False) if any_of_them or site in updated else graph, site)
        for graph, site in graphs
    ]
