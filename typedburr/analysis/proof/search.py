"""Follows each required key through a graph, shortest paths first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial, reduce
from typing import NamedTuple

from typedburr.analysis.facts import (
    Content,
    Edge,
    Gap,
    GraphFacts,
    Name,
    Node,
    Outcome,
    Site,
    Unmet,
)
from typedburr.analysis.layout import Layout
from typedburr.analysis.paths import Paths, longer
from typedburr.analysis.proof.decisions import Decision, Domains
from typedburr.analysis.proof.knowledge import Knowledge, is_constant, is_unmet
from typedburr.analysis.proof.steps import Step, keys_of
from typedburr.wording import quoted

_MOST_WORK = 100_000
"""For one graph. A visit to an action costs one, and one for each thing that the path knows."""


def required_keys(graph: GraphFacts) -> list[str]:
    return sorted({key for node in graph.nodes for key in _needs(node)})


def _needs(node: Node) -> set[str]:
    """What an action requires, or a sub-graph reads for an action of its own."""
    keys = keys_of(node.declaration.requires)
    if node.children and node.children.reads:
        inner = {key for graph in node.child_graphs for key in required_keys(graph)}
        keys.update(parent.text for parent, child in node.children.reads if child.text in inner)
    return keys


def prove(graph: GraphFacts) -> tuple[list[Unmet], list[Gap]]:
    """The requirements that are not met, and where the proof could not be finished."""
    keys = required_keys(graph)
    if not keys or graph.site is None:
        return [], []
    index = _Index(graph)
    if not index.is_whole:
        return [], [Gap(graph.site, "what its actions require is proved only in a whole graph")]
    searches = [_Search(index, key) for key in keys if not index.plainly_delivers(key)]
    return [each for s in searches for each in s.unmet], [each for s in searches for each in s.gaps]


class _Index:
    """What the searches of one graph share."""

    def __init__(self, graph: GraphFacts) -> None:
        self.graph, self.layout = graph, Layout(graph)
        starts = [name.text in self.layout.nodes for name in graph.entrypoints]
        is_known = graph.all_nodes and graph.all_entrypoints and self.layout.all_exits
        self.is_whole = is_known and starts == [True]
        """Whether every path is known. One ends at a wrong target, which is another finding."""
        self.paths, self.domains = Paths(self.layout), Domains(graph)
        self.derived = graph.updated.union(graph.model.derived if graph.model else ())
        """The keys that the model's validators, or ``update_state``, may set."""
        self.work = 0
        self.needing: dict[str, list[str]] = defaultdict(list)
        self.writers: dict[str, list[Node]] = defaultdict(list)
        self.entries: dict[str, list[tuple[str, Edge]]] = defaultdict(list)
        self.tested: dict[str, set[str]] = {}
        """For each action, the keys that its edges ask about."""
        self.users: dict[str, int] = defaultdict(int)
        """For each key, the actions that read it or whose edges do, with a bit for each."""
        self.children: dict[tuple[int, str, object], _Search | None] = {}
        for node in graph.nodes:
            for key in keys_of(node.declaration.writes):
                self.writers[key].append(node)
        reached = self.paths.numbers if self.is_whole else ()
        for name in (each for each in reached if each in self.layout.nodes):
            node, edges = self.layout.nodes[name], self.layout.exits.get(name, ())
            self.tested[name] = {key.text for edge in edges for key in edge.test.keys}
            for key in _needs(node):
                self.needing[key].append(name)
            for key in self.tested[name] | keys_of(node.declaration.readable):
                self.users[key] |= self.paths.bit(name)
            for edge in edges:
                self.entries[edge.target.text].append((name, edge))

    def is_set_unseen(self, key: str) -> bool:
        """Whether it is derived, or a validator may make something else of what is written."""
        model = self.graph.model
        return key in self.derived or (model is not None and model.shape(key).converts)

    def initial(self, key: str) -> object:
        start, model = self.graph.start, self.graph.model
        if key in start.contents:
            return start.contents[key]
        if not start.is_known or (model is not None and key not in model.fields):
            return Content.UNKNOWN
        has_default = model is not None and model.fields[key].has_default
        return model.fields[key].default if model and has_default else Content.MISSING

    def plainly_delivers(self, key: str) -> bool:
        """Whether every way back from where ``key`` is needed ends at a guard or a sure write."""
        graph, names = self.graph, list(self.needing[key])
        seen = set(names)
        for name in names:  # it grows on the way
            is_given = graph.start.is_known and not is_unmet(self.initial(key))
            if name == graph.entrypoints[0].text and (graph.start.restarts or not is_given):
                return False
            for source, edge in self.entries[name]:
                if key in self.tested[source] and self._is_guarded(source, edge, key):
                    continue
                left = {Content.KEPT} if edge.test.on_error else self._left_by(source, key)
                if key in self.tested[source] or any(map(is_unmet, left)):
                    return False
                if Content.KEPT in left and source not in seen:
                    seen.add(source)
                    names.append(source)
        return True

    def _is_guarded(self, source: str, edge: Edge, key: str) -> bool:
        """Whether ``edge`` is never taken while ``key`` is unmet."""
        edges = [e for e in self.layout.exits[source] if e.test.on_error == edge.test.on_error]
        for content in (None, Content.MISSING):
            decision = Decision(self.domains, key, Knowledge().holding({key: content}))
            if any(taken is edge for taken, _ in decision.ways(edges)) or decision.uncertain_edges:
                return False
        return True

    def _left_by(self, name: str, key: str) -> set[object]:
        node = self.layout.nodes[name]
        if node.declaration.writes is not None and key not in keys_of(node.declaration.writes):
            return {Content.KEPT}
        outcomes = node.outcomes(frozenset([key]), {})
        if outcomes is None:
            return {None}
        return {each for outcome in outcomes for each in outcome.get(key, [Content.KEPT])}


class _Visit(NamedTuple):
    """An action is about to run."""

    name: str
    known: Knowledge
    route: tuple[str, ...]
    cause: str
    """Why the key is unmet, if it is."""


class _Search:
    def __init__(self, index: _Index, key: str, given: object = Content.KEPT) -> None:
        """``given`` is what a sub-graph's parent has in the key."""
        self._index, self._key, self._graph = index, key, index.graph
        self._unmet: dict[Name, Unmet] = {}
        self.gaps: list[Gap] = []
        self.finals: set[object] = set()
        """What the key holds where the graph ends."""
        declarations = [node.declaration for node in index.writers[key]]
        beside = (keys_of(each.writes) | keys_of(each.readable) for each in declarations)
        self._watched = frozenset({key}.union(*beside, *index.tested.values()))
        self._halts = index.layout.members(keys_of(self._graph.ends_after))
        self._visits: list[_Visit] = []
        self._seen: set[tuple[str, Knowledge]] = set()
        if index.is_set_unseen(key):
            self._give_up(None, "a validator or update_state() may set it")
            self.finals.add(Content.UNKNOWN)
        elif index.work > _MOST_WORK:
            self._give_up(None, "there are too many paths")
        else:
            self._run(index.initial(key) if given is Content.KEPT else given)

    @property
    def unmet(self) -> list[Unmet]:
        return list(self._unmet.values())

    def _give_up(self, site: Site | None, why: str) -> None:
        if (site := site or self._graph.site) is not None:
            self.gaps.append(Gap(site, f"{quoted(self._key)} is not proved to be there, as {why}"))

    def _run(self, first: object) -> None:
        if first is Content.UNKNOWN and not self._graph.start.is_known:
            self._give_up(None, "the initial state is not known")
        entrypoint = self._graph.entrypoints[0].text
        known = Knowledge().holding({key: self._first_of(key) for key in self._watched})
        cause = "nothing on the way writes it"
        self._go(_Visit(entrypoint, known.holding({self._key: first}), (entrypoint,), cause))
        for visit in self._visits:  # it grows on the way
            if self._index.work > _MOST_WORK:
                return self._give_up(None, "there are too many paths")
            self._visit(visit)

    def _first_of(self, other: str) -> object:
        """A key that no action writes is a setting, which may be given any value."""
        writers, first = self._index.writers[other], self._index.initial(other)
        if self._index.is_set_unseen(other):
            return Content.TIED if other in self._index.derived else Content.UNKNOWN
        if not writers or first is Content.MISSING:
            return Content.UNKNOWN
        goes_with_it = all(self._key in keys_of(each.declaration.writes) for each in writers)
        return Content.TIED if goes_with_it and not is_constant(first) else first

    def _go(self, visit: _Visit) -> None:
        index = self._index
        index.work += 1 + len(visit.known.contents) + len(visit.known.answers)
        later = -1 if self._graph.start.restarts else index.paths.descendants[visit.name]
        known = visit.known.only(lambda key: key == self._key or index.users[key] & later)
        if visit.name in index.layout.nodes and (visit.name, known) not in self._seen:
            self._seen.add((visit.name, known))
            self._visits.append(visit._replace(known=known))

    def _visit(self, visit: _Visit) -> None:
        node = self._index.layout.nodes[visit.name]
        required = keys_of(node.declaration.requires)
        if is_unmet(content := visit.known.of(self._key)):
            if self._key in required:
                self._report(node, self._key, content is Content.MISSING, visit.route, visit.cause)
            self._check_child(node, visit)
        # It does not start without them, so whatever follows has them.
        unsure = (None, Content.MISSING, Content.UNKNOWN)
        met = {key: Content.SET for key in required if visit.known.of(key) in unsure}
        visit = visit._replace(known=visit.known.holding(met))
        edges = self._index.layout.exits.get(visit.name, [])
        if failures := [edge for edge in edges if edge.test.on_error]:
            would_write = self._key in keys_of(node.declaration.writes)
            cause = f"{quoted(visit.name)} writes nothing when it fails"
            self._leave(visit._replace(cause=cause) if would_write else visit, failures)
        for after in self._ends(node, visit):
            if visit.name in self._halts:
                self.finals.add(after.known.of(self._key))
            else:
                self.finals |= self._leave(after, [e for e in edges if not e.test.on_error])
            if self._graph.start.restarts:
                entrypoint = self._graph.entrypoints[0].text
                route = longer(longer(after.route, "(resumed)"), entrypoint)
                self._go(after._replace(name=entrypoint, route=route))

    def _report(
        self, node: Node, key: str, missing: bool, route: tuple[str, ...], cause: str
    ) -> None:
        if node.certain:
            self._unmet.setdefault(
                node.name, Unmet(node, key, missing, route, cause, self._graph.site)
            )

    def _leave(self, visit: _Visit, edges: list[Edge]) -> set[object]:
        """Gives what the key holds where none of ``edges`` is taken."""
        decision, finals = Decision(self._index.domains, self._key, visit.known), set()
        for edge, known in decision.ways(edges):
            if edge is None:
                finals.add(known.of(self._key))
                continue
            cause, target = visit.cause, edge.target.text
            if not is_unmet(visit.known.of(self._key)):
                cause = f"the transition from {quoted(visit.name)} is taken when it is None"
            self._go(_Visit(target, known, longer(visit.route, target), cause))
        for edge in decision.uncertain_edges:
            self._give_up(edge.site, "it is not known when this transition is taken")
        return finals

    def _ends(self, node: Node, visit: _Visit) -> Iterator[_Visit]:
        if node.declaration.writes is None:
            self._give_up(node.name.site, f"the writes of {quoted(visit.name)} are not known")
            yield visit._replace(known=Knowledge())
            return
        watched = self._watched.intersection(keys_of(node.declaration.writes))
        known = visit.known.without(keys_of(node.declaration.writes) - watched)
        if not watched:
            yield visit._replace(known=known)
            return
        step = Step(node, self._key, self._index.domains, partial(self._try, node, watched))
        for after, is_mixed in step.ends(known):
            before, now, cause = known.of(self._key), after.of(self._key), visit.cause
            if is_unmet(now) and not is_unmet(before):
                what = "leave it None" if now is None else "delete it"
                cause = f"{quoted(visit.name)} can {what}"
            elif is_mixed:
                cause = f"{quoted(visit.name)} writes it on some paths only"
            derived = self._watched & self._index.derived
            after = after.holding(dict.fromkeys(derived, Content.TIED))
            yield visit._replace(known=after, cause=cause)
        if step.is_in_doubt:
            self._give_up(node.name.site, f"it is not known what {quoted(visit.name)} leaves in it")

    def _try(
        self, node: Node, watched: frozenset[str], assumed: Mapping[str, object]
    ) -> tuple[Outcome, ...] | None:
        if node.children is None or not node.children.is_subgraph:
            return node.outcomes(watched, assumed)
        outcome: dict[str, frozenset[object]] = {
            key: frozenset([Content.UNKNOWN]) for key in watched
        }
        for parent, child in node.children.writes:
            if parent.text == self._key:
                sources = [each.text for each, own in node.children.reads if own.text == child.text]
                given = (
                    assumed.get(self._key, Content.UNKNOWN)
                    if self._key in sources
                    else Content.KEPT
                )
                if (search := self._in_child(node, child.text, given)) is None:
                    return None
                self.gaps += search.gaps
                # What the child ends without is not written.
                ends = (Content.KEPT if e is Content.MISSING else e for e in search.finals)
                outcome[self._key] = frozenset(ends)
        return (outcome,)

    def _in_child(self, node: Node, key: str, given: object) -> "_Search | None":
        (graph,) = node.child_graphs
        if given is Content.MISSING:  # it is not passed on, and the child has its own default
            contents = {k: v for k, v in graph.start.contents.items() if k != key}
            given = _Index(graph._replace(start=graph.start._replace(contents=contents))).initial(
                key
            )
        if (id(graph), key, given) not in self._index.children:
            index = _Index(graph)
            is_whole = index.is_whole and graph.ends_after is not None
            self._index.children[id(graph), key, given] = (
                _Search(index, key, given) if is_whole else None
            )
        return self._index.children[id(graph), key, given]

    def _check_child(self, node: Node, visit: _Visit) -> None:
        """A sub-graph is given the key while it is unmet."""
        for parent, child in node.children.reads if node.children else ():
            if parent.text == self._key:
                search = self._in_child(node, child.text, visit.known.of(self._key))
                for inner, key, missing, route, *_ in search.unmet if search else ():
                    self._report(
                        inner, key, missing, reduce(longer, route, visit.route), visit.cause
                    )
