"""``unknown-key``."""

from collections.abc import Iterator

from typedburr.analysis.facts import ActionFacts, Declaration, Finding, Model, Name, Site
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule, texts, where
from typedburr.wording import near_match, not_a_field, quoted

NAME = "unknown-key"


def _finding(
    model: Model, key: str, site: Site | None, context: str, action: str | None
) -> Finding:
    problem = not_a_field(key, model.name) + context
    remedy = "add the field to the model"
    return Finding(NAME, problem, site, near_match(key, model.fields), remedy, action, key)


def _declared(declaration: Declaration, action: ActionFacts | None) -> list[Name]:
    required = action.requires if action else ()
    return [*(declaration.reads or ()), *(declaration.writes or ()), *(required or ())]


def on_action(action: ActionFacts) -> Iterator[Finding]:
    for key, site in _declared(action.declaration, action):
        if action.model is not None and action.model.lacks(key):
            yield _finding(action.model, key, site, "", action.name)
    for access, model, *_ in action.effects.uses:
        if model is not None and model.lacks(access.key):
            yield _finding(model, access.key, access.site, where(access), action.name or None)


def on_graph(layout: Layout) -> Iterator[Finding]:
    graph = layout.graph
    model = graph.model
    if model is None:
        return
    for node in graph.nodes:
        name, registration = node.name
        own = node.action.model if node.action else None
        for key, site in _declared(node.declaration, node.action):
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
    for key, site in graph.initial_keys:
        if model.lacks(key):
            yield _finding(model, key, site, ", but the initial state has it", None)


RULE = Rule(
    NAME,
    summary="A key that is no field of the model.",
    explanation="""\
With a model, the state's keys are its field names, whatever their aliases. The rule looks at
`reads` and `writes`, at each access, at conditions and at the initial state. An action that names
no model is held to that of the application it is added to.""",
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
)
