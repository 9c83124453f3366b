"""What the log holds, as plain values."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from types import MappingProxyType, NoneType
from typing import Any, NamedTuple, cast

from typedburr.codec.chains import Change
from typedburr.errors import InputError
from typedburr.identity import ParentPointer
from typedburr.storage.database import Row
from typedburr.storage.session import AppStatus, RecordStatus
from typedburr.wording import kind_in_words, quoted

LARGEST_NUMBER = 2**63 - 1
START = -1
"""The revision of the record that a first claim stores. ``history`` does not list it."""
BORROWED = -2
"""The revision of a change that takes its value from the parent's chain."""
NO_RECORD = -3
"""The revision of an application that has been claimed, and has nothing stored yet."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_NAME = 1200  # two of them fit an entry of a PostgreSQL index
to_json = json.JSONEncoder(separators=(",", ":")).encode


class Ids(NamedTuple):
    """What names an application in a store."""

    partition_key: str | None
    app_id: str

    def stored(self) -> tuple[str, str]:
        return stored_name(self.partition_key, "partition_key"), stored_name(self.app_id, "app_id")

    def __str__(self) -> str:
        key = self.partition_key
        where = "" if key is None else f" of partition {quoted(str(key))}"
        return f"app {quoted(str(self.app_id))}{where}"


class Tip(NamedTuple):
    """Where an application's history ends."""

    app: int
    """The number of the application's row."""
    stamp: int
    """Random, and replaced by each record that does more than say that a step failed.

    It is negative while the application has nothing but the state that it was built with.
    """
    revision: int
    sequence_id: int


class StoredStanding(NamedTuple):
    """What an application's row says of it, as of its latest record or claim."""

    status: AppStatus = "halted"
    next_action: str | None = None
    incarnation: str = ""
    work: str = ""


class App(NamedTuple):
    """An application's row. Ids and pointers are left as the text that is stored."""

    tip: Tip
    names: tuple[str, str]
    forked_from: str
    spawned_by: str
    writer: int
    """Who made the stamp."""
    saved_at: int
    standing: StoredStanding
    holder: str
    """The claim, or nothing."""
    lease_left: int
    """In microseconds, by the database's clock."""

    @classmethod
    def read(cls, row: Row) -> "App":
        forked_from, spawned_by, writer, saved_at, status, next_action = row[6:12]
        standing = StoredStanding(status, _name(next_action), row[12], row[13])
        origin = (row[4], row[5]), forked_from, spawned_by
        return cls(Tip(*row[:4]), *origin, writer, saved_at, standing, row[14], row[15])

    @property
    def ids(self) -> Ids:
        return Ids(*map(_name, self.names))


@dataclass(frozen=True, slots=True)
class Record:
    """One entry of an application's history."""

    sequence_id: int
    """The step's number; -1 for a state that was saved before the first step."""
    position: str
    """The action."""
    status: RecordStatus
    revised: bool
    """Whether it is no step, but a change made after that step, as by ``update_state``."""
    created_at: str
    """In ISO 8601, in UTC."""
    revision: int
    """Counts the application's records from 0."""


class Details(NamedTuple):
    """What a record's row says, apart from its numbers and its time."""

    position: str
    status: RecordStatus
    revised: bool
    keys: int
    """How many the state has, so that a lost one is noticed."""
    state_position: tuple[str | None, int | None]
    next_action: str | None = None
    version: int = 0
    waits: Mapping[str, Any] = MappingProxyType({})

    def stored(self, sequence_id: int) -> str:
        """As text. The state's position is left out where it is the record's own."""
        is_own = self.state_position == (self.position, sequence_id)
        first: tuple[object, ...] = self.position, self.status, int(self.revised), self.keys
        first += () if is_own else self.state_position
        more = {"next": self.next_action, "version": self.version, "waits": dict(self.waits)}
        more = {name: value for name, value in more.items() if value}
        return to_json([*first, more] if more else first)


class Entry(NamedTuple):
    """A record as it goes into the log."""

    sequence_id: int
    revision: int
    saved_at: int
    """In microseconds since 1970."""
    details: str
    changes: Sequence[Change]


def read_record(row: Row) -> tuple[Record, Details]:
    """``ValueError`` or ``TypeError`` if the row is not as we write them."""
    sequence_id, revision, saved_at, stored = row
    position, status, revised, keys, *tail = json.loads(stored)
    more = tail.pop() if tail and isinstance(tail[-1], dict) else {}
    prior, number = tail or (position, sequence_id)
    progress = more.get("next"), more.get("version", 0), more.get("waits", {})
    kinds: Any = str, str, (str, NoneType), int, dict
    if not (
        is_position(prior, number) and all(map(isinstance, (position, status, *progress), kinds))
    ):
        raise ValueError
    status = cast(RecordStatus, status)  # a direct save may give any
    return (
        Record(sequence_id, position, status, bool(revised), iso_time(saved_at), revision),
        Details(position, status, bool(revised), keys, (prior, number), *progress),
    )


def is_position(prior: object, number: object) -> bool:
    return isinstance(prior, (str, NoneType)) and isinstance(number, (int, NoneType))


def moment(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)


def iso_time(microseconds: int) -> str:
    return moment(microseconds).isoformat(timespec="microseconds")


def checked_number(sequence_id: object) -> int:
    if type(sequence_id) is not int or abs(sequence_id) > LARGEST_NUMBER:
        remedy = "pass the number of a step, as an int"
        raise InputError("sequence_id is not a step's number", key="sequence_id", remedy=remedy)
    return sequence_id


def stored_name(name: object, what: str) -> str:
    """An id or a key as ASCII text that any database holds, with ``None`` apart from any string."""
    if not isinstance(name, str | int | None):
        problem = f"The {what} is {kind_in_words(name)}"
        raise InputError(problem, key=what, remedy="pass a string")
    text = _as_json(name)
    if len(text) > _LONGEST_NAME:
        problem = f"The {what} takes more than {_LONGEST_NAME} characters as JSON"
        raise InputError(problem, key=what, remedy="use a shorter one")
    return text


_as_json = lru_cache(maxsize=1024, typed=True)(to_json)


@lru_cache(maxsize=1024)
def _name(stored: str) -> Any:
    return json.loads(stored)


def read_change(row: Row) -> Change:
    key = _name(row[0])
    if not isinstance(key, str) or key.startswith("__"):
        raise ValueError
    return Change(key, *row[1:])


def pointer_data(pointer: ParentPointer | None) -> list[Any] | None:
    return None if pointer is None else list(astuple(pointer))


def read_pointer(data: Any) -> ParentPointer | None:
    return None if data is None else ParentPointer(*data)
