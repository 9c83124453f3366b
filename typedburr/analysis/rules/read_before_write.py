"""``read-before-write``."""

from collections.abc import Iterator

from typedburr.analysis.facts import Finding, Node
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule, texts
from typedburr.analysis.wording import quoted

NAME = "read-before-write"


def on_graph(layout: Layout) -> Iterator[Finding]:
    graph = layout.graph
    model = graph.model
    if not (graph.all_initial_keys and layout.is_whole) or (
        model and (model.derives or not model.closed)
    ):
        return
    initial = set(texts(graph.initial_keys))
    initial.update(
        key for key, field in (model.fields if model else {}).items() if field.has_default
    )
    parents = layout.reached()
    for name in parents:
        node = layout.nodes[name]
        action = node.action
        if action is None or (action.model_style and action.model is not model):
            continue  # its own model may supply a default
        for key in sorted(action.effects.always_reads - initial):
            if key in texts(node.declaration.reads) and not (model and model.lacks(key)):
                if (path := _proof(layout, parents, name, key)) is not None:
                    yield _finding(node, key, path)


def _may_write(node: Node, key: str) -> bool:
    return node.declaration.writes is None or key in texts(node.declaration.writes)


def _proof(
    layout: Layout, parents: dict[str, str | None], reader: str, key: str
) -> list[str] | None:
    """A path to ``reader``, if nothing that can run before it may write ``key``."""
    path = [reader]
    while (parent := parents[path[-1]]) is not None:
        if _may_write(layout.nodes[parent], key):
            return None  # the usual case, found without a search
        path.append(parent)
    earlier = layout.reached(avoiding=reader).keys() - {reader}
    pending = [name for name in earlier if _may_write(layout.nodes[name], key)]
    after_a_write = set(pending)
    while pending:
        for successor in layout.successors(pending.pop()):
            if successor == reader:
                return None
            if successor not in after_a_write:
                after_a_write.add(successor)
                pending.append(successor)
    return path[::-1]


def _finding(node: Node, key: str, path: list[str]) -> Finding:
    name = node.name.text
    shown = " -> ".join(path if len(path) <= 12 else [*path[:6], "...", *path[-5:]])
    problem = (
        f"Action {quoted(name)} reads {quoted(key)}, which is not in the initial state and which "
        f"nothing writes before it first runs (start -> {shown})"
    )
    remedy = "give it a first value in with_state(), or read it with state.get()"
    return Finding(NAME, problem, node.name.site, None, remedy, name, key)


RULE = Rule(
    NAME,
    summary="An action needs a key that nothing can have provided when it first runs.",
    explanation="""\
The action reads the key by subscript or attribute on every path, the initial state lacks it, and no
action that can run earlier has it in `writes`. The message shows a path to the action. The rule is
silent in a module that calls `update_state`.""",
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
