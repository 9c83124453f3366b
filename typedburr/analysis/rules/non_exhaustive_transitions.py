"""``non-exhaustive-transitions``."""

from collections.abc import Iterator

from typedburr.analysis.facts import Finding, Literal, Shape
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule
from typedburr.analysis.wording import quoted

NAME = "non-exhaustive-transitions"


def on_graph(layout: Layout) -> Iterator[Finding]:
    graph = layout.graph
    if not (graph.is_application and layout.is_whole):
        return
    for source, exits in layout.exits.items():
        edges = [edge for edge in exits if not edge.test.on_error]
        switches = [edge.test.switch for edge in edges if edge.test.switch is not None]
        action = layout.nodes[source].action
        model = graph.model or (action and action.model)
        if not model or not 2 <= len(switches) == len(edges) or len({s.key for s in switches}) > 1:
            continue
        key = switches[0].key
        handled = [operand.value for switch in switches for operand in switch.operands]
        missed = [each.value for each in _choices(model.shape(key)) if each.value not in handled]
        if missed:
            values = ", ".join(quoted(v) if isinstance(v, str) else repr(v) for v in missed)
            problem = (
                f"The transitions from {quoted(source)} switch on {quoted(key)}, but miss {values}"
            )
            remedy = "add a transition for each, or a default"
            yield Finding(NAME, problem, edges[-1].site, None, remedy, source, key)


def _choices(shape: Shape) -> list[Literal]:
    """``None`` is no case to handle: it usually means that the field is not set yet."""
    members = (
        [part for part in shape.parts if part.kind != "none"] if shape.kind == "union" else [shape]
    )
    if any(member.kind != "choice" for member in members):
        return []
    return [each for member in members for each in member.choices if each.value is not None]


RULE = Rule(
    NAME,
    summary="Transitions switch on a `Literal` or enum field, and miss one of its values.",
    explanation="""\
If no transition is true, the application stops. The rule applies where an action has two or more
transitions, all of them `when(field=value)` or `when(field__in=[...])` on one field, and no default.""",
    reported="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet, chat=greet, code=greet)
    .with_transitions(
        ("greet", "chat", when(mode="chat")),
        ("greet", "code", when(mode="code")),  # E: non-exhaustive-transitions
    )
    .with_entrypoint("greet")
    .build()
)
""",
    silent="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet, chat=greet, code=greet)
    .with_transitions(
        ("greet", "chat", when(mode__in=["chat", "image"])),
        ("greet", "code", when(mode="code")),
    )
    .with_entrypoint("greet")
    .build()
)
""",
    on_graph=on_graph,
)
