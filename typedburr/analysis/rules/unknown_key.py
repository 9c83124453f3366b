"""``unknown-key``."""

from collections.abc import Collection, Iterator

from typedburr.analysis.facts import (
    EACH,
    ITEM,
    ActionFacts,
    AttributeUse,
    CallFacts,
    Declaration,
    Finding,
    Model,
    Name,
    Node,
    Site,
    Survey,
)
from typedburr.analysis.fitting import part_of
from typedburr.analysis.layout import Layout
from typedburr.analysis.reaching import last_actions
from typedburr.analysis.rules.base import Rule, texts, where
from typedburr.wording import listed, near_match, not_a_field, quoted

NAME = "unknown-key"


def _finding(
    model: Model, key: str, site: Site | None, context: str, action: str | None
) -> Finding:
    problem = not_a_field(key, model.name) + context
    remedy = "add the field to the model"
    return Finding(NAME, problem, site, near_match(key, model.fields), remedy, action, key)


def _declared(declaration: Declaration) -> list[Name]:
    return [key for keys in declaration for key in keys or ()]


def on_action(action: ActionFacts) -> Iterator[Finding]:
    for key, site in _declared(action.declaration):
        if action.model is not None and action.model.lacks(key):
            yield _finding(action.model, key, site, "", action.name)
    for access, model, *_ in action.effects.uses:
        if model is not None and model.lacks(access.key):
            yield _finding(model, access.key, access.site, where(access), action.name or None)


def on_graph(layout: Layout) -> Iterator[Finding]:
    graph = layout.graph
    model = graph.model
    for node in graph.nodes:
        yield from _of_subgraph(node)
    if model is None:
        yield from _unprovided(layout)
        return
    for node in graph.nodes:
        name, registration = node.name
        own = node.action.model if node.action else None
        for key, site in _declared(node.declaration):
            if model.lacks(key) and not (own and own.lacks(key)):
                context = f", but action {quoted(name)} declares it"
                finding = _finding(model, key, site, context, name)
                yield finding._replace(about=node.action).brought_to(registration)
    for edge in graph.edges:
        for key, site in edge.test.keys:
            if model.lacks(key):
                ends = ", ".join(texts(edge.sources)), edge.target.text
                context = f", but the transition {quoted(ends[0])} -> {quoted(ends[1])} tests it"
                finding = _finding(model, key, site, context, None)
                yield finding._replace(edge=ends).brought_to(edge.site)
        for use in edge.test.attributes:
            yield from (each.brought_to(edge.site) for each in _of_attributes(model, use))
    for key, site in graph.initial_keys:
        if model.lacks(key):
            yield _finding(model, key, site, ", but the initial state has it", None)


def _unprovided(layout: Layout) -> Iterator[Finding]:
    if (keys := layout.graph.possible_keys) is None:
        return
    for edge in layout.graph.edges:
        for key, site in edge.test.keys:
            if key not in keys and not key.startswith("__"):
                ends = ", ".join(texts(edge.sources)), edge.target.text
                problem = (
                    f"The transition {quoted(ends[0])} -> {quoted(ends[1])} tests {quoted(key)}, "
                    "which is not in the initial state and which no action writes"
                )
                remedy = "give it a first value in with_state()"
                finding = Finding(
                    NAME, problem, site, near_match(key, sorted(keys)), remedy, None, key, ends
                )
                yield finding._replace(unless_updated=True).brought_to(edge.site)


def _of_attributes(model: Model, use: AttributeUse) -> Iterator[Finding]:
    shape = model.shape(use.key.text)
    for link in use.path:
        members = [each for each in shape.members if each.kind != "none"]
        models = [each.model() if each.model and each.kind != "dict" else None for each in members]
        if (
            link not in (ITEM, EACH)
            and models
            and all(each and each.lacks_attribute(link) for each in models)
        ):
            context = f", but a condition reads it from {quoted(use.key.text)}"
            yield from (
                _finding(each, link, use.key.site, context, None) for each in models[:1] if each
            )
        shape = part_of(shape, link)


def _of_subgraph(node: Node) -> Iterator[Finding]:
    """The keys that it takes from its child's last State."""
    children, name = node.children, node.name.text
    for graph in children.graphs or () if children and children.writes else ():
        keys = graph.possible_keys
        for _, (key, site) in children.writes if children else ():
            if graph.model is not None and graph.model.lacks(key):
                context = f", but sub-graph {quoted(name)} takes it from its child"
                yield _finding(graph.model, key, site, context, name)
            elif keys is not None and key not in keys:
                problem = (
                    f"Sub-graph {quoted(name)} takes {quoted(key)} from a child that never has it"
                )
                yield _never_there(problem, Name(key, site), keys, name)


def _never_there(problem: str, key: Name, keys: Collection[str], action: str | None) -> Finding:
    near, remedy = near_match(key.text, sorted(keys)), f"the keys are {listed(sorted(keys))}"
    return Finding(NAME, problem, key.site, near, remedy, action, key.text)


def on_call(call: CallFacts) -> Iterator[Finding]:
    if not (call.result_keys and call.graph.all_nodes):
        return
    nodes = last_actions(call, Layout(call.graph))
    results = [node.action.effects.result_keys if node.action else None for node in nodes]
    keys = {key for each in results for key in each or ()}
    for key in call.result_keys if results and None not in results else ():
        if key.text not in keys:
            problem = (
                f"No result that {call.method}() can return here has the key {quoted(key.text)}"
            )
            yield _never_there(problem, key, keys, None)


def on_module(found: Survey) -> Iterator[Finding]:
    for key, keys, whose, unless_updated in found.lookups:
        if key.text not in keys and not key.text.startswith("__"):
            problem = f"The state of {whose} never has the key {quoted(key.text)}"
            yield _never_there(problem, key, keys, None)._replace(unless_updated=unless_updated)


RULE = Rule(
    NAME,
    summary="A key that is no field of the model, or that nothing provides.",
    explanation="""\
With a model, the state's keys are its field names, whatever their aliases. The rule looks at
`reads`, `writes` and `requires`, at each access, at conditions and the attributes in an `expr`, at
the initial state, and at both sides of a sub-graph's maps. An action that names no model is held to
that of the application it is added to.

Without a model, it reports a condition's key that is not in the initial state and that no action
writes. The same goes for `app.state["key"]`, and for a child's State in `reduce`. It also reports
a key that is looked up in the result of a call, if no action that the call can end with returns
it.""",
    reported="""\
@action(reads=["histroy"], writes=["turns"])  # E: unknown-key
def count(state: State[Chat]) -> State[Chat]:
    return state.increment(turns=1)
""",
    silent="""\
@action(reads=["anything"], writes=["turns"])
def count(state: State) -> State:
    return state.update(turns=len(state["anything"]))
""",
    on_action=on_action,
    on_graph=on_graph,
    on_call=on_call,
    on_module=on_module,
)
