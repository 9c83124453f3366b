"""All that the engine asks of a persister: load, then for each step claim and commit.

Each method is a routine. With ``can_wait`` it may yield a ``Wait``, and never blocks the event
loop; without, it yields nothing.
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from typedburr.drivers import Routine
from typedburr.identity import ParentPointer
from typedburr.state import State

BEFORE_THE_FIRST = -1
"""The number of a record that is saved before any step."""
AT_THE_ENTRYPOINT = "__ENTRYPOINT"
"""The position of a record after which the entrypoint runs."""

verifying = ContextVar("typedburr_verifying", default=False)
"""Whether ``typedburr verify`` is calling the user's code. No store is then written to, and no
application has hooks."""

RecordStatus = Literal["completed", "failed"]
AppStatus = Literal["running", "crashed", "failed", "waiting", "halted", "finished"]


@dataclass(frozen=True, slots=True)
class Progress:
    """Where an application stands, apart from its values."""

    status: AppStatus = "halted"
    """Never ``crashed`` when it is stored: that is ``running`` under a dead worker's claim."""
    next_action: str | None = None
    """``None`` if it is to be decided on resuming."""
    version: int = 0
    """How many migrations the state has had."""
    incarnation: str = ""
    """Tells the application from a deleted one of the same id. It never changes."""
    waits: Mapping[str, Any] = field(default_factory=dict)
    """JSON data on the open requests and the answers."""
    work: str = ""
    """For a child, a digest of what it was given."""

    @property
    def asked(self) -> str:
        """A text that changes when a request is opened, answered or withdrawn."""
        requests = self.waits.get("requests", ())
        return " ".join(each["id"] + "!" * ("answer" in each) for each in requests)


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """A stored record, as an application resumes from it."""

    sequence_id: int
    position: str
    status: RecordStatus
    state: State[Any]
    deleted: frozenset[str]
    """The keys that the application had, and deleted."""
    progress: Progress
    forked_from: ParentPointer | None
    edited: frozenset[str] = frozenset()
    """The keys that a user's ``save`` or ``load`` has changed since ``progress`` was decided."""


@dataclass(frozen=True, slots=True)
class Beginning:
    """How an application that has just been built joins on to what is stored."""

    state: State[Any]
    progress: Progress
    stored_up_to: int | None
    """The step that a stored history of its id has to end with; ``None`` if there may be none."""
    deleted: frozenset[str]
    forked_from: ParentPointer | None
    is_new_fork: bool
    spawned_by: ParentPointer | None
    """The application that this one is deleted with."""


@dataclass(slots=True)
class Commit:
    """One record to add."""

    sequence_id: int
    position: str
    status: RecordStatus
    state: State[Any]
    previous: State[Any]
    """The State that ``state.deltas`` were applied to; ``state`` itself if no value changed."""
    is_update: bool
    """Whether it is no step but a change after one: ``update_state``, a request or an answer."""
    progress: Progress
    """With the status ``running`` the claim stays, for the next step. Any other gives it up."""


class Saver(Protocol):
    """A persister, sync or async, as the builder knows it."""

    @property
    def save(self) -> Callable[..., object]: ...


class Loader(Protocol):
    """A persister or a tracker, sync or async, as the builder knows it."""

    @property
    def load(self) -> Callable[..., object]: ...


class Session(Protocol):
    """One ``Application`` object's dealings with its loader and its saver.

    A copy, a pickle or a forked process's twin of it is another writer.
    """

    has_claim: bool
    can_claim: bool
    """Whether a claim is stored, as it is by the built-in persisters."""
    is_async: bool
    """Whether the saver can store only for a caller that can wait."""
    serde_kwargs: Mapping[str, Any]

    def load(self, wanted: ParentPointer, *, can_wait: bool) -> Routine[Checkpoint | None]:
        """The last record with that number, or of all; of this application, or of one to fork."""

    def begin(self, beginning: Beginning, *, can_wait: bool) -> Routine[None]:
        """Called once, by ``build``. It stores nothing, and refuses to fork into a used id."""

    def claim(self, state: State[Any], progress: Progress, *, can_wait: bool) -> Routine[str]:
        """Become the only worker, or raise ``ConflictError``. A first claim stores ``state``.

        Returns the incarnation that is on record.
        """

    def commit(self, commit: Commit, *, can_wait: bool) -> Routine[None]:
        """Store a record durably. If this raises, even by Ctrl-C, the record does not count."""

    def release(self, status: AppStatus, *, can_wait: bool) -> Routine[None]:
        """Give up the claim without a record."""
