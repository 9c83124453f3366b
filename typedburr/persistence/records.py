"""What the store holds, as plain values."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from types import NoneType
from typing import Any, Literal, NamedTuple, cast

from typedburr.errors import InputError
from typedburr.state.core import Position

Status = Literal["completed", "failed"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_NAME = 1200  # two of them fit an entry of a PostgreSQL index
to_json = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Record:
    """One entry of an application's history."""

    sequence_id: int
    """The step's number; -1 for a state that was saved before the first step."""
    position: str
    """The action."""
    status: Status
    revised: bool
    """Whether it is no step, but a change made after that step, as by ``update_state``."""
    created_at: str
    """In ISO 8601, in UTC."""
    revision: int
    """Counts the application's records from 0."""


class Details(NamedTuple):
    """The rest of a record's row."""

    position: str
    status: Status
    revised: bool
    keys: int
    """How many the state has, so that a lost one is noticed."""
    state_position: Position


@lru_cache(maxsize=1024, typed=True)
def stored_details(
    position: str, status: Status, revised: bool, keys: int, *state_position: str | int | None
) -> str:
    """``Details`` as text. The state's position is left out where it is the record's own."""
    return to_json([position, status, int(revised), keys, *state_position])


def is_position(prior: object, number: object) -> bool:
    return isinstance(prior, (str, NoneType)) and isinstance(number, (int, NoneType))


def read_record(row: Any) -> tuple[Record, Details]:
    sequence_id, revision, saved_at, stored = row
    position, status, revised, keys, *tail = json.loads(stored)
    prior, number = tail or (position, sequence_id)
    if not (is_position(prior, number) and isinstance(position, str) and isinstance(status, str)):
        raise ValueError
    status = cast(Status, status)  # a direct save may give any
    created_at = (_EPOCH + timedelta(microseconds=saved_at)).isoformat(timespec="microseconds")
    return (
        Record(sequence_id, position, status, bool(revised), created_at, revision),
        Details(position, status, bool(revised), keys, (prior, number)),
    )


def stored_name(name: object, what: str) -> str:
    """An id or a key as ASCII text that any database holds, with ``None`` apart from any string."""
    if not isinstance(name, str | int | None):
        problem = f"The {what} is a {type(name).__name__}"
        raise InputError(problem, key=what, remedy="pass a string")
    text = to_json(name)
    if len(text) > _LONGEST_NAME:
        problem = f"The {what} takes more than {_LONGEST_NAME} characters as JSON"
        raise InputError(problem, key=what, remedy="use a shorter one")
    return text
