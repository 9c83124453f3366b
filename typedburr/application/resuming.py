"""What ``initialize_from`` loads, and where an application then starts."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from typedburr.actions.plan import Plan
from typedburr.application.loaded import with_stored_checked
from typedburr.application.saving import (
    AT_THE_ENTRYPOINT,
    BEFORE_THE_FIRST,
    Checkpoint,
    Lineage,
    awaited,
)
from typedburr.errors import GraphError, InputError, StorageError
from typedburr.graph import ApplicationGraph
from typedburr.identity import ParentPointer
from typedburr.state import State
from typedburr.state.core import Loaded, Position, make_state
from typedburr.state.deltas import Values
from typedburr.wording import near_match, quoted


class Loader(Protocol):
    """A persister or a tracker, sync or async, as this layer knows it."""

    @property
    def load(self) -> Callable[..., object]: ...


@dataclass(frozen=True)
class Start:
    """Where an application starts. The defaults are for one that has no history."""

    position: Position = None, None
    sequence_id: int | None = None
    """The last number that was used up."""
    stored: Values = field(default_factory=dict)
    decoded: bool = False
    """Whether the codec made ``stored``, and so has noted the fields that never did fit."""
    overrides: Values = field(default_factory=dict)
    deleted: frozenset[str] = frozenset()
    unfinished: str | None = None
    """The action whose step failed."""
    stored_up_to: int | None = None
    """The number of the record that it goes on from, unless that is another application's."""
    origin: Checkpoint | None = None
    forked_from: ParentPointer | None = None

    def lineage(self, state: State[Any]) -> Lineage:
        known = self.deleted.union(state)
        return Lineage(self.stored_up_to, self.origin, self.forked_from, known, state)

    def over(self, defaults: State[Any]) -> State[Any]:
        """The stored values, with ``defaults`` for the keys that the application never had."""
        taken = self.stored | self.overrides
        unused = taken.keys() | self.deleted
        values = taken | {k: v for k, v in defaults._values.items() if k not in unused}
        checked = {k: v for k, v in defaults._committed.items() if k not in unused}
        state = make_state(values, defaults._typing, self.position, checked, ())
        return with_stored_checked(state, self.stored, decoded=self.decoded)

    def without_deleted(self, state: State[Any]) -> State[Any]:
        """A model gives a default to each field that is absent, even if a step deleted it."""
        gone = self.deleted - self.overrides.keys()
        if gone.isdisjoint(state._values):
            return state
        values = {key: value for key, value in state._values.items() if key not in gone}
        return make_state(values, state._typing, state._position, values, ())

    def plan_to_repeat(self, graph: ApplicationGraph) -> Plan | None:
        """The failed action, unless it handles an error: the action before it raises that anew."""
        if self.unfinished is None:
            return None
        plan = graph._plans[self.unfinished]
        handlers = (target for exits in graph._error_exits.values() for _, target in exits)
        needs_error = "__context" in dict(plan.parameters.injected) and plan in handlers
        return None if needs_error else plan

    def check_actions(self, graph: ApplicationGraph) -> None:
        names = graph._plans
        for name in (self.unfinished, self.position[0]):
            if name is not None and name not in names:
                raise GraphError(
                    f"The stored state is at action {quoted(name)}, which the graph does not have",
                    action=name,
                    suggestion=near_match(name, names),
                    remedy="restore the action, or pass resume_at_next_action=False",
                )


@dataclass(frozen=True)
class Resumption:
    """The arguments of ``initialize_from``."""

    loader: Loader
    at_next_action: bool
    default_state: object
    entrypoint: str
    fork: ParentPointer | None
    overrides: Values

    def load(
        self, partition_key: str | None, app_id: str, sequence_id: int | None
    ) -> Generator[Any, Any, Start]:
        wanted = self.fork or ParentPointer(app_id, partition_key, sequence_id)
        found_in = wanted.partition_key
        if self.fork and wanted.app_id == app_id and found_in == partition_key:
            remedy = "give the fork an app id of its own"
            raise InputError(f"App {quoted(app_id)} would fork from itself", remedy=remedy)
        record = yield from awaited(self.loader.load(found_in, wanted.app_id, wanted.sequence_id))
        if record is None and found_in is None and partition_key is not None:
            found_in = partition_key  # a fork that names no partition may mean its own
            record = yield from awaited(
                self.loader.load(found_in, wanted.app_id, wanted.sequence_id)
            )
        if record is None:
            if self.fork is not None or sequence_id is not None:
                raise _absent(wanted, "rewind to" if self.fork is None else "fork from")
            return Start()
        self._check(record)
        parent = self.fork and ParentPointer(wanted.app_id, found_in, record["sequence_id"])
        return self._start(record, parent)

    def _check(self, record: Any) -> None:
        kinds = {"state": State, "sequence_id": int, "position": str, "status": str}
        for name, kind in kinds.items():
            if not (isinstance(record, Mapping) and isinstance(record.get(name), kind)):
                raise StorageError(
                    f"{type(self.loader).__name__}.load() gave no valid {quoted(name)}",
                    remedy="return a PersistedStateData, or None if nothing is stored",
                )

    def _start(self, record: Mapping[str, Any], parent: ParentPointer | None) -> Start:
        state, number, action = record["state"], record["sequence_id"], record["position"]
        origin = record if isinstance(record, Checkpoint) else None
        sequence_id = None if number == BEFORE_THE_FIRST else number
        prior, last_completed = state._position
        completed = record["status"] == "completed"
        if completed:
            prior = None if action == AT_THE_ENTRYPOINT else action
            if last_completed is None and prior is not None:  # a store that keeps no position
                last_completed = sequence_id
        return Start(
            position=(prior if self.at_next_action else None, last_completed),
            sequence_id=sequence_id,
            stored=state._values,
            decoded=type(state._committed) is Loaded,
            overrides=self.overrides,
            deleted=origin.deleted if origin else state._deleted_keys(),
            unfinished=action if self.at_next_action and not completed else None,
            stored_up_to=None if parent else number,
            origin=None if parent else origin,
            forked_from=parent or (origin.forked_from if origin else None),
        )


def _absent(wanted: ParentPointer, purpose: str) -> StorageError:
    what = "app" if wanted.sequence_id is None else f"step {wanted.sequence_id} of app"
    return StorageError(
        f"There is no {what} {quoted(wanted.app_id)} to {purpose}",
        remedy="check the partition key, and see list_app_ids() and history() for what is stored",
    )
