"""The facts of a graph, from what its builder was told."""

from typedburr.analysis.extraction.actions import listed_names, summary
from typedburr.analysis.extraction.conditions import test_of
from typedburr.analysis.facts import (
    DEFAULT,
    CallFacts,
    Edge,
    GraphFacts,
    Literal,
    Name,
    Node,
    Site,
)
from typedburr.analysis.interpreter import builders, containers
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.states import literal
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    ActionValue,
    Built,
    Entries,
    Instance,
    Items,
    Made,
    Part,
    StateValue,
    Value,
    is_none,
    strings,
)


def graph_facts(run: Run, built: Built) -> GraphFacts:
    unknown = GraphFacts((), all_nodes=False, all_edges=False)
    facts: GraphFacts = run.project.once(built, lambda: _Reader(run, built).facts(), unknown)
    return facts


def names_in(run: Run, value: Value, at: Site | None = None) -> tuple[tuple[Name, ...], bool]:
    """A name or a list of names, and whether there are no others. ``at`` is where it is used."""
    value = run.force(value)
    options = strings(value)
    if options is None:
        return listed_names(run, value) if type(value) is Items else ((), False)
    return tuple(Name(str(each.value), _within(each.site, at)) for each in options), True


def _within(site: Site, at: Site | None) -> Site:
    """A constant's use, rather than its definition."""
    if at is None or (site.source is at.source and at.line <= site.line <= at.last_line):
        return site
    return at


class _Reader:
    def __init__(self, run: Run, built: Built) -> None:
        self.run, self.builder = run, built.builder
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self.entrypoints: list[Name] = []
        self.keys: list[Name] = []
        self.values: list[tuple[str, Literal]] = []
        self.all_nodes = self.all_edges = self.all_entrypoints = self.builder.complete
        # update_state() can supply any key before the first step.
        self.all_keys = self.builder.complete and "update_state" not in built.site.source.text

    def facts(self) -> GraphFacts:
        for part in self.builder.parts:
            getattr(self, f"_{part.role}")(part)
        cls = builders.model_class(self.run, self.builder)
        typed = any(part.role == "typing" for part in self.builder.parts)
        jumps = any(key.text == "__PRIOR_STEP" for key in self.keys)
        return GraphFacts(
            tuple(self.nodes),
            tuple(self.edges),
            tuple(self.entrypoints),
            cls and cls.as_model(),
            tuple(self.keys),
            tuple(self.values),
            self.all_nodes,
            self.all_edges and self.all_entrypoints and not jumps,
            self.all_keys and (cls is not None or not typed),
            self.builder.is_application,
        )

    def _action(self, part: Part) -> None:
        value, name = self.run.force(part.value), part.name
        if type(value) is Made and value.maker == "with_name":
            given = names_in(self.run, value.arguments.get(0, "name") or UNKNOWN)[0]
            name = name or (given[0].text if len(given) == 1 else None)
            value = self.run.force(value.arguments.perhaps[0][0])
        elif name is None and type(value) is ActionValue:
            name = value.function.name
        if type(name) is not str:
            self.all_nodes = False
            return
        node = Node(Name(name, part.site), None, certain=part.certain)
        if (found := summary(self.run, value)) is not None:
            facts = found.facts
            node = Node(node.name, found.tags, facts.declaration, found.inputs, facts, part.certain)
        self.nodes.append(node)

    def _edge(self, part: Part) -> None:
        value = self.run.force(part.value)
        if type(value) is not Items or not value.is_exact or len(value.items) not in (2, 3):
            self.all_edges = False
            return
        site = value.site or part.site
        sources, all_sources = names_in(self.run, value.items[0], site)
        targets, all_targets = names_in(self.run, value.items[1], site)
        test = test_of(self.run, value.items[2]) if len(value.items) == 3 else DEFAULT
        self.all_edges = self.all_edges and all_sources and all_targets
        listed = self.run.force(value.items[0])
        one_way = listed.is_exact if type(listed) is Items else len(sources) == 1
        certain = part.certain and one_way and len(targets) == 1
        for target in targets or [Name("")]:
            self.edges.append(Edge(sources, target, test, site, certain))

    def _graph(self, part: Part) -> None:
        value = self.run.force(part.value)
        if type(value) is not Built:
            self.all_nodes = self.all_edges = False
            return
        inner = graph_facts(self.run, value)
        shared = value.site.source is not part.site.source
        for node in inner.nodes:
            name = node.name._replace(site=part.site) if shared else node.name
            self.nodes.append(
                node._replace(name=name, certain=node.certain and part.certain, shared=shared)
            )
        for edge in inner.edges:
            self.edges.append(edge._replace(certain=edge.certain and part.certain, shared=shared))
        self.all_nodes = self.all_nodes and inner.all_nodes
        self.all_edges = self.all_edges and inner.all_edges

    def _entrypoint(self, part: Part) -> None:
        found, complete = names_in(self.run, part.value, part.site)
        self.entrypoints += found
        self.all_entrypoints = self.all_entrypoints and complete

    def _typing(self, part: Part) -> None:
        """``builders.model_class`` reads these."""

    def _state(self, part: Part) -> None:
        value = self.run.force(part.value)
        whole = part.name is None or (
            part.name == "state" and isinstance(value, (Instance, StateValue))
        )
        if not whole:
            self._key(str(part.name), value, part.site)
        elif type(value) is Entries:
            for entry in value.entries:
                self._key(str(entry.key), self.run.force(entry.value), entry.site)
            self.all_keys = self.all_keys and value.rest is None
        elif type(value) is StateValue and value.origin == "other":
            sets = [write for write in value.writes if hasattr(write, "key")]
            self.keys += [Name(write.key, write.site) for write in sets if write.verb != "deletes"]  # type: ignore[union-attr]
            self.all_keys = self.all_keys and not value.writes_unknown
        elif not is_none(value):
            self.all_keys = False

    def _key(self, key: str, value: Value, site: Site) -> None:
        self.keys.append(Name(key, site))
        if (given := literal(value)) is not None:
            self.values.append((key, given._replace(site=_within(given.site, site))))


def call_facts(run: Run, call: builders.RunningCall) -> CallFacts:
    actions = [
        (role, name) for role, value in call.names for name in names_in(run, value, call.site)[0]
    ]
    entries = containers.as_entries(run, call.inputs).entries
    inputs = tuple(Name(str(entry.key), _within(entry.site, call.site)) for entry in entries)
    return CallFacts(graph_facts(run, call.target), tuple(actions), inputs, site=call.site)


def binding_facts(run: Run, binding: builders.Binding) -> CallFacts:
    unbound = ActionValue(binding.action.function, binding.action.decorator)
    found = summary(run, unbound)
    node = Node(Name(unbound.function.name), inputs=found and found.inputs)
    inputs = tuple(Name(str(entry.key), entry.site) for entry in binding.keywords)
    return CallFacts(GraphFacts((node,)), inputs=inputs, binds=True)
