"""Finds the parents of the children that version 1 stored, which did not record them.

A child's id began with a digest of its parent's ids, the parallel action and the last step that the
parent had completed. Each record of each application says what those would have been.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import blake2b

from typedburr.storage.database import Connection, Row
from typedburr.storage.records import read_record

_CHILD_ID = re.compile(r'"([0-9a-f]{24})-')
_APPS = "SELECT id, partition_key, app_id FROM {apps} WHERE id > ? ORDER BY id LIMIT 1000"
_RECORDS = "SELECT sequence_id, revision, saved_at, details FROM {records} WHERE app = ?"
_ADOPT = "UPDATE {apps} SET spawned_by = ?, is_child = 1 WHERE id = ?"


def link_children(connection: Connection, sql: Callable[[str], str]) -> None:
    children: dict[str, list[int]] = defaultdict(list)
    for number, _, app_id in _apps(connection, sql):
        if found := _CHILD_ID.match(app_id):
            children[found[1]].append(number)
    for number, *names in _apps(connection, sql) if children else ():
        rows = connection.execute(sql(_RECORDS), (number,)).fetchall()
        with suppress(ValueError, TypeError):  # a damaged history is refused when it is loaded
            for digest in _digests([json.loads(name) for name in names], rows):
                for child in children.pop(digest, ()):
                    connection.execute(sql(_ADOPT), (",".join(names), child))


def _apps(connection: Connection, sql: Callable[[str], str]) -> Iterator[Row]:
    last = 0
    while page := connection.execute(sql(_APPS), (last,)).fetchall():
        yield from page
        last = page[-1][0]


def _digests(ids: list[object], rows: list[Row]) -> Iterator[str]:
    completed: int | None = None
    for record, details in map(read_record, sorted(map(tuple, rows))):
        # The second is for the first record of a fork or of a pruned history.
        for before in {completed, record.sequence_id - 1, details.state_position[1]}:
            parts = json.dumps([*ids, record.position, before])
            yield blake2b(parts.encode(), digest_size=12).hexdigest()
        completed = details.state_position[1]
