"""Reads the histories in Burr's tables and in its tracker's folder, one at a time."""

import json
import os
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from typedburr.codec.burr import imported
from typedburr.errors import SerializationError, StateTypeError, StorageError
from typedburr.identity import ParentPointer
from typedburr.state import State
from typedburr.storage.database import Database, Row, identifier
from typedburr.storage.database.postgres import PostgresDatabase
from typedburr.storage.importing import History, Step
from typedburr.storage.records import LARGEST_NUMBER, Ids
from typedburr.wording import quoted

Found = tuple[str, Callable[[], History | None]]
"""An application as a message names it, and how to read it. ``None`` is one without a step."""

_COLUMNS = {"partition_key", "app_id", "sequence_id", "position", "status", "state", "created_at"}
_APPS_AT_ONCE, _STEPS_AT_ONCE = 500, 20
_LOG = "log.jsonl"


class BurrTable:
    """Each query is a short transaction of its own, as Burr may still be writing."""

    def __init__(self, database: Database, name: str, *, keeps_empty_partition: bool) -> None:
        """Burr's SQLite persisters store the partition ``None`` as ``""``. The others refuse it."""
        self._database, self._table = database, identifier(name)
        self._empty_partition = "" if keeps_empty_partition else None
        self._seconds = "CAST(strftime('%s', created_at) AS INTEGER)"
        columns = "SELECT name FROM pragma_table_info(?)"
        if isinstance(database, PostgresDatabase):
            # Burr puts the name into its statements unquoted, so it may have a schema or capitals.
            [(self._table,)] = self._select("SELECT to_regclass(?)::text", name)
            self._empty_partition = ""
            self._seconds = "extract(epoch FROM created_at::timestamptz)"
            columns = "SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass(?)"
        if not {column for (column,) in self._select(columns, name)} >= _COLUMNS:
            raise StorageError(
                f"{database.name} has no table {quoted(name)} that Burr wrote",
                remedy="name the table with --source-table",
            )

    def __iter__(self) -> Iterator[Found]:
        for key in self._partitions():
            after = None
            while apps := self._apps(key, after):
                for app_id, last in apps:
                    ids = Ids(self._empty_partition if key == "" else key, app_id)
                    yield str(ids), partial(self._history, ids, key, last)
                after = apps[-1][0]

    def _partitions(self) -> Iterator[str | None]:
        yield None
        [(key,)] = self._select(first := f"SELECT min(partition_key) FROM {self._table}")
        while key is not None:
            yield key
            [(key,)] = self._select(f"{first} WHERE partition_key > ?", key)

    def _apps(self, key: str | None, after: str | None) -> list[Row]:
        test, values = _in_partition(key)
        return self._select(
            f"SELECT app_id, max(sequence_id) FROM {self._table} WHERE {test} "
            f"AND app_id {'>=' if after is None else '>'} ? "
            f"GROUP BY app_id ORDER BY app_id LIMIT {_APPS_AT_ONCE}",
            *values,
            after or "",
        )

    def _history(self, ids: Ids, key: str | None, last: object) -> History:
        return History(ids, _number(last), partial(self._steps, key, ids.app_id))

    def _steps(self, key: str | None, app_id: str, after: int | None) -> Iterator[Step]:
        for _, rows in groupby(self._rows(key, app_id, after), itemgetter(0)):
            # Two rows have one number if an id was used again. The later one counts.
            for number, position, status, seconds, text in sorted(rows, key=lambda r: r[3] or 0):
                saved_at = int((seconds or 1) * 1_000_000)
                yield _step(number, position, status == "failed", saved_at, partial(_parsed, text))

    def _rows(self, key: str | None, app_id: str, after: int | None) -> Iterator[Row]:
        test, values = _in_partition(key)
        select = (
            f"SELECT sequence_id, position, status, {self._seconds}, CAST(state AS TEXT) "
            f"FROM {self._table} WHERE {test} AND app_id = ? AND sequence_id > ? "
            f"AND (sequence_id, position) > (?, ?) "
            f"ORDER BY sequence_id, position LIMIT {_STEPS_AT_ONCE}"
        )
        floor = -(2**31) if after is None else after
        place: Row = floor, ""
        while True:
            page = self._select(select, *values, app_id, max(floor, place[0] - 1), *place)
            yield from page
            if len(page) < _STEPS_AT_ONCE:
                return
            place = _number(page[-1][0]), page[-1][1]

    def _select(self, query: str, *parameters: object) -> list[Row]:
        statement = self._database.statement(query)
        return self._database.transact(
            lambda connection: connection.execute(statement, parameters).fetchall(), write=False
        )


def _in_partition(key: str | None) -> tuple[str, list[str]]:
    return ("partition_key IS NULL", []) if key is None else ("partition_key = ?", [key])


def in_folder(folder: Path) -> Iterator[Found]:
    """The applications of a tracker's storage folder, of one of its projects, or just one."""
    if (folder / _LOG).is_file():
        yield f"app {quoted(folder.name)} in {folder.parent}", partial(_logged, folder)
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from in_folder(Path(entry))


def _logged(folder: Path) -> History | None:
    places: list[tuple[int, int]] = []
    """The number of each step, and where its line starts."""
    with (folder / _LOG).open("rb") as log:
        start = 0
        for line in log:
            if (entry := _entry(line)) is not None and entry.get("type") == "end_entry":
                number = _number(entry.get("sequence_id"))
                while places and places[-1][0] >= number:  # Burr too resumes an id's last run
                    places.pop()
                places.append((number, start))
            start += len(line)
    if not places:
        return None
    file = folder / "metadata.json"
    about = _parsed(file.read_bytes()) if file.exists() else {}
    parents = (_pointer(about.get(name)) for name in ("parent_pointer", "spawning_parent_pointer"))
    ids = Ids(about.get("partition_key"), folder.name)
    return History(ids, places[-1][0], partial(_logged_steps, folder / _LOG, places), *parents)


def _entry(line: bytes) -> dict[str, Any] | None:
    """``None`` for an empty line, and for a last one that a crash has cut short."""
    try:
        return _parsed(line) if line.strip() else None
    except SerializationError:
        if line.endswith(b"\n"):
            raise
        return None


def _logged_steps(file: Path, places: list[tuple[int, int]], after: int | None) -> Iterator[Step]:
    with file.open("rb") as log:
        for number, start in places:
            if after is None or number > after:
                log.seek(start)
                entry = _parsed(log.readline())
                failed, state = entry.get("exception") is not None, partial(entry.get, "state")
                yield _step(number, entry.get("action"), failed, _moment(entry), state)


def _moment(entry: dict[str, Any]) -> int:
    """Burr logs the local time."""
    try:
        return round(datetime.fromisoformat(entry["end_time"]).timestamp() * 1_000_000)
    except (KeyError, TypeError, ValueError):
        raise SerializationError("A step has no time") from None


def _pointer(data: object) -> ParentPointer | None:
    if not isinstance(data, dict):
        return None
    return ParentPointer(
        str(data.get("app_id")), data.get("partition_key"), data.get("sequence_id")
    )


def _step(
    number: object, action: object, failed: bool, saved_at: int, data: Callable[[], object]
) -> Step:
    if not isinstance(action, str):
        raise SerializationError("A step has no action")
    step = _number(number)

    def state() -> State[Any]:
        if not isinstance(row := data(), dict):
            raise SerializationError("The state is not a JSON object")
        position = {"__PRIOR_STEP": action, "__SEQUENCE_ID": step}
        if failed:  # its state is that of the step before
            prior = row.get("__PRIOR_STEP")
            known = isinstance(prior, str) and step > 0
            position = {"__PRIOR_STEP": prior, "__SEQUENCE_ID": step - 1} if known else {}
        try:
            return State(imported(row) | position)
        except StateTypeError:
            raise SerializationError("The state is nested too deeply") from None

    return Step(step, action, "failed" if failed else "completed", saved_at, state)


def _number(number: object) -> int:
    if type(number) is not int or not -1 <= number < LARGEST_NUMBER:
        raise SerializationError("A sequence_id is not a step's number")
    return number


def _parsed(text: str | bytes) -> dict[str, Any]:
    try:
        data = json.loads(text)
    except (ValueError, TypeError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise SerializationError("A record is not a JSON object")
    return data
