"""Reads the log's rows back as States."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from json import loads
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from typedburr.codec import chains
from typedburr.codec.chains import DELETE, SET, Change, Link
from typedburr.codec.coding import EXACT, Coding
from typedburr.identity import ParentPointer
from typedburr.state import State
from typedburr.state.access import loaded_state
from typedburr.storage import cache
from typedburr.storage.cache import Cache, Cached
from typedburr.storage.database import Connection
from typedburr.storage.encoder import FORGOTTEN, Stored
from typedburr.storage.envelope import Envelope, Source
from typedburr.storage.log import Chain, Log
from typedburr.storage.records import (
    LARGEST_NUMBER,
    START,
    App,
    Details,
    Ids,
    Record,
    Tip,
    checked_number,
    read_pointer,
    read_record,
)
from typedburr.storage.session import Checkpoint, Progress

if TYPE_CHECKING:
    from typedburr.storage.threads import Threads

DEFAULT_LEASE = 30.0
_SCALARS = (int, float, bool, type(None))
_NOT_THE_LATEST = 0
"""In the place of a stamp, which it will not match."""


class Head(NamedTuple):
    """A record as a writer needs it, in order to add the next."""

    tip: Tip
    stored: Stored
    progress: Progress


@dataclass(frozen=True)
class Snapshot:
    """A record with its state."""

    ids: Ids
    record: Record
    state: State[Any]
    forked_from: ParentPointer | None
    head: Head
    source: Source
    writer: int
    """Who last changed the application."""

    @property
    def progress(self) -> Progress:
        return self.head.progress

    def checkpoint(self) -> Checkpoint:
        record, head = self.record, self.head
        place = record.sequence_id, record.position, record.status
        return Checkpoint(*place, self.state, head.stored.deleted, head.progress, self.forked_from)

    def persisted(self) -> Any:
        """The ``PersistedStateData`` for a ``load`` to return, from which a resume is exact."""
        envelope = Envelope(self.progress, self.forked_from, source=self.source)
        return {
            "partition_key": self.ids.partition_key,
            "app_id": self.ids.app_id,
            "sequence_id": self.record.sequence_id,
            "position": self.record.position,
            "state": envelope.around(self.state, self.head.stored.deleted),
            "created_at": self.record.created_at,
            "status": self.record.status,
        }


class _Unread(NamedTuple):
    """A key's rows, or those that follow the cached ``base``."""

    last: Change
    chain: Chain
    base: Link | None


class Store:
    """A log with the means to encode and decode its values. Threads may share one."""

    def __init__(
        self,
        log: Log,
        coding: Coding = EXACT,
        lease: float = DEFAULT_LEASE,
        shares_values: bool = False,
    ) -> None:
        """With ``shares_values``, what it has decoded also serves later stores of the process."""
        self.log = log
        self.coding = coding
        self.lease = lease
        """For how many seconds a claim outlasts the last sign of life of its worker."""
        self.shares_values = shares_values
        self._cache = cache.shared_cache() if shares_values else Cache()
        self._reader = object()

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.log, self.coding, self.lease, self.shares_values)

    @cached_property
    def threads(self) -> "Threads":
        """Where async calls wait for the database."""
        from typedburr.storage.threads import Threads  # which loads asyncio

        return Threads(self.log.database.width)

    def load(
        self,
        ids: Ids,
        sequence_id: int | None = None,
        *,
        revision: int = LARGEST_NUMBER,
        coding: Coding | None = None,
        for_a_diff: bool = False,
    ) -> Snapshot | None:
        """The last record with this number, or of all.

        Values that are loaded ``for_a_diff`` may be objects that an application is using.
        """
        log, coding = self.log, coding or self.coding
        coding = replace(coding, defer=True) if for_a_diff else coding  # its classes may be gone
        if sequence_id is not None:
            checked_number(sequence_id)

        def read(connection: Connection) -> tuple[App, Any, list[_Unread]] | None:
            if (found := log.record_with_ends(connection, ids, sequence_id, revision)) is None:
                return None
            app, row, ends = found
            return app, row, [self._rows(connection, app, end, for_a_diff) for end in ends]

        with log.reading(ids.app_id):
            if (found := log.read(read)) is None:
                return None
            app, row, unread = found
            return self._snapshot(app, *read_record(row), unread, coding)

    def lendable(self, ids: Ids, values: Mapping[str, Any]) -> dict[str, tuple[Change, Link]]:
        """For keys of a child's ``values``, the parent's like value, with its last change.

        That is the same object, or else what the parent has under the same key.
        """
        log = self.log
        keys_by_id = {id(value): key for key, value in values.items()}

        def read(connection: Connection) -> dict[str, _Unread]:
            found: dict[str, _Unread] = {}
            if (app := log.app(connection, ids)) is None:
                return found
            for end in log.ends(connection, app.tip.app, app.tip.revision):
                cached = self._cache.get((log.id, ids, end.key))
                key = keys_by_id.get(id(cached.link.value)) if cached else None
                if key is None and end.key in values and end.key not in found:
                    key = end.key
                if key is not None and end.operation != DELETE:
                    found[key] = self._rows(connection, app, end, for_a_diff=True)
            return found

        with log.reading(ids.app_id):
            found = log.read(read) or {}
            return {k: (each.last, self._link(ids, each, self.coding)) for k, each in found.items()}

    def remember(self, ids: Ids, changes: Iterable[Change], links: Mapping[str, Link]) -> None:
        """Note what has just been saved."""
        for change in changes:
            link = links.get(change.key)
            if link is not None and change.revision >= START:
                self._keep(ids, change, link)

    def forget(self) -> None:
        """Drop the values that are kept in memory."""
        self._cache.clear()

    def close(self) -> None:
        self._reader = object()
        if not self.shares_values:
            self.forget()
        self.log.close()

    def _rows(self, connection: Connection, app: App, last: Change, for_a_diff: bool) -> _Unread:
        read = partial(self.log.chain, connection, app, last)
        cached = self._cache.get((self.log.id, app.ids, last.key))
        if cached is None or last.operation == DELETE or cached.revision > last.revision:
            return _Unread(last, read(), None)
        base, is_ours = cached.link, cached.reader is self._reader
        is_current = (cached.revision, base.checksum) == (last.revision, last.checksum)
        if is_current and is_ours and for_a_diff:
            return _Unread(last, [], base)
        if not chains.is_reusable(base):
            return _Unread(last, read(), None)
        # Another reader spares us the decoding alone, so that damaged rows are still noticed.
        if not (is_ours or self.log.is_intact(connection, app, last)):
            return _Unread(last, read(), None)
        if is_current:
            return _Unread(last, [], base)
        if cached.revision < last.revision:
            later = read(after=cached.revision)
            if later[0][0] == SET:
                return _Unread(last, later, None)
            if crc32(b"".join(data for _, data in later), base.checksum) == last.checksum:
                return _Unread(last, later, base)
        return _Unread(last, read(), None)  # the rows that we knew have been replaced

    def _link(self, ids: Ids, unread: _Unread, coding: Coding) -> Link:
        last, chain, base = unread
        link = chains.end_of(chain, last, coding, base)
        if not coding.lenient:
            self._keep(ids, last, link)
        return link

    def _keep(self, ids: Ids, last: Change, link: Link) -> None:
        if type(link.value) not in _SCALARS:
            self._cache.put((self.log.id, ids, last.key), Cached(link, last.revision, self._reader))

    def _snapshot(
        self, app: App, record: Record, details: Details, unread: list[_Unread], coding: Coding
    ) -> Snapshot:
        ids, links, deleted = app.ids, {}, set()
        for each in sorted(unread, key=lambda each: each.last.place):
            if each.last.operation != DELETE:
                links[each.last.key] = self._link(ids, each, coding)
            elif each.last.data != FORGOTTEN:
                deleted.add(each.last.key)
        if len(links) != details.keys:
            raise ValueError
        values = {key: link.value for key, link in links.items()}
        state = loaded_state(values, details.state_position)
        is_latest = record.revision >= app.tip.revision
        stamp = app.tip.stamp if is_latest else _NOT_THE_LATEST
        progress = Progress(
            status=app.standing.status if is_latest else "halted",
            next_action=details.next_action,
            version=details.version,
            incarnation=app.standing.incarnation,
            waits=details.waits,
            work=app.standing.work,
        )
        tip = Tip(app.tip.app, stamp, record.revision, record.sequence_id)
        head = Head(tip, Stored(links, frozenset(deleted)), progress)
        source = Source(self.log.id, *ids, stamp)
        forked_from = read_pointer(loads(app.forked_from))
        return Snapshot(ids, record, state, forked_from, head, source, app.writer)
