"""Hooks: the points in the life of an application at which an adapter is called.

The loop knows nothing of hooks. It publishes typed events (``typedburr.events`` and ``events``) to
the channels of ``dispatch``, each with its application or step (``context``). ``hook_calls`` turns
an event into the call of a hook, and the tracker subscribes to the same events directly.
"""

from typedburr.lifecycle.applications import (
    ExecuteMethod,
    PostApplicationCreateHook,
    PostApplicationCreateHookAsync,
    PostApplicationExecuteCallHook,
    PostApplicationExecuteCallHookAsync,
    PostUpdateStateHook,
    PostUpdateStateHookAsync,
    PreApplicationExecuteCallHook,
    PreApplicationExecuteCallHookAsync,
)
from typedburr.lifecycle.base import LifecycleAdapter
from typedburr.lifecycle.spans import (
    DoLogAttributeHook,
    DoLogAttributeHookAsync,
    PostEndSpanHook,
    PostEndSpanHookAsync,
    PreStartSpanHook,
    PreStartSpanHookAsync,
)
from typedburr.lifecycle.steps import (
    PostFailedAttemptHook,
    PostFailedAttemptHookAsync,
    PostRunStepHook,
    PostRunStepHookAsync,
    PreRunStepHook,
    PreRunStepHookAsync,
)
from typedburr.lifecycle.streams import (
    PostEndStreamHook,
    PostEndStreamHookAsync,
    PostStreamItemHook,
    PostStreamItemHookAsync,
    PreStartStreamHook,
    PreStartStreamHookAsync,
)

__all__ = [
    "DoLogAttributeHook",
    "DoLogAttributeHookAsync",
    "ExecuteMethod",
    "LifecycleAdapter",
    "PostApplicationCreateHook",
    "PostApplicationCreateHookAsync",
    "PostApplicationExecuteCallHook",
    "PostApplicationExecuteCallHookAsync",
    "PostEndSpanHook",
    "PostEndSpanHookAsync",
    "PostEndStreamHook",
    "PostEndStreamHookAsync",
    "PostFailedAttemptHook",
    "PostFailedAttemptHookAsync",
    "PostRunStepHook",
    "PostRunStepHookAsync",
    "PostStreamItemHook",
    "PostStreamItemHookAsync",
    "PostUpdateStateHook",
    "PostUpdateStateHookAsync",
    "PreApplicationExecuteCallHook",
    "PreApplicationExecuteCallHookAsync",
    "PreRunStepHook",
    "PreRunStepHookAsync",
    "PreStartSpanHook",
    "PreStartSpanHookAsync",
    "PreStartStreamHook",
    "PreStartStreamHookAsync",
]
