"""``unreachable-action``."""

from collections.abc import Iterator, Sequence

from typedburr.analysis.facts import Finding, Name
from typedburr.analysis.layout import Layout
from typedburr.analysis.paths import Paths
from typedburr.analysis.rules.base import Rule
from typedburr.wording import quoted

NAME = "unreachable-action"


def on_graphs(layouts: Sequence[Layout]) -> Iterator[Finding]:
    """Applications may share a registration, and it is enough that one of them has a use for it."""
    used: set[Name] = set()
    unused: list[tuple[Name, Finding]] = []
    for layout in layouts:
        graph = layout.graph
        if not graph.is_application:
            continue
        reached = Paths(layout).routes if layout.is_whole else layout.nodes
        for node in graph.nodes:
            if node.name.text in reached or node.shared:
                used.add(node.name)
            else:
                finding = _finding(node.name, graph.entrypoints[0])
                unused.append((node.name, finding.brought_to(graph.site)))
    return (finding for name, finding in unused if name not in used)


def _finding(name: Name, entrypoint: Name) -> Finding:
    start, end = quoted(entrypoint.text), quoted(name.text)
    problem = f"No path leads from the entrypoint {start} to the action {end}"
    remedy = "add a transition to it, or remove it"
    return Finding(NAME, problem, name.site, None, remedy, name.text)


RULE = Rule(
    NAME,
    summary="No path leads from the entrypoint to an action.",
    explanation="""\
The action can never run. The rule waits until every name in the graph is right. It leaves alone an
action that another application of the module reaches, and the actions of a graph that another
module builds, which other applications may enter elsewhere.""",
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
    on_graphs=on_graphs,
)
