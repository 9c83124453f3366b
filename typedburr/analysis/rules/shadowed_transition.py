"""``shadowed-transition``."""

from collections.abc import Iterator

from typedburr.analysis.facts import DEFAULT, Edge, Finding, Site
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule
from typedburr.wording import quoted

NAME = "shadowed-transition"


def on_graph(layout: Layout) -> Iterator[Finding]:
    reported: set[Site | None] = set()
    for source, edge, first in _shadowed(layout):
        # One line of source may stand for many edges, by a list, a tag or a loop.
        if edge.site is None or edge.site not in reported:
            reported.add(edge.site)
            yield _finding(source, edge, first)


def _shadowed(layout: Layout) -> Iterator[tuple[str, Edge, Edge]]:
    """Each source and edge, with the earlier edge that is taken in its place."""
    for source, edges in layout.exits.items():
        earlier: dict[object, Edge] = {}
        for edge in edges:
            test = edge.test
            first = earlier.get(test.identity)
            if not (test.on_error or test.opaque):
                first = earlier.get(DEFAULT.identity, first)
            if first is None:
                if test.identity is not None and edge.certain:
                    earlier[test.identity] = edge
            elif _is_added_here(layout, first) or _is_added_here(layout, edge):
                yield source, edge, first


def _is_added_here(layout: Layout, edge: Edge) -> bool:
    """A clash between two edges of another module is for that module to report."""
    here = layout.graph.site
    return not edge.shared and not (here and edge.site and edge.site.source is not here.source)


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
An action's transitions are tried in order, and the first true one is taken. An `on_error`
transition is tried only on failure, so a default does not shadow it.""",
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
