"""``non-exhaustive-transitions``."""

from collections.abc import Iterator

from typedburr.analysis.facts import Edge, Finding, Literal, Shape
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule, shown
from typedburr.wording import quoted

NAME = "non-exhaustive-transitions"


def on_graph(layout: Layout) -> Iterator[Finding]:
    graph = layout.graph
    if not (graph.is_application and layout.all_exits):
        return
    for source, exits in layout.exits.items():
        edges = [edge for edge in exits if not edge.test.on_error]
        action = layout.nodes[source].action
        model = graph.model or (action.model if action else None)
        key = _switched_key(edges)
        if model is None or key is None:
            continue
        switches = [edge.test.switch for edge in edges if edge.test.switch is not None]
        handled = {operand.value for switch in switches for operand in switch.operands}
        missed = [each for each in _choices(model.shape(key)) if each.value not in handled]
        if missed:
            values = ", ".join(dict.fromkeys(shown(each.value) for each in missed))
            problem = f"The transitions from {quoted(source)} switch on {quoted(key)}, but miss"
            remedy = "add a transition for each, or a default"
            yield Finding(NAME, f"{problem} {values}", edges[-1].site, None, remedy, source, key)


def _switched_key(edges: list[Edge]) -> str | None:
    """The one key that all of two or more edges ask for the value of."""
    keys = {edge.test.switch.key if edge.test.switch else None for edge in edges}
    cases = {edge.test.identity for edge in edges if edge.certain}  # a repeat is only shadowed
    return keys.pop() if len(keys) == 1 and len(cases) >= 2 else None


def _choices(shape: Shape) -> list[Literal]:
    """``None`` is no case to handle: it usually means that the field is not set yet."""
    members = [part for part in shape.members if part.kind != "none"]
    if any(member.kind != "choice" for member in members):
        return []
    return [each for member in members for each in member.choices if each.value is not None]


RULE = Rule(
    NAME,
    summary="Transitions switch on a `Literal` or enum field, and miss one of its values.",
    explanation="""\
If no transition is true, the application stops. The rule applies where an action has two or more
transitions and no default, and all of them are `when(field=value)`, `when(field__in=[...])` or
`expr("field == value")` on one field. `None` needs no transition.""",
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
