"""Which application, and which of its steps, is running."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class ParentPointer:
    """The step of another application that this one came from."""

    app_id: str
    partition_key: str | None
    sequence_id: int | None


class Identity(NamedTuple):
    app_id: str
    partition_key: str | None
    spawned_by: ParentPointer | None = None
    forked_from: ParentPointer | None = None


running: ContextVar[tuple[Identity, int, str] | None] = ContextVar("typedburr_step", default=None)
"""The step in hand, as a bare tuple: most steps never ask for their context."""


@dataclass(frozen=True)
class ApplicationContext:
    """What an action gets by declaring a keyword-only ``__context`` parameter."""

    app_id: str
    partition_key: str | None
    sequence_id: int | None
    action_name: str | None = None

    @staticmethod
    def get() -> "ApplicationContext | None":
        """The context of the step that the caller runs in, or ``None`` outside any."""
        step = running.get()
        if step is None:
            return None
        identity, sequence_id, action_name = step
        return ApplicationContext(identity.app_id, identity.partition_key, sequence_id, action_name)
