"""The adapter that hands each step, and each ``update_state``, to a persister."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar, Token
from dataclasses import dataclass, field
from inspect import isawaitable, iscoroutinefunction
from typing import Any, NamedTuple, Protocol

from typedburr.drivers import Routine, Wait
from typedburr.errors import ConflictError
from typedburr.identity import ParentPointer
from typedburr.state import DeleteField, State
from typedburr.wording import quoted

BEFORE_THE_FIRST = -1
"""The number of a record that is saved before any step."""
AT_THE_ENTRYPOINT = "__ENTRYPOINT"
"""The position of a record after which the entrypoint runs."""


class Saver(Protocol):
    """A persister, sync or async, as this layer knows it."""

    @property
    def save(self) -> Callable[..., object]: ...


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


class _Saving:
    def __init__(self, persister: Any, lineage: Lineage) -> None:
        self._persister = persister
        self._lineage = lineage

    def _state_to_save(self, state: State[Any]) -> State[Any]:
        """A built-in store knows which keys were deleted. For any other the State has to."""
        lineage = self._lineage
        if lineage.writers:
            return state
        wiped = (keys for kind, keys in state._changes if kind is DeleteField)
        lineage.known_keys = lineage.known_keys.union(state, *wiped)
        deleted = lineage.known_keys.difference(state)
        return state._as_stored(deleted) if deleted else state

    def _begin(self, hook: dict[str, Any]) -> Token[Save | None]:
        return saving.set(Save(self._lineage, hook["previous_state"], "action" not in hook))


class SavingHook(_Saving):
    def post_run_step(self, **hook: Any) -> None:
        record, outer = _record(hook, self._state_to_save(hook["state"])), self._begin(hook)
        try:
            self._persister.save(*record)
        finally:
            saving.reset(outer)
        self._lineage.stored_up_to = record[2]

    post_update_state = post_run_step


class AsyncSavingHook(_Saving):
    async def post_run_step(self, **hook: Any) -> None:
        record, outer = _record(hook, self._state_to_save(hook["state"])), self._begin(hook)
        try:
            await self._persister.save(*record)
        finally:
            with suppress(ValueError):  # an abandoned task is closed from outside its context
                saving.reset(outer)
        self._lineage.stored_up_to = record[2]

    post_update_state = post_run_step


def _record(
    hook: dict[str, Any], state: State[Any]
) -> tuple[str | None, str, int, str, State[Any], str]:
    """The arguments of ``save``. An update is saved like the step that completed last."""
    action, number = hook.get("action"), hook["sequence_id"]
    return (
        hook["partition_key"],
        hook["app_id"],
        BEFORE_THE_FIRST if number is None else number,
        (state._position[0] or AT_THE_ENTRYPOINT) if action is None else action.name,
        state,
        "completed" if hook.get("exception") is None else "failed",
    )


def is_async(persister: object, method: str) -> bool:
    declared = getattr(persister, "is_async", None)
    return iscoroutinefunction(getattr(persister, method, None)) or bool(declared and declared())


def saver_for(persister: Any, lineage: Lineage) -> object:
    """The adapter that saves to ``persister``, which may be an adapter itself."""
    if not hasattr(persister, "save"):
        return persister
    return (AsyncSavingHook if is_async(persister, "save") else SavingHook)(persister, lineage)


def awaited(outcome: Any) -> Routine:
    return (yield Wait(outcome)) if isawaitable(outcome) else outcome


def made_ready(persister: Any) -> Routine:
    """Initialize a persister that says it needs it."""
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
