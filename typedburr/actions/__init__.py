"""Actions: the steps of an application, each with the keys it reads and writes."""

from typedburr.actions.base import Action, Function, Reducer, SingleStepAction
from typedburr.actions.builtin import Input, Result
from typedburr.actions.decorator import ActionFunction, action, streaming_action
from typedburr.actions.recovery import Retry
from typedburr.actions.streaming import (
    AsyncStreamingAction,
    SingleStepStreamingAction,
    StreamingAction,
)

__all__ = [
    "Action",
    "ActionFunction",
    "AsyncStreamingAction",
    "Function",
    "Input",
    "Reducer",
    "Result",
    "Retry",
    "SingleStepAction",
    "SingleStepStreamingAction",
    "StreamingAction",
    "action",
    "streaming_action",
]
