"""Actions: the steps of an application, each with the keys it reads and writes.

Users subclass these classes. So a member that only typedburr calls is spelt ``_name_``, as in
``enum``: it is no public name, and cannot collide with a subclass's own ``_name``.
"""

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
