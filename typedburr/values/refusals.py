"""What happens on an attempt to change a frozen value: an error, unless nothing would change."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from typedburr.errors import StateMutationError
from typedburr.values.comparing import same
from typedburr.values.kinds import ordinary_type, shallow_copy

_PASS_IT_ON = frozenset({"typedburr", "pydantic", "collections"})
"""Packages that make an edit only on their caller's behalf."""


def spelling(key: str, value: object) -> str:
    """How to change ``value``, which is stored under ``key``, without touching it."""
    ways = f"state.update({key}=changed_copy)"
    if isinstance(value, list):
        ways = f"state.append({key}=item), state.extend({key}=items) or {ways}"
    return (
        f"return {ways}; copy.deepcopy(value) makes a copy to edit. In the model style, list "
        "the field in writes. A client or other live object belongs in .bind() or inputs"
    )


def refusal(target: object, cls: type | None = None) -> StateMutationError:
    """The error for an edit of ``target``, which its user knows as an instance of ``cls``."""
    problem = f"A {(cls or ordinary_type(target)).__name__} in a State cannot be changed in place"
    remedy = spelling("key", target)
    if library := _editing_library():
        problem = f"{problem}, as {library} tried to"
        remedy = f"give {library} copy.deepcopy(value), which it may edit. Otherwise, {remedy}"
    error = StateMutationError(problem, remedy=remedy)
    error.target = target
    return error


def name_mutated_key(error: StateMutationError, key: str, value: object) -> None:
    """A frozen value does not know its key, so whoever finds that out completes the error."""
    error.name_key(key)
    error.remedy = (error.remedy or "").replace(spelling("key", error.target), spelling(key, value))


def _editing_library() -> str | None:
    """The installed package, or the module of the standard library, whose code made the edit."""
    frame: FrameType | None = inspect.currentframe()
    while frame is not None:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in _PASS_IT_ON:
            path = frame.f_code.co_filename
            installed = "site-packages" in path or "dist-packages" in path
            return package if installed or package in sys.stdlib_module_names else None
        frame = frame.f_back
    return None


def refusing(method: str) -> Callable[..., Any]:
    """A frozen container's ``method``. It is tried on a copy, and passes if that stays the same."""

    def attempt(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if method == "__setitem__" and _has_already(self, *args):
            return None  # libraries do this to each item of a history, so it gets no copy
        trial = shallow_copy(self)
        outcome = getattr(trial, method)(*args, **kwargs)
        if not same(self, trial):
            raise refusal(self)
        return self if outcome is trial else outcome

    attempt.__name__ = method
    return attempt


def _has_already(container: Any, place: Any, value: Any) -> bool:
    with suppress(LookupError):
        return (not isinstance(container, dict) or place in container) and container[place] is value
    return False
