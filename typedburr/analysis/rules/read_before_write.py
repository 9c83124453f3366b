"""``read-before-write``."""

from collections import defaultdict
from collections.abc import Iterator

from typedburr.analysis.facts import Finding, Model, Node
from typedburr.analysis.layout import Layout
from typedburr.analysis.paths import Paths
from typedburr.analysis.rules.base import Rule, texts
from typedburr.wording import quoted

NAME = "read-before-write"


def on_graph(layout: Layout) -> Iterator[Finding]:
    graph = layout.graph
    if not (graph.all_initial_keys and layout.is_whole):
        return
    initial = {*texts(graph.initial_keys), *graph.updated}
    paths = Paths(layout)
    nodes = [node for node in graph.nodes if node.name.text in paths.routes]
    needs = [(node, key) for node in nodes for key in _needed(node, graph.model, initial)]
    if not needs:
        return
    supplied = _supplied(nodes, paths)
    for node, key in needs:
        name = node.name.text
        if not paths.bit(name) & (supplied[key] | supplied[None]):
            yield _finding(node, key, paths.routes[name])


def _needed(node: Node, model: Model | None, initial: set[str]) -> list[str]:
    """The keys that an action cannot do without, and that only another action can supply."""
    action = node.action
    if action is None or (action.model_style and action.model is None):
        return []  # a model that we cannot see may have defaults
    models = [model, action.model if action.model_style else None]
    keys = action.effects.always_reads.intersection(texts(node.declaration.reads)) - initial
    keys -= set(texts(node.declaration.requires))  # those are proved by unmet-requirement
    return sorted(key for key in keys if all(_requires(each, key) for each in models if each))


def _requires(model: Model, key: str) -> bool:
    """Whether ``key`` is a field that the model itself never fills in."""
    field = model.fields.get(key)
    return field is not None and not field.has_default and model.closed and not model.derives


def _supplied(nodes: list[Node], paths: Paths) -> dict[str | None, int]:
    """For each key, the actions that may find it written on their first run. ``None`` is any."""
    supplied: dict[str | None, int] = defaultdict(int)
    for node in nodes:
        later, writes = paths.first_run_after(node.name.text), node.declaration.writes
        for key in [None] if writes is None else texts(writes):
            supplied[key] |= later
    return supplied


def _finding(node: Node, key: str, route: tuple[str, ...]) -> Finding:
    name = node.name.text
    problem = (
        f"Action {quoted(name)} reads {quoted(key)}, which is not in the initial state and which "
        f"nothing writes before it first runs (start -> {' -> '.join(route)})"
    )
    remedy = "give it a first value in with_state(), or read it with state.get()"
    return Finding(NAME, problem, node.name.site, None, remedy, name, key, unless_updated=True)


RULE = Rule(
    NAME,
    summary="An action needs a key that nothing can have provided when it first runs.",
    explanation="""\
The action reads the key by subscript or attribute on every path, the initial state lacks it, and no
action that can run earlier has it in `writes`. An action that is left by `on_error` has written
nothing. The message shows a path to the action. The rule is silent for a key that
`update_state` may supply.""",
    reported="""\
@action(reads=["draft"], writes=["reply"])
def send(state: State) -> State:
    return state.update(reply=state["draft"])


builder = ApplicationBuilder().with_actions(send)  # E: read-before-write
app = builder.with_entrypoint("send").build()
""",
    silent="""\
@action(reads=["draft"], writes=["reply"])
def send(state: State) -> State:
    return state.update(reply=state.get("draft", ""))


app = ApplicationBuilder().with_actions(send).with_entrypoint("send").build()
""",
    on_graph=on_graph,
)
