"""``unknown-action``."""

from collections.abc import Iterable, Iterator

from typedburr.analysis.facts import ANY_TARGET, CallFacts, Finding, GraphFacts, Name
from typedburr.analysis.layout import TAG, Layout
from typedburr.analysis.rules.base import Rule, texts
from typedburr.wording import listed, near_match, quoted

NAME = "unknown-action"

_MOST_ADVISED = 25
"""Finding a near match goes through every name, so only the first wrong names get one."""


class _Names:
    """Checks names against one graph."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._advised = 0

    def check(self, name: Name, role: str, *, may_be_tag: bool) -> Iterator[Finding]:
        layout, text = self._layout, name.text
        if not layout.lacks(text, may_be_tag=may_be_tag):
            return
        if text.startswith(TAG) and may_be_tag:
            tags = (group.removeprefix(TAG) for group in layout.groups)
            near, remedy = self._advice(text.removeprefix(TAG), "tags", tags)
            problem = f"{role} {quoted(text)}, but no action has that tag"
            yield Finding(NAME, problem, name.site, near and TAG + near, remedy)
        else:
            near, remedy = self._advice(text, "actions", layout.nodes)
            problem = f"{role} {quoted(text)}, which is not an action"
            yield Finding(NAME, problem, name.site, near, remedy, text)

    def _advice(self, text: str, kind: str, known: Iterable[str]) -> tuple[str | None, str]:
        self._advised += 1
        if self._advised > _MOST_ADVISED:
            return None, f"use one of the graph's {kind}"
        options = list(known)
        return near_match(text, options), f"the {kind} are {listed(options)}"


def _with_children(graph: GraphFacts) -> _Names:
    nodes = graph.every_node or []
    is_named = all(node.children is None or node.children.is_subgraph for node in nodes)
    return _Names(Layout(GraphFacts(tuple(nodes), all_nodes=is_named and bool(nodes))))


def on_graph(layout: Layout) -> Iterator[Finding]:
    if layout.graph.migrated_to:
        at_any_depth = _with_children(layout.graph)
        for name in layout.graph.migrated_to:
            yield from at_any_depth.check(name, "A migration leads to", may_be_tag=False)
    names = _Names(layout)
    for name in layout.graph.entrypoints:
        yield from names.check(name, "The entrypoint is", may_be_tag=False)
    for name in layout.graph.ends_after or ():
        yield from names.check(name, "halt_after has", may_be_tag=True)
    for edge in layout.graph.edges:
        if edge.shared:
            continue
        target = edge.target.text
        for source in edge.sources:
            for finding in names.check(source, "A transition starts at", may_be_tag=True):
                yield finding._replace(edge=(source.text, target))
        if edge.target is not ANY_TARGET:
            for finding in names.check(edge.target, "A transition goes to", may_be_tag=False):
                yield finding._replace(edge=(", ".join(texts(edge.sources)), target))


def on_call(call: CallFacts) -> Iterator[Finding]:
    names = _Names(Layout(call.graph))
    for role, name in call.actions:
        yield from names.check(name, f"{role} has", may_be_tag=True)
    if call.compared and call.method.endswith(("events", "requests")):
        names = _with_children(call.graph)
    for name in call.compared:
        yield from names.check(name, "An action's name is compared with", may_be_tag=False)


RULE = Rule(
    NAME,
    summary="A transition, entrypoint or halt list names an action or tag that does not exist.",
    explanation="""\
The names are those given to `with_actions`, and `@tag:name` for the actions with that tag. The rule
also looks at what `action.name`, `event.action` and `request.action` are compared with, and at the
new names in `Migration(actions=...)`. It is silent if the builder may have been given actions that
the analysis cannot see.""",
    reported="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet)
    .with_transitions(
        ("greet", "gret"),  # E: unknown-action
    )
    .with_entrypoint("greet")
    .build()
)
""",
    silent="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet, again=greet)
    .with_transitions(
        ("greet", "again"),
    )
    .with_entrypoint("greet")
    .build()
)
app.run(halt_after=["again"])
""",
    on_graph=on_graph,
    on_call=on_call,
)
