"""``state-type``."""

from collections.abc import Iterator

from typedburr.analysis.facts import (
    UNKNOWN_SHAPE,
    ActionFacts,
    Comparison,
    Finding,
    Literal,
    Model,
    Shape,
    TypedUse,
)
from typedburr.analysis.fitting import is_accepted, is_comparable
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule, shown, where
from typedburr.wording import near_match, quoted

NAME = "state-type"

_ORDERINGS = ("lt", "lte", "gt", "gte")
_KIND_NAMES = {"none": "None", "model": "a model"}


def on_action(action: ActionFacts) -> Iterator[Finding]:
    for use in action.effects.uses:
        if use.model is not None:
            yield from _written(use, use.model, typed=use.typed)


def on_graph(layout: Layout) -> Iterator[Finding]:
    graph = layout.graph
    model = graph.model
    if model is None:
        return
    for node in graph.nodes:
        for use in node.action.effects.uses if node.action else ():
            if use.model is None:
                findings = _written(use, model, typed=False)
                yield from (finding.brought_to(node.name.site) for finding in findings)
    for key, given, typed in graph.initial_values:
        yield from _stored(model, key, given, model.shape(key), typed=typed)
    for edge in graph.edges:
        for comparison in edge.test.comparisons:
            yield from (finding.brought_to(edge.site) for finding in _compared(model, comparison))


def _written(use: TypedUse, model: Model, *, typed: bool) -> Iterator[Finding]:
    access, given = use.access, use.literal
    if given is not None and access.verb in ("writes", "appends to"):
        shape = model.shape(access.key)
        shape = shape if access.verb == "writes" else _item_shape(shape)
        yield from _stored(model, access.key, given, shape, where(access), typed=typed)


def _stored(
    model: Model, key: str, given: Literal, shape: Shape, context: str = "", *, typed: bool
) -> Iterator[Finding]:
    if not is_accepted(given, shape):
        # A type checker knows the field's type, but not its constraints.
        covered = typed and not is_accepted(given, shape, bounded=False)
        yield _finding(model, key, given, shape, context)._replace(typed=covered)


def _compared(model: Model, comparison: Comparison) -> Iterator[Finding]:
    key, operator, operands = comparison
    shape = model.shape(key)
    if operator == "contains":
        shape = _item_shape(shape)
    elif operator in _ORDERINGS and _options(shape):
        return  # a threshold need not be one of the values
    for given in operands:
        # Whether a field is still None is a fair question, whatever its type says.
        if given.value is not None and not is_comparable(given, shape):
            yield _finding(model, key, given, shape, "")


def _item_shape(shape: Shape) -> Shape:
    is_plain_list = shape.kind == "list" and not shape.converts
    return shape.parts[0] if is_plain_list and shape.parts else UNKNOWN_SHAPE


def _options(shape: Shape) -> list[object]:
    return [choice.value for part in (shape, *shape.parts) for choice in part.choices]


def _finding(model: Model, key: str, given: Literal, shape: Shape, context: str) -> Finding:
    near = near_match(given.value, [each for each in _options(shape) if isinstance(each, str)])
    problem = f"{shown(given.value)} does not fit the field {quoted(key)} of {model.name}{context}"
    return Finding(NAME, problem, given.site, near, f"the field takes {_described(shape)}", key=key)


def _described(shape: Shape) -> str:
    if shape.kind == "union":
        names = [_described(part) for part in shape.parts]
    else:
        names = [shown(choice.value) for choice in shape.choices]
    kinds = " | ".join(names) or _KIND_NAMES.get(shape.kind, shape.kind)
    return kinds + "".join(f", {name}={limit}" for name, limit in shape.bounds)


RULE = Rule(
    NAME,
    summary="A literal cannot fit its field.",
    explanation="""\
The rule looks at literals in `when`, in `with_state` and in writes. A write may be anything that
pydantic converts, such as `"3"` for an `int`; a condition compares as Python does. Fields with
validators are left alone. Where mypy's own error covers a write, mypy shows only that one. Under
this code mypy also reports an action whose model gives a key another type than the
application's.""",
    reported="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet)
    .with_transitions(
        ("greet", "greet", when(mode="cdoe")),  # E: state-type
    )
    .with_entrypoint("greet")
    .build()
)
""",
    silent="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet)
    .with_transitions(
        ("greet", "greet", when(mode="code", turns__lt=3)),
    )
    .with_entrypoint("greet")
    .build()
)
""",
    on_action=on_action,
    on_graph=on_graph,
)
