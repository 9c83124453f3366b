"""Whether a literal can be the value of a field. Where that cannot be told, it can."""

import operator
from dataclasses import replace
from typing import cast

from typedburr.analysis.facts import EACH, ITEM, UNKNOWN_SHAPE, Literal, Shape

_ORDER = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}
_SCALARS = ("str", "bytes", "int", "float", "bool")
_TRUTH_WORDS = "0 off f false n no 1 on t true y yes".split()


def is_accepted(given: Literal, shape: Shape, *, bounded: bool = True) -> bool:
    """Whether pydantic takes it for the field, perhaps converted, as "3" is to 3."""
    value, kind = given.value, shape.kind
    if _takes_anything(shape) or value is ...:
        return True
    if bounded and not all(_is_within(value, name, limit) for name, limit in shape.bounds):
        return False
    if kind == "union":
        return any(is_accepted(given, part, bounded=bounded) for part in shape.parts)
    if isinstance(value, (list, dict)):
        return _holds(given, shape)
    if kind == "model":
        return converts_anything(shape)
    if kind == "choice":
        return any(_converts_to(value, choice) for choice in shape.choices)
    if value is None or kind not in _SCALARS:
        return value is None and kind == "none"
    return given.enum is not None or _converts_to_scalar(value, kind)


def converts_anything(shape: Shape) -> bool:
    """Whether a model may have code that makes one of itself from any value."""
    model = shape.model() if shape.model else None
    return shape.converts or model is None or model.derives or not model.closed


def _holds(given: Literal, shape: Shape) -> bool:
    """The same for a list or a dict."""
    if isinstance(given.value, dict):
        kinds: tuple[str, ...] = ("dict", "model")
        items = list(given.value.values())
    else:
        kinds, items = ("list", "deque", "set", "tuple"), list(cast(list[object], given.value))
    if shape.kind not in kinds:
        return shape.kind == "model" and converts_anything(shape)
    if isinstance(given.value, dict) and shape.model and not converts_anything(shape):
        model, entries = shape.model(), given.value.items()
        if model is not None and not model.aliased:
            return all(is_accepted(Literal(v, given.site), model.shape(k)) for k, v in entries)
    return all(
        is_accepted(Literal(item, given.site), part) for part in shape.parts for item in items
    )


def is_comparable(given: Literal, shape: Shape) -> bool:
    """Whether it is of a kind with the field's values, as Python compares them."""
    value, kind = given.value, shape.kind
    if _takes_anything(shape) or kind == "model" or value is ...:
        return True
    if kind == "union":
        return any(is_comparable(given, part) for part in shape.parts)
    if kind == "choice" and shape.is_plain_enum and given.enum is None:
        return False
    if kind == "choice":
        return any(value == choice.value for choice in shape.choices)
    if kind in ("str", "bytes"):
        return given.enum is not None or type(value).__name__ == kind
    return kind in _SCALARS and (given.enum is not None or not isinstance(value, (str, bytes)))


def _takes_anything(shape: Shape) -> bool:
    return shape.converts or shape.kind in ("unknown", "other", "dataclass")


def _is_within(value: object, bound: str, limit: float) -> bool:
    if isinstance(value, str) and bound == "min_length":
        return len(value) >= limit
    if isinstance(value, str) and bound == "max_length":
        return len(value.strip()) <= limit  # the model may strip it first
    if isinstance(value, (int, float)) and bound in _ORDER:
        return bool(_ORDER[bound](value, limit))
    return True


def _converts_to(value: object, choice: Literal) -> bool:
    return value == choice.value or (choice.enum is not None and value == str(choice.value))


def _converts_to_scalar(value: object, kind: str) -> bool:
    if kind in ("str", "bytes"):
        return isinstance(value, (str, bytes))
    if not isinstance(value, (str, bytes, int, float)):
        return True
    if kind == "bool":
        return value in (0, 1) or isinstance(value, bytes) or str(value).lower() in _TRUTH_WORDS
    try:
        return float(value).is_integer() or kind == "float"
    except ValueError:
        return False
    except OverflowError:
        return True


def part_of(shape: Shape, link: str) -> Shape:
    """The shape of an attribute of a value, or with ``ITEM`` of an item."""
    members = [each for each in shape.members if each.kind != "none"]
    if len(members) != 1:
        return UNKNOWN_SHAPE
    (shape,) = members
    if link == "value" and shape.kind == "choice":
        return replace(shape, is_plain_enum=False)
    if link == ITEM or (link == EACH and shape.kind != "dict"):
        return shape.parts[0] if shape.parts else UNKNOWN_SHAPE
    model = shape.model() if shape.model and shape.kind != "dict" else None
    return model.shape(link) if model else UNKNOWN_SHAPE
