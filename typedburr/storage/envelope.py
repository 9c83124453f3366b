"""What ``save`` and ``load`` have no argument for, as JSON inside the State that they pass.

So it gets through any wrapper and onto any thread, and ``State.serialize`` keeps it for a persister
of the user's own.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from typedburr.errors import StorageError
from typedburr.identity import ParentPointer
from typedburr.state import State
from typedburr.state.access import as_stored, progress_of
from typedburr.storage.records import pointer_data, read_pointer
from typedburr.storage.session import Progress

_KINDS: dict[str, Any] = {
    "status": str,
    "next_action": str,
    "version": int,
    "incarnation": str,
    "waits": Mapping,
    "work": str,
}
"""Of the fields of ``Progress``."""


class Source(NamedTuple):
    """The record of a built-in store that a State was loaded from."""

    store_id: str
    partition_key: str | None
    app_id: str
    stamp: int


class Sender(NamedTuple):
    """What a built-in store has to know of an ``Application`` object, to tell if it is stale."""

    writer: int
    """A random number that tells it from all others."""
    source: Source | None = None
    stored_up_to: int | None = None
    """The step that a stored history has to end with; ``None`` if there may be none."""
    last_completed: int | None = None
    has_saved: bool = False
    spawned_by: ParentPointer | None = None
    asked: str = ""
    """``Progress.asked`` as of that step. An answer has no number of its own to be missed by."""


class Delivery(NamedTuple):
    """The circumstances of one call of ``save`` by an application."""

    sender: Sender
    is_update: bool
    is_pristine: bool
    """Whether the State is still the one that the application was built with."""
    written: Sequence[str] | None
    """The keys that were written since its last save, if that is known."""
    holder: str
    """Its claim, or nothing."""


@dataclass(frozen=True, slots=True)
class Envelope:
    progress: Progress = field(default_factory=Progress)
    forked_from: ParentPointer | None = None
    source: Source | None = None
    """Put there by a built-in ``load``."""
    delivery: Delivery | None = None
    """Put there for ``save``."""
    edited: frozenset[str] = frozenset()
    """The keys that have been changed since the envelope was put around the State."""

    def around(self, state: State[Any], deleted: Iterable[str]) -> State[Any]:
        data: dict[str, Any] = {name: getattr(self.progress, name) for name in _KINDS}
        data["waits"] = dict(data["waits"])
        data["forked_from"] = pointer_data(self.forked_from)
        data["source"] = _source_data(self.source)
        if self.delivery is not None:
            (writer, source, *middle, spawned_by, asked), *rest = self.delivery
            sender = [f"{writer:x}", _source_data(source), *middle, pointer_data(spawned_by), asked]
            data["delivery"] = [sender, *rest]
        return as_stored(state, deleted, {name: value for name, value in data.items() if value})

    @classmethod
    def of(cls, state: State[Any]) -> "Envelope | None":
        if not (data := progress_of(state)):
            return None
        try:
            return cls._read(data)
        except (ValueError, TypeError):
            remedy = "store what State.serialize() gives, unchanged"
            raise StorageError('The state\'s "__PROGRESS" is malformed', remedy=remedy) from None

    @classmethod
    def _read(cls, data: Mapping[str, Any]) -> "Envelope":
        fields = {name: data[name] for name in _KINDS if name in data}
        if not all(isinstance(value, _KINDS[name]) for name, value in fields.items()):
            raise TypeError
        progress, delivery = Progress(**fields), None
        if "delivery" in data:
            (writer, source, up_to, completed, has_saved, parent, asked), *rest = data["delivery"]
            place = _read_source(source), up_to, completed, has_saved, read_pointer(parent), asked
            delivery = Delivery(Sender(int(writer, 16), *place), *rest)
        source = _read_source(data.get("source"))
        return cls(
            progress,
            read_pointer(data.get("forked_from")),
            source,
            delivery,
            frozenset(data.get("edited", ())),
        )


def _source_data(source: Source | None) -> list[Any] | None:
    """Large numbers go as text, which every JSON reader keeps exactly."""
    return source and [*source[:3], f"{source.stamp:x}"]


def _read_source(data: Any) -> Source | None:
    if data is None:
        return None
    store_id, partition_key, app_id, stamp = data
    return Source(store_id, partition_key, app_id, int(stamp, 16))
