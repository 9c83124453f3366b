"""What ``app.events()`` yields: the steps of an application and of its children, as they happen."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from typedburr.identity import Path
from typedburr.state import State

__all__ = ["Event", "Item", "Request", "StepFailed", "StepFinished", "StepStarted", "Waiting"]


@dataclass(frozen=True, slots=True)
class Request:
    """An action with ``waits=True`` has been reached, and needs an answer."""

    id: str
    """What ``answer`` takes. It cannot be guessed."""
    action: str
    path: Path
    state: State[Any] = field(compare=False, repr=False)
    """The keys that the action reads. An answer applies to these values only."""
    schema: dict[str, Any] = field(compare=False, repr=False)
    """The JSON Schema of the answer."""
    since: datetime
    expires: datetime | None
    """When the action's ``timeout`` runs out, if it has one."""
    sequence_id: int
    """The number that the step was to get when it was reached."""


@dataclass(frozen=True, slots=True)
class _OfAStep:
    action: str
    sequence_id: int
    """The step's number in its own application."""
    path: Path
    """For each depth, an action with children and the index of one. Empty at the top."""


@dataclass(frozen=True, slots=True)
class StepStarted(_OfAStep):
    """The action is about to run."""


@dataclass(frozen=True, slots=True)
class Item(_OfAStep):
    """A streaming action has yielded an item."""

    item: Any


class NewItem(Item):
    """Makes an ``Item``, in a quarter of the time: a frozen ``__init__`` is most of a token's."""

    __slots__ = ()
    __setattr__ = object.__setattr__
    __delattr__ = object.__delattr__

    def __init__(self: Any, action: str, sequence_id: int, path: Path, item: Any) -> None:
        self.action = action
        self.sequence_id = sequence_id
        self.path = path
        self.item = item
        self.__class__ = Item


@dataclass(frozen=True, slots=True)
class StepFinished(_OfAStep):
    """The step is complete, and saved if there is a persister."""

    result: Any
    state: State[Any]


@dataclass(frozen=True, slots=True)
class StepFailed(_OfAStep):
    """The step has failed, and any retries are spent. An error edge may still lead on."""

    error: BaseException


@dataclass(frozen=True, slots=True)
class Waiting(_OfAStep):
    """The call has stopped, and ``request`` can now be answered."""

    request: Request


Event = StepStarted | Item | StepFinished | StepFailed | Waiting
