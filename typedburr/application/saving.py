"""The adapter that hands each step, and each ``update_state``, to a persister."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from inspect import isawaitable, iscoroutinefunction
from typing import Any, NamedTuple, Protocol

from typedburr.drivers import Routine, Wait
from typedburr.errors import ConflictError, HookError, StorageError
from typedburr.identity import ParentPointer
from typedburr.state import DeleteField, State
from typedburr.state.access import as_stored, changes_of, deleted_keys_of
from typedburr.storage import session
from typedburr.wording import quoted

BEFORE_THE_FIRST = -1
"""The number of a record that is saved before any step."""
AT_THE_ENTRYPOINT = "__ENTRYPOINT"
"""The position of a record after which the entrypoint runs."""


class Saver(Protocol):
    """A persister, sync or async, as this layer knows it."""

    @property
    def save(self) -> Callable[..., object]: ...


class Loader(Protocol):
    """A persister or a tracker, sync or async, as this layer knows it."""

    @property
    def load(self) -> Callable[..., object]: ...


class Checkpoint(dict[str, Any]):
    """A loaded record that knows more than a plain one, as those of the built-in stores do."""

    location: object
    """Which store and application it is of."""
    head: Any
    """What that store needs in order to go on from it."""
    deleted: frozenset[str]
    """The keys that the application had, and deleted."""
    forked_from: ParentPointer | None

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@dataclass
class Lineage:
    """How one ``Application`` object joins on to what is stored."""

    stored_up_to: int | None
    """The step that a stored history of its id has to end with; ``None`` if there may be none."""
    origin: Checkpoint | None
    forked_from: ParentPointer | None
    known_keys: frozenset[str]
    """The keys that it starts with, and those that were deleted before."""
    initial: State[Any] | None = None
    writers: dict[Any, Any] = field(default_factory=dict)
    """Where the built-in persisters keep their place."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the application is another writer."""
        return Lineage, (self.stored_up_to, None, self.forked_from, self.known_keys)


class Save(NamedTuple):
    lineage: Lineage
    previous: State[Any]
    revised: bool
    """Whether it is an update between steps that is being saved."""


saving: ContextVar[Save | None] = ContextVar("typedburr_save", default=None)
"""Travels beside ``save``'s arguments, so that a subclass or a wrapper need not pass it on."""


def circumstances() -> tuple[State[Any] | None, bool]:
    """The State before the one that is being saved, and whether no step lies between them."""
    save = saving.get()
    return (None, False) if save is None else (save.previous, save.revised)


class _Session:
    has_claim = can_claim = False

    def __init__(self, loader: Any, saver: Any, partition_key: str | None, app_id: str) -> None:
        self._loader, self._saver, self._ids = loader, saver, (partition_key, app_id)
        self._origin: Checkpoint | None = None
        self.is_async = is_async(saver, "save")
        self.serde_kwargs: Mapping[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_origin": None}

    def load(self, wanted: ParentPointer, *, can_wait: bool) -> Routine[session.Checkpoint | None]:
        yield from _made_ready(self._loader, "load", can_wait)
        ids = wanted.partition_key, wanted.app_id
        record = yield from awaited(self._loader.load(*ids, wanted.sequence_id))
        if record is None:
            return None
        kinds = {"state": State, "sequence_id": int, "position": str, "status": str}
        for name, kind in kinds.items():
            if not (isinstance(record, Mapping) and isinstance(record.get(name), kind)):
                raise StorageError(
                    f"{type(self._loader).__name__}.load() gave no valid {quoted(name)}",
                    remedy="return a PersistedStateData, or None if nothing is stored",
                )
        origin = record if isinstance(record, Checkpoint) else None
        self._origin = origin if ids == self._ids else None
        return session.Checkpoint(
            record["sequence_id"],
            record["position"],
            record["status"],
            record["state"],
            origin.deleted if origin else deleted_keys_of(record["state"]),
            session.Progress(),
            origin.forked_from if origin else None,
        )

    def begin(self, beginning: session.Beginning, *, can_wait: bool) -> Routine[None]:
        yield from _made_ready(self._saver, "save", can_wait)
        if beginning.is_new_fork:
            yield from check_unused(self._saver, *self._ids)
        known = beginning.deleted.union(beginning.state)
        self._lineage = Lineage(
            beginning.stored_up_to, self._origin, beginning.forked_from, known, beginning.state
        )

    def claim(
        self, state: State[Any], progress: session.Progress, *, can_wait: bool
    ) -> Routine[str]:
        yield from ()
        return progress.incarnation

    def commit(self, commit: session.Commit, *, can_wait: bool) -> Routine[None]:
        if self.is_async and not can_wait:
            return
        state = self._state_to_save(commit.state)
        record = *self._ids, commit.sequence_id, commit.position, state, commit.status
        outer = saving.set(Save(self._lineage, commit.previous, commit.is_update))
        try:
            yield from awaited(self._saver.save(*record))
        finally:
            with suppress(ValueError):  # an abandoned task is closed from outside its context
                saving.reset(outer)
        self._lineage.stored_up_to = commit.sequence_id

    def release(self, status: session.AppStatus, *, can_wait: bool) -> Routine[None]:
        yield from ()

    def _state_to_save(self, state: State[Any]) -> State[Any]:
        """A built-in store knows which keys were deleted. For any other the State has to."""
        lineage = self._lineage
        if lineage.writers:
            return state
        wiped = (keys for kind, keys in changes_of(state) if kind is DeleteField)
        lineage.known_keys = lineage.known_keys.union(state, *wiped)
        deleted = lineage.known_keys.difference(state)
        return as_stored(state, deleted, None) if deleted else state


def open_session(
    loader: Loader | None, saver: Saver | None, partition_key: str | None, app_id: str
) -> session.Session:
    """Without a ``saver``, only ``load`` may be called."""
    return _Session(loader, saver, partition_key, app_id)


def is_async(persister: object, method: str) -> bool:
    declared = getattr(persister, "is_async", None)
    return iscoroutinefunction(getattr(persister, method, None)) or bool(declared and declared())


def awaited(outcome: Any) -> Routine:
    return (yield Wait(outcome)) if isawaitable(outcome) else outcome


def _made_ready(persister: Any, method: str, can_wait: bool) -> Routine:
    """Initialize a persister that says it needs it."""
    if not can_wait and is_async(persister, method):
        problem = f"build() cannot wait for the async {type(persister).__name__}"
        raise HookError(problem, remedy="use abuild(), or a sync persister")
    if hasattr(persister, "is_initialized"):
        with suppress(NotImplementedError):
            if not (yield from awaited(persister.is_initialized())):
                yield from awaited(persister.initialize())


def check_unused(persister: Any, partition_key: str | None, app_id: str) -> Routine:
    """Refuse to fork into an id that has steps, before an action has had its effects."""
    if hasattr(persister, "_store") and hasattr(persister, "history"):  # a built-in one
        records = yield from awaited(persister.history(partition_key, app_id))
        if any(record.status == "completed" for record in records):
            raise ConflictError(
                f"The app {quoted(app_id)} has a history already, so it cannot be a new fork",
                remedy="resume it without the fork_from_ arguments, or pass another app id",
            )
