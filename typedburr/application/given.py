"""Until the builder calls ``typedburr.state.admission`` itself."""

from typing import Any

from typedburr.models.typing_system import as_state as as_given_now
from typedburr.state import State
from typedburr.state.access import provenance_of
from typedburr.state.admission import combined, described
from typedburr.state.deltas import Values
from typedburr.state.typing_system import TypingSystem

__all__ = ["as_given_now", "described", "merged"]


def merged(parts: list[object], declared: TypingSystem[Any] | None) -> tuple[State[Any], Values]:
    one = combined(parts, declared)
    return one, provenance_of(one).stored
