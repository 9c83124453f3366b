"""``shadowed-transition``."""

from collections.abc import Iterator

from typedburr.analysis.facts import DEFAULT, Edge, Finding
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule
from typedburr.analysis.wording import quoted

NAME = "shadowed-transition"


def on_graph(layout: Layout) -> Iterator[Finding]:
    for source, edges in layout.exits.items():
        earlier: dict[object, Edge] = {}
        for edge in edges:
            identity = edge.test.identity
            first = earlier.get(DEFAULT.identity) or earlier.get(identity)
            if first is None or edge.test.on_error:
                if identity is not None and edge.certain:
                    earlier[identity] = edge
            elif not (first.shared and edge.shared):
                yield _finding(source, edge, first)


def _finding(source: str, edge: Edge, first: Edge) -> Finding:
    why = "has no condition" if first.test is DEFAULT else "has the same condition"
    problem = (
        f"The transition {quoted(source)} -> {quoted(edge.target.text)} is never taken, as the one "
        f"to {quoted(first.target.text)} comes before it and {why}"
    )
    remedy = "put it first, or remove it"
    return Finding(NAME, problem, edge.site, None, remedy, source, edge=(source, edge.target.text))


RULE = Rule(
    NAME,
    summary="A transition comes after its source's default, or after the same condition.",
    explanation="""\
An action's transitions are tried in order, and the first true one is taken.""",
    reported="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet, farewell=greet)
    .with_transitions(
        ("greet", "greet"),
        ("greet", "farewell", when(turns=3)),  # E: shadowed-transition
    )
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
        ("greet", "greet"),
    )
    .with_entrypoint("greet")
    .build()
)
""",
    on_graph=on_graph,
)
