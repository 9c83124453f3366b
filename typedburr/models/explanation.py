"""pydantic's findings as an error of ours, which quotes no value from the state."""

import re
from collections import deque
from collections.abc import Collection
from typing import Any, get_args

from pydantic_core import ErrorDetails
from pydantic_core.core_schema import ErrorType

from typedburr.errors import StateTypeError
from typedburr.models.schema import FieldSchemas
from typedburr.state.deltas import Values
from typedburr.values.comparing import contents
from typedburr.values.kinds import kind_of
from typedburr.values.pydantic_models import is_model_type
from typedburr.wording import quoted

_MOST_SHOWN = 5
_BUILT_IN = frozenset(get_args(ErrorType))


def explain(
    problems: list[ErrorDetails], model: str, schema: FieldSchemas, values: Values
) -> StateTypeError:
    problems, reasons = _of_intended_choices(problems, schema.names), []
    for problem in problems[:_MOST_SHOWN]:
        place = _place(list(problem["loc"]), schema.names, values)
        sees_all = schema.informed or not problem["loc"]
        text = _text(problem, [problem["input"], values if sees_all else None], schema.names)
        reasons.append(f"{place}: {text}" if place else text)
    if len(problems) > _MOST_SHOWN:
        reasons.append(f"and {len(problems) - _MOST_SHOWN} more")
    starts = (problem["loc"][0] for problem in problems if problem["loc"])
    key = next((str(start) for start in starts if start in values), None)
    subject = "The state" if key is None else f"The value of {quoted(key)}"
    return StateTypeError(
        f"{subject} does not fit {model} ({'; '.join(dict.fromkeys(reasons))})",
        key=key,
        remedy=_remedy(problems),
    )


def _of_intended_choices(
    problems: list[ErrorDetails], names: Collection[str]
) -> list[ErrorDetails]:
    """Of a union's choices, leave out those for another tag, such as a message's other roles."""
    tags = (each["loc"] for each in problems if each["type"] == "literal_error")
    others = {at[:-1] for at in tags if at[1:] and isinstance(at[-2], str) and at[-2] not in names}
    intended = [
        each
        for each in problems
        if not any(each["loc"][:end] in others for end in range(len(each["loc"])))
    ]
    return intended or problems


def _remedy(problems: list[ErrorDetails]) -> str:
    for problem in problems:
        if problem["type"] == "dict_type" and is_model_type(cls := type(problem["input"])):
            return (
                f"a {cls.__name__} is no dict: write its model_dump(exclude_none=True), or add "
                "its class to the field's type"
            )
    return "write a value that the model accepts, or change the model"


def _place(path: list[Any], names: Collection[str], values: Values) -> str:
    """The fields and indexes in ``path``. Its other steps are a dict's keys or a union's tags."""
    shown = ""
    value: Any = values
    for step in path:
        if (
            isinstance(step, int)
            and isinstance(value, (list, tuple, deque))
            and 0 <= step < len(value)
        ):
            shown, value = f"{shown}[{step}]", value[step]
            continue
        if step in names:
            shown += f".{step}"
        if isinstance(value, dict):
            value = value.get(step, value)
    return shown.removeprefix(".")


def _text(problem: ErrorDetails, seen: object, names: Collection[str]) -> str:
    """The message, less anything in it that is among the values ``seen`` by the validator."""
    kind, text, context = problem["type"], problem["msg"], problem.get("ctx", {})
    if kind == "union_tag_invalid":
        return f"The tag should be one of {context['expected_tags']}"
    if kind.endswith("_parsing") and "error" in context:  # the detail quotes a part of the value
        return text.removesuffix(f", {context['error']}")
    if kind in _BUILT_IN and "error" not in context:
        return text
    # A validator wrote this text, or a function that it called, as int() does.
    for value in sorted(_spellings(seen).difference(names), key=len, reverse=True):
        if value in text:
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "...", text)
    return text


def _spellings(value: object) -> set[str]:
    """How the strings, numbers and other leaves of ``value`` would look in a message."""
    found = set()
    for leaf in contents(value):
        if isinstance(leaf, str):
            found |= {str(leaf), repr(leaf)[1:-1]}
        elif not (kind_of(type(leaf)) or leaf is None or isinstance(leaf, bool)):
            found |= {str(leaf), repr(leaf)}
    return {text for text in found if re.search(r"\w", text)}
