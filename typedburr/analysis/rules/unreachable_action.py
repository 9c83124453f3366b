"""``unreachable-action``."""

from collections.abc import Iterator

from typedburr.analysis.facts import Finding
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule
from typedburr.analysis.wording import quoted

NAME = "unreachable-action"


def on_graph(layout: Layout) -> Iterator[Finding]:
    if not layout.is_whole:
        return
    reached = layout.reached()
    for node in layout.graph.nodes:
        name, site = node.name
        if name not in reached and not node.shared:
            start = quoted(layout.graph.entrypoints[0].text)
            problem = f"No path leads from the entrypoint {start} to the action {quoted(name)}"
            yield Finding(NAME, problem, site, None, "add a transition to it, or remove it", name)


RULE = Rule(
    NAME,
    summary="No path leads from the entrypoint to an action.",
    explanation="""\
The action can never run. The rule waits until every name in the graph is right, and leaves alone
the actions of a graph that another module builds, which other applications may enter elsewhere.""",
    reported="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet)
    .with_actions(farewell=greet)  # E: unreachable-action
    .with_entrypoint("greet")
    .build()
)
""",
    silent="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet, farewell=greet)
    .with_transitions(
        ("greet", "farewell", when(turns=3)),
    )
    .with_entrypoint("greet")
    .build()
)
""",
    on_graph=on_graph,
)
