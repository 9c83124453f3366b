"""``unknown-action``."""

from collections.abc import Iterator

from typedburr.analysis.facts import CallFacts, Finding, Name
from typedburr.analysis.layout import TAG, Layout
from typedburr.analysis.rules.base import Rule
from typedburr.analysis.wording import listed, near_match, quoted

NAME = "unknown-action"


def _check(layout: Layout, name: Name, role: str, *, may_be_tag: bool) -> Iterator[Finding]:
    text = name.text
    if not layout.lacks(text, may_be_tag=may_be_tag):
        return
    if text.startswith(TAG) and may_be_tag:
        tags = [group.removeprefix(TAG) for group in layout.groups]
        near = near_match(text.removeprefix(TAG), tags)
        problem = f"{role} {quoted(text)}, but no action has that tag"
        yield Finding(NAME, problem, name.site, near and TAG + near, f"the tags are {listed(tags)}")
    else:
        problem = f"{role} {quoted(text)}, which is not an action"
        remedy = f"the actions are {listed(layout.nodes)}"
        yield Finding(NAME, problem, name.site, near_match(text, layout.nodes), remedy, text)


def on_graph(layout: Layout) -> Iterator[Finding]:
    for name in layout.graph.entrypoints:
        yield from _check(layout, name, "The entrypoint is", may_be_tag=False)
    for edge in layout.graph.edges:
        if edge.shared:
            continue
        target = edge.target.text
        for source in edge.sources:
            for finding in _check(layout, source, "A transition starts at", may_be_tag=True):
                yield finding._replace(edge=(source.text, target))
        if target or (edge.target.site is None and edge.site is None):
            for finding in _check(layout, edge.target, "A transition goes to", may_be_tag=False):
                yield finding._replace(edge=(", ".join(name.text for name in edge.sources), target))


def on_call(call: CallFacts) -> Iterator[Finding]:
    layout = Layout(call.graph)
    for role, name in call.actions:
        yield from _check(layout, name, f"{role} has", may_be_tag=role != "entrypoint")


RULE = Rule(
    NAME,
    summary="A transition, entrypoint or halt list names an action or tag that does not exist.",
    explanation="""\
The names are those given to `with_actions`, and `@tag:name` for the actions with that tag. The rule
is silent if the builder may have been given actions that the analysis cannot see.""",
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
