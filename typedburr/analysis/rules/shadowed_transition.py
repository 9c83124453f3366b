"""``shadowed-transition``."""

from collections.abc import Iterator

from typedburr.analysis.clauses import negation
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


def _shadowed(layout: Layout) -> Iterator[tuple[str, Edge, list[Edge]]]:
    """Each source and edge, with the earlier edges that are taken in its place."""
    for source, edges in layout.exits.items():
        earlier: dict[object, Edge] = {}
        exhaustive: list[Edge] = []  # a default, or a condition and its opposite
        for edge in edges:
            test = edge.test
            is_plain = not (test.on_error or test.opaque)
            same = earlier.get(test.identity)
            first = exhaustive if exhaustive and is_plain else [same] if same else []
            if any(_is_added_here(layout, each) for each in first and [*first, edge]):
                yield source, edge, first
            if first or not edge.certain:
                continue
            if test.identity == DEFAULT.identity:
                exhaustive = [edge]
            elif is_plain and test.clause and negation(test.clause) in earlier:
                exhaustive = [earlier[negation(test.clause)], edge]
            keys = [test.identity, test.clause if is_plain else None]
            earlier.update({key: edge for key in keys if key is not None})


def _is_added_here(layout: Layout, edge: Edge) -> bool:
    """A clash between two edges of another module is for that module to report."""
    here = layout.graph.site
    return not edge.shared and not (here and edge.site and edge.site.source is not here.source)


def _finding(source: str, edge: Edge, earlier: list[Edge]) -> Finding:
    targets = " and ".join(quoted(each.target.text) for each in earlier)
    if len(earlier) > 1:
        why = f"those to {targets} come before it and have opposite conditions"
    else:
        has = "no condition" if earlier[0].test is DEFAULT else "the same condition"
        why = f"the one to {targets} comes before it and has {has}"
    problem = (
        f"The transition {quoted(source)} -> {quoted(edge.target.text)} is never taken, as {why}"
    )
    remedy = "put it first, or remove it"
    return Finding(NAME, problem, edge.site, None, remedy, source, edge=(source, edge.target.text))


RULE = Rule(
    NAME,
    summary="A transition comes after a default, the same condition, or two opposite ones.",
    explanation="""\
An action's transitions are tried in order, and the first true one is taken. So none is reached
after `expr("ripe")` and `expr("not ripe")`, or `when(n__lt=3)` and `when(n__gte=3)`. An `on_error`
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
