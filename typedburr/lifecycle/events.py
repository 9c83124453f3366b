"""The events that subscribers get besides those of ``typedburr.events``."""

from dataclasses import dataclass
from typing import Any

from typedburr.events import Item, Request, StepFailed, StepFinished, StepStarted
from typedburr.lifecycle.applications import ExecuteMethod
from typedburr.lifecycle.spans import ActionSpan
from typedburr.state import State
from typedburr.storage.session import AppStatus, Commit, Progress


@dataclass(slots=True)
class ApplicationCreated:
    """It has been built. A copy or a pickle of it subscribes anew, without this event."""

    state: State[Any]
    sequence_id: int | None
    progress: Progress


@dataclass(slots=True)
class CallStarted:
    method: ExecuteMethod
    state: State[Any]


@dataclass(slots=True)
class CallEnded:
    method: ExecuteMethod
    state: State[Any]
    error: BaseException | None
    status: AppStatus


@dataclass(slots=True)
class Recorded:
    """A record as a persister has stored it, or would have. It precedes the event of its cause."""

    commit: Commit
    requests: tuple[Request, ...]
    """Those that are open after it."""


@dataclass(slots=True)
class StateUpdated:
    """The state was replaced between steps."""

    state: State[Any]
    previous_state: State[Any]
    sequence_id: int | None


@dataclass(slots=True)
class StepSuspended:
    """The step has stopped, as some of its children wait. It changed nothing, and runs again."""


@dataclass(slots=True)
class AttemptFailed:
    """An attempt, counted from 1, will be made again in ``delay`` seconds."""

    attempt: int
    error: BaseException
    delay: float


@dataclass(slots=True)
class StreamStarted:
    """A streaming action is about to be asked for its first item."""


@dataclass(slots=True)
class StreamEnded:
    error: BaseException | None


@dataclass(slots=True)
class SpanStarted:
    span: ActionSpan
    dependencies: list[str]


@dataclass(slots=True)
class SpanEnded:
    span: ActionSpan
    dependencies: list[str]
    error: BaseException | None


@dataclass(slots=True)
class AttributesLogged:
    span: ActionSpan | None
    attributes: dict[str, Any]
    tags: dict[str, bool]


@dataclass(slots=True)
class UsageRecorded:
    """What ``__context.record_usage`` was given."""

    model: str | None
    input_tokens: int
    output_tokens: int
    cost: float | None


StepEvent = (
    StepStarted
    | Item
    | StepFinished
    | StepFailed
    | StepSuspended
    | AttemptFailed
    | StreamStarted
    | StreamEnded
    | SpanStarted
    | SpanEnded
    | AttributesLogged
    | UsageRecorded
)
"""Its handlers also get the ``StepInfo``, and those of the others the ``ApplicationInfo``."""
