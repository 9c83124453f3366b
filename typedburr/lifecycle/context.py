"""What a subscriber is told beside each event: the application, or the step, that it is about."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from typedburr.actions.plan import Plan
from typedburr.graph import ApplicationGraph
from typedburr.identity import ParentPointer, Path
from typedburr.migrations.migration import Migrations
from typedburr.state import State


class ApplicationInfo(NamedTuple):
    """What never changes about an application."""

    app_id: str
    partition_key: str | None
    graph: ApplicationGraph
    spawned_by: ParentPointer | None = None
    forked_from: ParentPointer | None = None
    path: Path = ()
    migrations: Migrations = Migrations()


@dataclass(slots=True)
class StreamInfo:
    """How far an attempt's stream has come. The times are in UTC."""

    started_at: datetime
    first_item_at: datetime | None = None
    items: int = 0


class StepInfo(Protocol):
    """One step, from its first event to its last."""

    sequence_id: int
    plan: Plan
    stream: StreamInfo | None

    @property
    def application(self) -> ApplicationInfo: ...

    @property
    def state(self) -> State[Any]:
        """The state before the step."""

    @property
    def inputs(self) -> Mapping[str, Any]:
        """Those of the whole call; for an action that waits, its answer."""
