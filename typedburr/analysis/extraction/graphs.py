"""The facts of a graph, from what its builder was given."""

import re
from collections.abc import Iterable
from functools import partial

from typedburr.analysis.extraction.actions import summary
from typedburr.analysis.extraction.conditions import test_of
from typedburr.analysis.extraction.declarations import name_set, optional_keys
from typedburr.analysis.extraction.starts import InitialState
from typedburr.analysis.facts import (
    ANY_TARGET,
    DEFAULT,
    ActionFacts,
    Children,
    Declaration,
    Edge,
    Effects,
    Gap,
    GraphFacts,
    KeyPair,
    Name,
    Node,
    Site,
)
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Const,
    Entries,
    Entry,
    Instance,
    Items,
    LibraryCall,
    is_none,
    strings,
)
from typedburr.analysis.interpreter.framework import builders, models
from typedburr.analysis.interpreter.framework.values import (
    ActionValue,
    BuilderPart,
    BuiltGraph,
    Child,
)
from typedburr.analysis.interpreter.python import containers
from typedburr.wording import quoted

_RENAMING = re.compile(r"""\.__name__\s*=(?!=)|setattr\(.*["']__name__["']""")


def graph_facts(interp: Interpreter, built: BuiltGraph) -> GraphFacts:
    unknown = GraphFacts((), all_nodes=False, all_edges=False)
    facts: GraphFacts = interp.project.once(
        built.original, lambda: _Reader(interp, built).facts(), unknown
    )
    return facts


def names_given(interp: Interpreter, value: Value, use: Site) -> tuple[tuple[Name, ...], bool]:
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


def key_pairs(interp: Interpreter, value: Value | None, use: Site) -> tuple[KeyPair, ...] | None:
    """The ``reads`` or ``writes`` of a sub-graph."""
    value = Items("list") if value is None else interp.force(value)
    if type(value) is not Entries:
        found, complete = names_given(interp, value, use)
        return tuple(KeyPair(name, name) for name in found) if complete else None
    pairs = []
    for entry in value.entries:
        inner, complete = names_given(interp, entry.value, use)
        if not (complete and entry.certain and len(inner) == 1):
            return None
        pairs.append(KeyPair(Name(str(entry.key), entry.site.within(use)), inner[0]))
    return None if value.rest else tuple(pairs)


def node_of(interp: Interpreter, name: Name, value: Value) -> Node:
    if type(value) is Child and value.subgraph is not None:
        return _subgraph(interp, name, value.graph, value.subgraph)
    if (found := summary(interp, value)) is None:
        return Node(name, tags=None)
    facts, inputs = found.facts, found.inputs
    children = found.fan_out and Children(child_graphs(interp, found.fan_out.actions))
    return Node(
        name,
        found.tags,
        facts.declaration,
        inputs.names,
        facts,
        parameters=inputs.parameters,
        children=children,
        bound=found.bound,
    )


def child_graphs(interp: Interpreter, actions: Iterable[Value]) -> tuple[GraphFacts, ...] | None:
    """What the children of a parallel action run."""
    graphs = []
    for value in actions:
        if type(value) is Child and value.subgraph is None:
            graphs.append(graph_facts(interp, value.graph))
        elif isinstance(value, (ActionValue, Instance)):
            read = partial(node_of, interp, Name("child"), value)
            if (node := interp.project.once((value, "as a child"), read)) is None:
                return None  # it runs itself
            graphs.append(GraphFacts((node,)))
        else:
            return None
    return tuple(graphs)


def _subgraph(interp: Interpreter, name: Name, built: BuiltGraph, arguments: Arguments) -> Node:
    graph = graph_facts(interp, built)
    given = [
        builders.argument(interp, arguments, None, role, built.site) for role in ("reads", "writes")
    ]
    pairs = [
        key_pairs(interp, None if is_none(each.value) else each.value, each.site) for each in given
    ]
    reads, writes = (
        None if each is None else tuple(pair.parent for pair in each) for each in pairs
    )
    facts = ActionFacts(
        name.text,
        Declaration(reads, writes, optional_keys(interp, arguments.get(None, "requires"))),
        Effects(may_read=None, may_write=None),
        is_async=any(node.action and node.action.is_async and node.certain for node in graph.nodes),
    )
    children = Children((graph,), True, pairs[0] or (), pairs[1] or ())
    tags = name_set(interp, arguments.get(None, "tags"))
    return Node(name, tags, facts.declaration, frozenset(), facts, children=children)


class _Reader:
    def __init__(self, interp: Interpreter, built: BuiltGraph) -> None:
        self.interp, self.builder, self.site = interp, built.builder, built.site
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self.entrypoints: list[Name] = []
        self.ends_after: tuple[Name, ...] | None = ()
        self.migrated_to: list[Name] = []
        self.gaps: list[Gap] = []
        complete = self.builder.complete
        self.state = InitialState(interp, complete=complete)
        self.all_nodes = self.all_edges = self.all_entrypoints = complete
        if not complete:
            self.gaps.append(
                Gap(self.site, "its builder is also used by code that is not followed")
            )

    def facts(self) -> GraphFacts:
        state, parts = self.state, list(self.builder.parts)
        readers = {
            "action": self._action,
            "edge": self._edge,
            "graph": self._graph,
            "entrypoint": self._entrypoint,
            "halt_after": self._halt_after,
            "migration": self._migration,
            "reads": self._keys_read,
            "state": state.add,
            "parent's state": state.add,
            "resumes": state.add_resumption,
        }
        for part in parts:
            if part.role in readers:
                readers[part.role](part)
        roles = {part.role for part in parts}
        cls = builders.model_class(self.interp, self.builder)
        all_keys = (
            state.all_keys and "fork" not in roles and (cls is not None or "typing" not in roles)
        )
        if "fork" in roles or (cls is None and not all_keys):
            state.forget_contents()
        is_own = self.builder.is_application and "parent's state" not in roles
        if is_own and cls is None and not all_keys:
            site = next((part.site for part in parts if part.role == "state"), self.site)
            self.gaps.append(Gap(site, "the keys of its initial state are not known"))
        jumps = any(key.text == "__PRIOR_STEP" for key in state.keys)
        return GraphFacts(
            tuple(self.nodes),
            tuple(self.edges),
            tuple(self.entrypoints),
            models.model_of(self.interp, cls),
            tuple(state.keys),
            tuple(state.values),
            # No actions at all is a template, whose subclasses or callers supply them.
            all_nodes=self.all_nodes and bool(self.nodes),
            all_edges=self.all_edges,
            all_initial_keys=all_keys,
            is_application=self.builder.is_application,
            all_entrypoints=self.all_entrypoints and not jumps,
            site=self.site,
            start=state.finished(),
            is_untyped=is_own and cls is None and all_keys,
            ends_after=self.ends_after,
            gaps=tuple(self.gaps),
            migrated_to=tuple(self.migrated_to),
        )

    def _is_known(self, known: bool, site: Site, what: str) -> bool:
        if not known:
            self.gaps.append(Gap(site, f"{what} is not known"))
        return known

    def _action(self, part: BuilderPart) -> None:
        value, name = self.interp.force(part.value), part.name
        if type(value) is LibraryCall and value.name == "with_name":
            names = strings(self.interp.force(value.arguments.get(0, "name") or UNKNOWN)) or ()
            name = name or (names[0].value if len(names) == 1 else None)
            value = self.interp.force(value.arguments.perhaps[0][0])
        elif name is None and type(value) is ActionValue and not self._may_be_renamed(value):
            name = value.function.name
        self.all_nodes &= self._is_known(type(name) is str, part.site, "the name of an action")
        if type(name) is str:
            node = node_of(self.interp, Name(name, part.site), value)
            self._is_known(node.action is not None, part.site, f"the action {quoted(name)}")
            shared = part.site.source is not self.site.source
            self.nodes.append(node._replace(certain=part.certain, shared=shared))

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
            self.all_edges = self._is_known(False, part.site, "a transition")
            return
        site = value.site if value.site and value.site.source is part.site.source else part.site
        length = len(value.items)
        sources, all_sources = names_given(self.interp, value.items[0], _element(site, 0, length))
        targets, all_targets = names_given(self.interp, value.items[1], _element(site, 1, length))
        test = (
            test_of(self.interp, value.items[2], _element(site, 2, 3)) if length == 3 else DEFAULT
        )
        self.all_edges &= self._is_known(
            all_sources and all_targets, site, "an end of a transition"
        )
        self._is_known(test.clause is not None, site, "the condition of a transition")
        certain = part.certain and _are_certain(self.interp, value.items[0])
        # Of the targets that it has on different paths, one stands for the edge being there.
        *others, last = targets or [ANY_TARGET]
        self.edges += [Edge(sources, target, test, site, certain=False) for target in others]
        self.edges.append(Edge(sources, last, test, site, certain))

    def _graph(self, part: BuilderPart) -> None:
        value = self.interp.force(part.value)
        if type(value) is not BuiltGraph:
            self.all_nodes = self.all_edges = self._is_known(False, part.site, "a graph in it")
            return
        inner = graph_facts(self.interp, value)
        imported = value.site.source is not part.site.source
        for node in inner.nodes:
            if imported:
                site = node.name.site.used_at(part.site) if node.name.site else part.site
                node = node._replace(name=Name(node.name.text, site), shared=True)
            self.nodes.append(node._replace(certain=node.certain and part.certain))
        for edge in inner.edges:
            if imported:
                edge = edge._replace(site=part.site, shared=True)
            self.edges.append(edge._replace(certain=edge.certain and part.certain))
        self.gaps += inner.gaps
        self.all_nodes = self.all_nodes and inner.all_nodes
        self.all_edges = self.all_edges and inner.all_edges

    def _entrypoint(self, part: BuilderPart) -> None:
        found, complete = names_given(self.interp, part.value, part.site)
        self.entrypoints += found
        self.all_entrypoints &= self._is_known(complete, part.site, "the entrypoint")

    def _halt_after(self, part: BuilderPart) -> None:
        found, complete = names_given(self.interp, part.value, part.site)
        self.ends_after = found if complete or is_none(part.value) else None

    def _migration(self, part: BuilderPart) -> None:
        """It may rename what an earlier one has renamed."""
        value, renamed = self.interp.force(part.value), Entries(rest=UNKNOWN)
        if type(value) is LibraryCall and value.name == "Migration":
            renamed = containers.as_entries(
                self.interp, value.arguments.get(1, "actions") or Entries()
            )
        old = {entry.key for entry in renamed.entries}
        left = [name for name in self.migrated_to if name.text not in old and not renamed.rest]
        new = (names_given(self.interp, entry.value, part.site)[0] for entry in renamed.entries)
        self.migrated_to = left + [name for names in new for name in names]

    def _keys_read(self, part: BuilderPart) -> None:
        """A sub-graph starts with the keys that it reads of its parent."""
        pairs = key_pairs(self.interp, None if is_none(part.value) else part.value, part.site)
        for _, (key, site) in pairs or ():
            self.state.add_key(Entry(key, UNKNOWN, site or part.site))
        if pairs is None:
            self.state.add(BuilderPart("state", UNKNOWN, part.site))


def _are_certain(interp: Interpreter, sources: Value) -> bool:
    """Whether the sources of an edge are the same on every path."""
    sources = interp.force(sources)
    if type(sources) is not Items:
        return type(sources) is Const
    return not sources.perhaps and all(type(interp.force(each)) is Const for each in sources.items)
