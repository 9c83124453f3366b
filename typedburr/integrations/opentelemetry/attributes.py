"""Values and errors as the attributes of a span."""

import dataclasses
import json
import traceback
from collections import deque
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from typedburr.codec.stored import Placeholder
from typedburr.errors import TypedBurrError
from typedburr.masking import Mask
from typedburr.state import State
from typedburr.state.deltas import FieldDelta

_AS_TEXT = (date, time, timedelta, Decimal, PurePath, UUID)


def as_attributes(values: Mapping[str, object], prefix: str) -> dict[str, Any]:
    """Of values that are masked already."""
    return {f"{prefix}{name}": _attribute(x) for name, x in values.items()}


def changes_in(state: State[Any]) -> list[object]:
    """Not the whole state, which would make the spans of a growing history quadratic in size."""
    return [{each.name(): each.values} for each in state.deltas if isinstance(each, FieldDelta)]


def described(error: BaseException, mask: Mask) -> dict[str, str]:
    """The attributes that OpenTelemetry's conventions give an exception."""
    report = traceback.TracebackException.from_exception(error)
    # Our messages hold no values, but the error behind one may, as pydantic's do.
    lines = report.format(chain=not isinstance(error, TypedBurrError))
    return {
        "exception.type": type_name(error),
        "exception.message": mask.text(str(report)),
        "exception.stacktrace": mask.text("".join(lines)),
    }


def type_name(error: BaseException) -> str:
    return f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")


def _attribute(value: object) -> object:
    """A scalar or a list of one kind of scalar, which every exporter takes; or else JSON."""
    if _is_scalar(value):
        return value
    if isinstance(value, (list, tuple)) and all(map(_is_scalar, value)):
        if len(set(map(type, value))) <= 1:
            return tuple(value)
    try:
        data = _data(value)
        return data if _is_scalar(data) else json.dumps(data, ensure_ascii=False)
    except Exception:  # a cycle, say; telemetry is not worth failing a step for
        return _placeholder(value)


def _is_scalar(value: object) -> bool:
    return type(value) in (str, bool, float) or (type(value) is int and value.bit_length() < 64)


def _data(value: object) -> object:
    """``value`` as JSON data. pydantic's own conversion would use up a generator."""
    if isinstance(value, Enum):
        return _data(value.value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Placeholder):
        return "**********" if value.type_name.startswith("Secret") else repr(value)
    if isinstance(value, _AS_TEXT):
        return str(value)
    if isinstance(value, (list, tuple, set, frozenset, deque)):
        return [_data(each) for each in value]
    if isinstance(value, BaseModel):
        hidden = {k for k, x in type(value).model_fields.items() if x.exclude or not x.repr}
        value = {name: each for name, each in value if name not in hidden}
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {x.name: getattr(value, x.name) for x in dataclasses.fields(value) if x.repr}
    if isinstance(value, Mapping):
        return {str(_data(key)): _data(each) for key, each in value.items()}
    return _placeholder(value)


def _placeholder(value: object) -> str:
    """Not its repr, since that of a client may hold its key."""
    return f"<{type(value).__name__}>"
