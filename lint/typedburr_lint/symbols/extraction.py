"""A module's mentions of keys and actions, from the facts that the rules see."""

import ast
from collections.abc import Iterable, Iterator, Mapping

from typedburr.analysis.extraction import constant_text, facts_of
from typedburr.analysis.facts import (
    ANY_TARGET,
    DEFAULT,
    ActionFacts,
    CallFacts,
    Children,
    Edge,
    GraphFacts,
    KeyUse,
    Model,
    Name,
    Node,
    Site,
)
from typedburr.analysis.project import Module
from typedburr.analysis.walking import walk
from typedburr_lint.symbols import spelling
from typedburr_lint.symbols.classes import dotted
from typedburr_lint.symbols.mentions import (
    Counts,
    Mention,
    Mentions,
    Obstacle,
    Owner,
    Place,
    Role,
    Word,
    owner_at,
)
from typedburr_lint.symbols.open_ends import open_ends

Fields = Mapping[str, Site]

_COMPUTED = "its keys are computed"


def mentions_in(module: Module) -> Mentions:
    survey, reader = facts_of(module), _Reader(module)
    for action in (*survey.actions, *survey.bases):
        reader.action(action)
    for condition in survey.conditions:
        reader.condition(condition)
    for graph, _ in survey.graphs:
        reader.graph(graph)
    for call in survey.calls:
        reader.call(call)
    reader.found.obstacles += open_ends(survey)
    return reader.found


def fields_of(model: Model | None) -> Fields:
    return {key: each.site for key, each in model.fields.items() if each.site} if model else {}


def declared_keys(action: ActionFacts) -> dict[Role, tuple[Name, ...] | None]:
    reads, writes, requires = action.declaration
    return {Role.READ: reads, Role.WRITE: writes, Role.REQUIREMENT: requires}


def is_whole(graph: GraphFacts) -> bool:
    """Not so the piece that one call of ``with_actions`` or ``with_transitions`` adds."""
    return graph.site is not None and not getattr(graph.site.node, "id", "").startswith("with_")


class _Reader:
    def __init__(self, module: Module) -> None:
        self.found = Mentions()
        self._module = module
        self._graphs: dict[int, GraphFacts] = {}
        self._models: dict[Model | None, Fields] = {}
        self._seen: set[Mention] = set()

    def action(self, action: ActionFacts) -> None:
        owners = () if action.site is None else (owner_at("action", action.site),)
        fields = self._fields(action.model)
        for role, keys in declared_keys(action).items():
            for key in keys or ():
                self._name(Word("key", key.text), role, key.site, owners, fields, action.name)
        is_computed = action.site is not None and None in action.declaration
        for use in action.effects.key_uses:
            if use.key is None and is_computed:
                continue
            self._use(use, owners, self._fields(use.model) or fields, action.name)
        if action.site is not None:
            self._definition(Word("action", action.name), action, owners)
            if is_computed:
                place = spelling.place_of(action.maker or action.site)
                obstacle = Obstacle("key", place, owners, _COMPUTED, Counts.WITHOUT_A_GRAPH)
                self.found.obstacles.append(obstacle)

    def condition(self, facts: ActionFacts) -> None:
        """The function of a ``lmda``. Its listed keys tie it to the graphs that have it."""
        owners = () if facts.site is None else (owner_at("action", facts.site),)
        uses = (
            Name(u.key, u.site._replace(origin=u.origin)) for u in facts.effects.key_uses if u.key
        )
        for key in (*(facts.declaration.reads or ()), *uses):
            self._name(Word("key", key.text), Role.CONDITION, key.site, owners)

    def _use(self, use: KeyUse, owners: tuple[Owner, ...], fields: Fields, action: str) -> None:
        # An application that is a parameter may be any of the project's.
        if use.application and not isinstance(use.application.node, (spelling.Definition, ast.arg)):
            owners = (*owners, owner_at("graph", use.application))
        if use.key is None:
            # In an action it can only be a declared key, and those have the action as an owner.
            owners = (
                owners if action else (*owners, *(owner_at("field", s) for s in fields.values()))
            )
            place = spelling.place_of(use.site)
            self.found.obstacles.append(Obstacle("key", place, owners, "the key is computed"))
            return
        role = {"reads": Role.READ, "keeps": Role.OTHER}.get(use.verb, Role.WRITE)
        site = Site(use.site.source, use.site.node, use.origin)
        self._name(Word("key", use.key), role, site, owners, fields, action)

    def graph(self, graph: GraphFacts) -> None:
        if graph.site is None or id(graph) in self._graphs:
            return
        self._graphs[id(graph)] = graph
        owner, fields = owner_at("graph", graph.site), self._fields(graph.model)
        if graph.model is None:  # its conditions test the fields that its actions know
            models = dict.fromkeys(node.action.model for node in graph.nodes if node.action)
            fields = {key: site for each in models for key, site in self._fields(each).items()}
        # A piece of a graph says nothing about whose keys its conditions test.
        holders = (owner,) if is_whole(graph) else ()
        for key, site in fields.items():
            self.found.links[Word("key", key)].add((owner, owner_at("field", site)))
        for node in graph.nodes:
            self._node(node, graph, owner)
            if node.children is not None:
                self._children(node.name.text, node.children, holders, fields)
        for edge in graph.edges:
            self._edge(edge, owner, holders, fields)
        for name in graph.entrypoints:
            self._name(Word("action", name.text), Role.ENTRYPOINT, name.site, (owner,))
        for name in graph.ends_after or ():
            self._name(Word("action", name.text), Role.OTHER, name.site, (owner,))
        for name in graph.migrated_to:
            if len(homes := tuple(set(_graphs_with(name.text, graph)))) == 1:
                self._name(Word("action", name.text), Role.OTHER, name.site, homes)
        for name in graph.initial_keys:
            self._name(Word("key", name.text), Role.INITIAL, name.site, holders, fields)

    def _node(self, node: Node, graph: GraphFacts, owner: Owner) -> None:
        word, action, site = Word("action", node.name.text), node.action, node.name.site
        if action is not None and action.site is not None:
            if not _is_plain(action.site, action.maker):
                self.action(action)
            self._definition(word, action, (owner,))
            if node.shared or not graph.is_application:
                member = owner_at("member", action.site)
                if is_whole(graph):
                    self.found.links[word].add((owner, member))
            if is_whole(graph):
                self._link_keys(action, action.site, owner)
        if site is None:
            return
        spelt = spelling.spelling(site.origin or site, word.text)
        is_named_for_function = action and action.name == word.text and action.maker and action.site
        if action and action.site and is_named_for_function and not _gives_a_name(site, spelt):
            spelt = spelling.place_of(action.site)
        if spelt is not None or not node.shared:
            place = spelt if spelt and _is_within(spelt, site) else spelling.place_of(site)
            self._add(Mention(word, Role.REGISTRATION, place, spelt, (owner,)))

    def _children(
        self, action: str, children: Children, parents: tuple[Owner, ...], fields: Fields
    ) -> None:
        for graph in children.graphs or ():
            self.graph(graph)
            owners = () if graph.site is None else (owner_at("graph", graph.site),)
            for role, pairs in ((Role.READ, children.reads), (Role.WRITE, children.writes)):
                for parent, child in pairs:
                    self._name(Word("key", parent.text), role, parent.site, parents, fields, action)
                    inner = self._fields(graph.model)
                    self._name(Word("key", child.text), Role.OTHER, child.site, owners, inner)
            # A parallel action passes keys to and from its children under their own names.
            for node in graph.nodes if parents and not children.is_subgraph else ():
                if node.action is not None and node.action.site is not None:
                    self._link_keys(node.action, node.action.site, parents[0])

    def _link_keys(self, action: ActionFacts, site: Site, graph: Owner) -> None:
        declared = declared_keys(action).values()
        keys = {key.text for each in declared for key in each or ()}
        for key in keys.union(filter(None, (use.key for use in action.effects.key_uses))):
            self.found.links[Word("key", key)].add((graph, owner_at("action", site)))
        if None in declared:
            place = spelling.place_of(action.maker or site)
            self.found.obstacles.append(Obstacle("key", place, (graph,), _COMPUTED))

    def _edge(self, edge: Edge, owner: Owner, holders: tuple[Owner, ...], fields: Fields) -> None:
        test = "" if edge.test is DEFAULT else _condition_text(edge)
        ends = [(Role.SOURCE, name, f"{name.text} → {edge.target.text}") for name in edge.sources]
        ends += [(Role.TARGET, edge.target, label) for *_, label in ends]
        for role, name, label in ends:
            if name is not ANY_TARGET and not name.text.startswith("@tag:"):
                word = Word("action", name.text)
                self._name(word, role, name.site, (owner,), {}, f"{label} {test}".strip())
        for key in edge.test.keys:
            label = f"{', '.join(name.text for name in edge.sources)} → {edge.target.text}"
            self._name(Word("key", key.text), Role.CONDITION, key.site, holders, fields, label)

    def call(self, call: CallFacts) -> None:
        graphs = call.graph, *call.alternatives
        for graph in graphs:
            self.graph(graph)
        owners = tuple(owner_at("graph", each.site) for each in graphs if each.site)
        for name in (*(name for _, name in call.actions), *call.compared):
            if not (name.text.startswith("@tag:") or _is_a_function(name.site)):
                self._name(Word("action", name.text), Role.OTHER, name.site, owners)
        halts = call.halts("halt_after")
        last = [node.action for node in call.graph.nodes if node.name.text in halts]
        if last and all(each is not None and each.name == "Result" for each in last):
            for name in call.result_keys:
                self._name(Word("key", name.text), Role.OTHER, name.site, owners)
        for name, *_ in call.inputs:  # the inputs of Input("key") are called as its keys are
            takers = [node for node in call.graph.nodes if name.text in (node.inputs or ())]
            kinds = {node.action is not None and node.action.name == "Input" for node in takers}
            if True in kinds and name.site is not None:
                word, place = Word("key", name.text), spelling.place_of(name.site)
                if False in kinds:  # a parameter has the name too
                    self._add(Mention(word, Role.OTHER, place, None, owners))
                else:
                    self._name(word, Role.OTHER, name.site, owners)

    def _definition(self, word: Word, action: ActionFacts, owners: tuple[Owner, ...]) -> None:
        if action.site is None:
            return
        parts = zip(("reads", "writes", "requires"), declared_keys(action).values(), strict=True)
        contract = [
            f"{part}={'...' if keys is None else [key.text for key in keys]}".replace("'", '"')
            for part, keys in parts
            if keys or part != "requires"
        ]
        place = spelling.place_of(action.site)
        self._add(Mention(word, Role.DEFINITION, place, None, owners, ", ".join(contract)))

    def _fields(self, model: Model | None) -> Fields:
        if model not in self._models:
            self._models[model] = fields_of(model)
            self._declare(model.name if model else "", self._models[model])
        return self._models[model]

    def _declare(self, model: str, fields: Fields) -> None:
        for key, site in fields.items():
            if place := spelling.spelling(site, key):
                detail, owners = f"{model}.{spelling.text_at(site)}", (owner_at("field", site),)
                self._add(Mention(Word("key", key), Role.FIELD, place, place, owners, detail))

    def _name(
        self,
        word: Word,
        role: Role,
        site: Site | None,
        owners: tuple[Owner, ...],
        fields: Fields | None = None,
        detail: str = "",
    ) -> None:
        if site is None or (word.kind == "key" and word.text.startswith("__")):
            return
        if fields and word.text in fields:
            owners = (*owners, owner_at("field", fields[word.text]))
        origin = site.origin or site
        several = spelling.in_expression(origin, word.text) if role is Role.CONDITION else []
        for spelt in several or [spelling.spelling(origin, word.text)]:
            here = (
                [spelt] if spelt and _is_within(spelt, site) else self._constants(site, word.text)
            )
            for place in here or [spelt or spelling.place_of(site)]:
                self._add(Mention(word, role, place, spelt, owners, detail))

    def _constants(self, site: Site, text: str) -> Iterable[Place]:
        """The names in ``site`` that stand for ``text``."""
        nodes = walk(site.node) if site.source is self._module.source else []
        paths = ((node, dotted(node)) for node in nodes)
        return [
            spelling.place_of(Site(site.source, node))
            for node, path in paths
            if path and constant_text(self._module, ".".join(path)) == text
        ]

    def _add(self, mention: Mention) -> None:
        if mention not in self._seen:
            self._seen.add(mention)
            self.found.by_word[mention.word].append(mention)


def _is_within(place: Place, site: Site) -> bool:
    return spelling.place_of(site).covers(place.path, place.span.start)


def _graphs_with(action: str, graph: GraphFacts) -> Iterator[Owner]:
    """Those that have an action of this name, among ``graph`` and its children at any depth."""
    for node in graph.nodes:
        if node.name.text == action and graph.site is not None:
            yield owner_at("graph", graph.site)
        for child in node.child_graphs:
            yield from _graphs_with(action, child)


def _is_plain(definition: Site, maker: Site | None) -> bool:
    """Whether an action is in its own module's facts. One that a factory makes may not be."""
    decorators = getattr(definition.node, "decorator_list", ())
    is_global = isinstance(definition.node, spelling.Definition) and not definition.node.col_offset
    return is_global and (maker is None or maker.node in decorators)


def _is_a_function(halt: Site | None) -> bool:
    """As in ``halt_after=[answer]``, which goes on working whatever the action is called."""
    nodes = walk(halt.node) if halt and not halt.origin else []
    kinds = set(map(type, nodes))
    return ast.Name in kinds and kinds.isdisjoint((ast.BinOp, ast.JoinedStr, ast.Call))


def _gives_a_name(site: Site, spelt: Place | None) -> bool:
    """Not so ``steps.answer``, whose attribute is the function's name."""
    return spelt is not None and not isinstance((site.origin or site).node, ast.Attribute)


def _condition_text(edge: Edge) -> str:
    items: list[ast.expr] = getattr(edge.site.node, "elts", []) if edge.site else []
    return f"if {ast.unparse(items[2])}" if len(items) == 3 else "on a condition"
