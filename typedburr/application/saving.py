"""Names that have moved to ``typedburr.storage``."""

from inspect import isawaitable
from typing import Any

from typedburr.drivers import Routine, Wait
from typedburr.storage.built_in import is_async
from typedburr.storage.session import AT_THE_ENTRYPOINT, BEFORE_THE_FIRST

__all__ = ["AT_THE_ENTRYPOINT", "BEFORE_THE_FIRST", "awaited", "is_async"]


def awaited(outcome: Any) -> Routine:
    return (yield Wait(outcome)) if isawaitable(outcome) else outcome
