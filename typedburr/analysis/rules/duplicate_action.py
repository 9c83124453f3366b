"""``duplicate-action``."""

from collections.abc import Iterator

from typedburr.analysis.facts import Finding
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule
from typedburr.wording import quoted

NAME = "duplicate-action"


def on_graph(layout: Layout) -> Iterator[Finding]:
    if len(layout.nodes) == len(layout.graph.nodes):
        return
    earlier: set[str] = set()
    for node in layout.graph.nodes:
        name, site = node.name
        if name in earlier:
            problem = f"The action {quoted(name)} is registered twice"
            remedy = "give one of them another name, as in with_actions(other=...)"
            yield Finding(NAME, problem, site, None, remedy, name)
        elif node.certain:
            earlier.add(name)


RULE = Rule(
    NAME,
    summary="A name is registered twice.",
    explanation="""\
Each action of a graph needs a name of its own. A function is registered under its own name, also
after `.bind()`, unless it is passed by keyword.""",
    reported="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet)
    .with_actions(greet.bind(name="world"))  # E: duplicate-action
    .with_entrypoint("greet")
    .build()
)
""",
    silent="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet, greet_world=greet.bind(name="world"))
    .with_transitions(
        ("greet", "greet_world"),
    )
    .with_entrypoint("greet")
    .build()
)
""",
    on_graph=on_graph,
)
