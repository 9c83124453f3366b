"""The lines of a spool. Their fields are parted by tabs, of which JSON text holds none.

Each starts with its kind, the id of its journal, a revision of the run and a time in microseconds.
"""

import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from functools import lru_cache
from json import loads
from typing import Any

from typedburr.identity import ParentPointer
from typedburr.persistence.records import stored_name, to_json
from typedburr.persistence.writer import Entry
from typedburr.tracking.notes import Noted


def introduction(
    journal: bytes,
    revision: int,
    names: tuple[str, str | None, str],
    parents: Mapping[str, ParentPointer],
    graph: tuple[str, str] | None,
) -> bytes:
    """Says whose run it is. ``graph`` is a digest and its JSON."""
    pointers = {relation: astuple(parent) for relation, parent in parents.items()}
    about = to_json([names, pointers, graph]).encode()
    return b"run\t%b\t%d\t%d\t%b\n" % (journal, revision, time.time_ns() // 1000, about)


def beginning(journal: bytes, revision: int, note: str) -> bytes:
    """A step is under way."""
    return b"begin\t%b\t%d\t%d\t%b\n" % (journal, revision, time.time_ns() // 1000, note.encode())


def record(journal: bytes, entry: Entry, noted: Noted) -> bytes:
    head, now = entry.head, time.time_ns() // 1000
    note, status, seconds = noted
    rest = f"{note}\t{status}\t{seconds}\t{head.sequence_id}\t{entry.details}".encode()
    parts = [b"record\t%b\t%d\t%d\t%b" % (journal, head.revision, now, rest)]
    for key, _, operation, place, checksum, data in entry.changes:
        parts.append(b"%b\t%d\t%d\t%b" % (_label(key, operation), place, checksum, data))
    return b"\t".join(parts) + b"\n"


@lru_cache(maxsize=1024)
def _label(key: str, operation: str) -> bytes:
    return f"{stored_name(key, 'key')}\t{operation}".encode()


@dataclass
class Batch:
    """Consecutive lines of one journal, as the rows that they become, less the run."""

    revision: int = -1
    """That of its first line."""
    started: int = 0
    updated: int = 0
    introductions: list[Any] = field(default_factory=list)
    records: list[tuple[int, int, int, str]] = field(default_factory=list)
    changes: list[tuple[str, int, str, int, int, bytes]] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)
    status: str | None = None
    steps: int = 0
    seconds: float = 0
    under_way: bytes | None = None

    def add(self, kind: bytes, revision: int, moment: int, rest: bytes) -> None:
        if self.revision < 0:
            self.revision, self.started = revision, moment
        if revision != self.revision + len(self.records):
            return  # it builds on a line that is damaged
        self.updated = moment
        if kind == b"begin":
            self.under_way = rest
        elif kind == b"record":
            self._add_record(revision, moment, rest.split(b"\t"))
        else:
            self.introductions.append(loads(rest))

    def _add_record(self, revision: int, moment: int, fields: list[bytes]) -> None:
        note, status, duration, number, details = fields[:5]
        changes = []
        for at in range(5, len(fields), 5):
            key, operation, place, checksum, data = fields[at : at + 5]
            changes.append(
                (key.decode(), revision, operation.decode(), int(place), int(checksum), data)
            )
        row, text = (int(number), revision, moment, details.decode()), note.decode()
        if status:
            self.status, self.seconds = status.decode(), self.seconds + float(duration)
            self.steps += 1
        self.records.append(row)
        self.notes.append((revision, text))
        self.changes += changes
        self.under_way = None


def batches(lines: bytes) -> dict[bytes, Batch]:
    """By journal. A line that a loss of power has garbled must not hold up other runs."""
    found: dict[bytes, Batch] = defaultdict(Batch)
    rest = iter(lines.split(b"\n")[:-1])
    while True:
        with suppress(ValueError):
            for line in rest:
                kind, journal, revision, moment, fields = line.split(b"\t", 4)
                number, microseconds = int(revision), int(moment)
                found[journal].add(kind, number, microseconds, fields)
            return found
