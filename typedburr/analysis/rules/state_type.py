"""``state-type``."""

import operator
from collections.abc import Iterator

from typedburr.analysis.facts import (
    UNKNOWN_SHAPE,
    ActionFacts,
    Finding,
    Literal,
    Model,
    Shape,
    TypedUse,
)
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule, where
from typedburr.analysis.wording import near_match, quoted

NAME = "state-type"

_BOUNDS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}
_BOUNDS |= {"min_length": operator.ge, "max_length": operator.le}
_TRUTH_WORDS = "0 off f false n no 1 on t true y yes".split()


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
                yield from _written(use, model, typed=False)
    for key, given in graph.initial_values:
        if not _fits(given, model.shape(key), converted=True):
            yield _finding(model, key, given, model.shape(key))
    for edge in graph.edges:
        for key, comparison, operands in edge.test.comparisons:
            shape = model.shape(key)
            for given in operands if comparison != "contains" else ():
                ordered = comparison in ("lt", "lte", "gt", "gte")
                # Whether a field is still None is a fair question, whatever its type says.
                if given.value is not None and not (ordered and shape.kind == "choice"):
                    if not _fits(given, shape, converted=False):
                        yield _finding(model, key, given, shape)


def _written(use: TypedUse, model: Model, *, typed: bool) -> Iterator[Finding]:
    access, given = use.access, use.literal
    shape = model.shape(access.key)
    if access.verb == "appends to" and not shape.converts:
        shape = shape.parts[0] if shape.kind == "list" and shape.parts else UNKNOWN_SHAPE
    if given is not None and access.verb in ("writes", "appends to"):
        if not _fits(given, shape, converted=True):
            finding = _finding(model, access.key, given, shape, where(access))
            yield finding._replace(typed=typed and not _is_of_type(given, shape, converted=True))


def _finding(model: Model, key: str, given: Literal, shape: Shape, context: str = "") -> Finding:
    value = given.value
    shown = quoted(value[:40]) if isinstance(value, str) else ascii(value)[:40]
    options = [c.value for part in (shape, *shape.parts) for c in part.choices]
    near = near_match(value, [option for option in options if isinstance(option, str)])
    problem = f"{shown} does not fit the field {quoted(key)} of {model.name}{context}"
    return Finding(NAME, problem, given.site, near, f"the field takes {_described(shape)}", key=key)


def _described(shape: Shape) -> str:
    names = [quoted(c.value) if isinstance(c.value, str) else repr(c.value) for c in shape.choices]
    if shape.kind == "union":
        names = [_described(part) for part in shape.parts]
    bounds = "".join(f", {name}={limit}" for name, limit in shape.bounds)
    return (
        " | ".join(names) or {"none": "None", "model": "a model"}.get(shape.kind, shape.kind)
    ) + bounds


def _fits(given: Literal, shape: Shape, *, converted: bool) -> bool:
    """``converted`` allows for what pydantic makes of a value, such as 3 of "3"."""
    if not _is_of_type(given, shape, converted=converted):
        return False
    value = given.value
    for name, limit in shape.bounds if converted and not shape.converts else ():
        measure = len(value) if isinstance(value, str) and name == "min_length" else value
        if isinstance(measure, (int, float)) and not _BOUNDS[name](measure, limit):
            return False
    return True


def _is_of_type(given: Literal, shape: Shape, *, converted: bool) -> bool:
    value, kind = given.value, shape.kind
    if shape.converts or kind in ("unknown", "other", "model") or value is ...:
        return True
    if kind == "union":
        return any(_is_of_type(given, part, converted=converted) for part in shape.parts)
    if kind == "choice":
        return any(value == choice.value for choice in shape.choices)
    if value is None or kind not in ("str", "bytes", "int", "float", "bool"):
        return value is None and kind == "none"
    if given.enum is not None:
        return True
    if kind in ("str", "bytes"):
        return isinstance(value, (str, bytes)) if converted else type(value).__name__ == kind
    if not converted or not isinstance(value, (str, bytes, int, float)):
        return not isinstance(value, (str, bytes))
    if kind == "bool":
        return value in (0, 1) or isinstance(value, bytes) or str(value).lower() in _TRUTH_WORDS
    try:
        return float(value).is_integer() or kind == "float"
    except ValueError:
        return False
    except OverflowError:
        return True


RULE = Rule(
    NAME,
    summary="A literal cannot fit its field.",
    explanation="""\
The rule looks at literals in `when`, in `with_state` and in writes. A write may be anything that
pydantic converts, such as `"3"` for an `int`; a condition compares as Python does. Fields with
validators are left alone. Where mypy's own error covers a write, mypy shows only that one. Under
this code mypy also reports an action whose model gives a key another type than the application's.""",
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
