"""Whether a literal can be the value of a field. Where that cannot be told, it can."""

import operator

from typedburr.analysis.facts import Literal, Shape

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
    if kind == "model":
        model = shape.model() if shape.model else None
        return model is None or model.derives or not model.closed
    if kind == "choice":
        return any(_converts_to(value, choice) for choice in shape.choices)
    if value is None or kind not in _SCALARS:
        return value is None and kind == "none"
    return given.enum is not None or _converts_to_scalar(value, kind)


def is_comparable(given: Literal, shape: Shape) -> bool:
    """Whether it is of a kind with the field's values, as Python compares them."""
    value, kind = given.value, shape.kind
    if _takes_anything(shape) or kind == "model" or value is ...:
        return True
    if kind == "union":
        return any(is_comparable(given, part) for part in shape.parts)
    if kind == "choice":
        return any(value == choice.value for choice in shape.choices)
    if kind in ("str", "bytes"):
        return given.enum is not None or type(value).__name__ == kind
    return kind in _SCALARS and (given.enum is not None or not isinstance(value, (str, bytes)))


def _takes_anything(shape: Shape) -> bool:
    return shape.converts or shape.kind in ("unknown", "other")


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
