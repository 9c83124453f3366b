"""The statements that add to the tracker's tables. Each is part of its caller's transaction."""

from collections.abc import Iterable
from functools import lru_cache

from typedburr.storage.database import Connection
from typedburr.storage.log import Log
from typedburr.storage.records import LARGEST_NUMBER, pointer_data, to_json
from typedburr.tracking.schema import Entry, Names, Origin, Totals, checksum, read_address

_ADD_RUN = """INSERT INTO {T_runs}
    (id, project_sum, app_sum, partition_sum, project, partition_key, app_id, started, updated)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"""
_MOVE_RUN = """UPDATE {T_runs} SET updated = ?, status = ?, action = ?, worker = ?, seen = {now},
    entries = ?, steps = ?, failures = ?, seconds = ?, input_tokens = ?, output_tokens = ?,
    cost = ?, visited = ? WHERE number = ? AND id = ? AND entries = ?"""
_PUT_ENTRY = """INSERT INTO {T_entries} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (run, number) DO UPDATE SET revision = excluded.revision, status = excluded.status,
    seconds = excluded.seconds, retries = excluded.retries, note = excluded.note"""
_FIND_PARENT = """SELECT number FROM {T_runs}
    WHERE number <> ? AND started <= ?
    AND (id = ? OR app_sum = ? AND partition_sum = ? AND app_id = ? AND partition_key = ?)
    ORDER BY project = ? DESC, entries > 1 DESC, updated DESC LIMIT 1"""
_FIND_ENTRY = """SELECT number FROM {T_entries} WHERE run = ? AND sequence_id = ? AND number <= ?
    AND (status <> 'event' OR ? = 'fork') ORDER BY number DESC LIMIT 1"""
_CLOCKS_DIFFER = 300
"""Seconds by which a parent on another machine may seem to have started after its child."""

_name = lru_cache(maxsize=1024)(to_json)


def add_run(log: Log, connection: Connection, run_id: str, names: Names, started: float) -> int:
    """Returns its number."""
    sums = map(checksum, (names.project, names.app_id, names.partition_key))
    connection.execute(log.sql(_ADD_RUN), (run_id, *sums, *map(to_json, names), started, started))
    find = log.sql("SELECT number FROM {T_runs} WHERE id = ?")
    return int(connection.execute(find, (run_id,)).fetchone()[0])


def add_links(
    log: Log,
    connection: Connection,
    run: int,
    project: str,
    started: float,
    origins: Iterable[Origin],
) -> None:
    """An origin that was not tracked here has only its pointer."""
    for relation, pointer, place in origins:
        run_id, entry = read_address(pointer.app_id)
        names = map(to_json, (pointer.app_id, pointer.partition_key, project))
        sums = checksum(pointer.app_id), checksum(pointer.partition_key)
        sought = run, started + _CLOCKS_DIFFER, run_id, *sums, *names
        [parent] = connection.execute(log.sql(_FIND_PARENT), sought).fetchone() or [None]
        if parent is not None and entry is None:
            step = parent, pointer.sequence_id, LARGEST_NUMBER, relation
            [entry] = connection.execute(log.sql(_FIND_ENTRY), step).fetchone() or [0]
        link = run, relation, to_json(pointer_data(pointer)), place, parent, entry
        add = "INSERT INTO {T_links} VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        connection.execute(log.sql(add), link)
        if relation == "child" and parent is not None:
            connection.execute(log.sql("UPDATE {T_runs} SET is_child = 1 WHERE number = ?"), (run,))


def add_graph(log: Log, connection: Connection, digest: str, text: str) -> None:
    add = "INSERT INTO {T_graphs} VALUES (?, ?) ON CONFLICT DO NOTHING"
    connection.execute(log.sql(add), (digest, text))


def move_run(
    log: Log,
    connection: Connection,
    run: tuple[int, str, int],
    standing: tuple[float, str, str | None, str],
    totals: Totals,
) -> bool:
    """``run`` is a number, an id and the entries that it must have; if not, nothing is changed.

    ``standing`` is the time, the status, the action and the worker.
    """
    updated, status, action, worker = standing
    figures = *totals[:4], *totals.usage, _name(totals.visited)
    row = updated, status, _name(action), worker, *figures, *run
    return connection.execute(log.sql(_MOVE_RUN), row).rowcount > 0


def put_entry(
    log: Log, connection: Connection, place: tuple[int, int, int], entry: Entry, note: str
) -> None:
    """``place`` is the run, the entry's number, and the revision of the state after it."""
    status, title, sequence_id, prior, *rest = entry
    row = *place, status, _name(title), sequence_id, _name(prior), *rest, note
    connection.execute(log.sql(_PUT_ENTRY), row)
