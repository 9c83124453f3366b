"""The immutable State and the deltas that change it."""

from typedburr.state.core import State
from typedburr.state.deltas import (
    AppendFields,
    DeleteField,
    ExtendFields,
    IncrementFields,
    SetFields,
    StateDelta,
)

__all__ = [
    "AppendFields",
    "DeleteField",
    "ExtendFields",
    "IncrementFields",
    "SetFields",
    "State",
    "StateDelta",
]
