"""One run's entries as rows, sent to the outbox."""

import secrets
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from typedburr.codec.chains import Link
from typedburr.codec.coding import Coding
from typedburr.masking import Mask
from typedburr.state import State
from typedburr.state.access import position_of, values_of
from typedburr.storage import encoder, records
from typedburr.storage.database import Connection
from typedburr.storage.log import Log, now
from typedburr.storage.log.workers import this_worker
from typedburr.storage.records import Details, Ids, Tip, to_json
from typedburr.storage.session import BEFORE_THE_FIRST, Commit, Progress
from typedburr.storage.store import Snapshot
from typedburr.tracking import rows
from typedburr.tracking.graphs import Described
from typedburr.tracking.outbox import Outbox
from typedburr.tracking.schema import Entry, Names, Note, Origin, Run, Totals
from typedburr.tracking.usage import total_of

AN_ANSWER = "__ANSWER"
"""Among an entry's masked keys, it says that the open requests or their answers were left out."""
_SET_LASTING = "UPDATE {apps} SET incarnation = ?, work = ? WHERE id = ?"

Part = Callable[[Log, Connection], object]


class Standing(NamedTuple):
    status: str
    action: str | None


class Journal:
    """Begins a run, unless ``go_on`` is called. Use it from one thread at a time.

    Each write first checks that the run has the entries that this journal knows of. So of two
    applications that go on from one place, the later finds its journal ``is_broken``.
    """

    def __init__(
        self, outbox: Outbox, names: Names, origins: Sequence[Origin], coding: Coding, mask: Mask
    ) -> None:
        self.run_id = secrets.token_hex(8)
        self.totals = Totals()
        """Without the step that is under way."""
        self.standing = Standing("halted", None)
        self.is_broken = False
        """For good, since each entry builds on those before it."""
        self._outbox, self._names, self._origins = outbox, names, origins
        self._coding, self._mask = coding, mask
        self._run = self._app = 0
        """The numbers of its rows, known once they have been written."""
        self._entries_sent = 0
        self._stored = encoder.NOTHING
        self._values: Mapping[str, Any] | None = None
        """Those of the last record, before masking."""
        self._revision, self._number = -1, BEFORE_THE_FIRST
        self._lasting = "", ""
        self._masked: list[str] = []

    def go_on(self, run: Run, latest: Snapshot) -> None:
        self.run_id, self.totals, self._entries_sent = run.id, run.totals, run.totals.entries
        self.standing = Standing(run.status, run.action)
        self._run, self._app, self._stored = run.number, latest.head.tip.app, latest.head.stored
        self._revision, self._number = latest.record.revision, latest.record.sequence_id
        self._mask.trust(values_of(latest.state))

    def add(
        self,
        entry: Entry,
        note: Note,
        standing: Standing,
        commit: Commit | None = None,
        graph: Described | None = None,
    ) -> None:
        """A step that is ``running`` is replaced by the next entry that is added."""
        if self._outbox.is_full:
            self.is_broken = True
        if self.is_broken:
            return
        self.is_broken = True  # for good, if what follows is interrupted
        parts: list[Part] = []
        size = 0 if commit is None else self._encode(commit, parts)
        text = to_json(note | {"masked": self._masked} if self._masked else note)
        place = self.totals.entries, self._revision
        parts.append(lambda log, c: rows.put_entry(log, c, (self._run, *place), entry, text))
        if graph is not None:
            parts.append(lambda log, c: rows.add_graph(log, c, *graph))
        totals = self.totals.plus(entry, total_of(note))
        if entry.status != "running":
            self.totals = totals
        self.is_broken = False
        self._send(standing, totals, parts, size + len(text))

    def stand(self, standing: Standing) -> None:
        if not (self.is_broken or self._outbox.is_full):
            self._send(standing, self.totals, [], 0)

    def _send(self, standing: Standing, totals: Totals, parts: list[Part], size: int) -> None:
        log, expected, moved = self._outbox.log, self._entries_sent, time.time()

        def write(connection: Connection) -> None:
            if not expected:
                self._add_run(log, connection, moved)
            run, news = (self._run, self.run_id, expected), (moved, *standing, this_worker())
            if not rows.move_run(log, connection, run, news, totals):
                self.is_broken = True
                return
            for part in parts:
                part(log, connection)

        self.standing, self._entries_sent = standing, totals.entries
        try:
            self._outbox.send(write, size)
        except BaseException:  # Ctrl-C, before the commit or after it
            self.is_broken = True
            raise

    def _add_run(self, log: Log, connection: Connection, started: float) -> None:
        self._run = rows.add_run(log, connection, self.run_id, self._names, started)
        rows.add_links(log, connection, self._run, self._names.project, started, self._origins)
        forks = [origin.pointer for origin in self._origins if origin.relation == "fork"]
        self._app = log.add_app(connection, Ids(None, self.run_id), *forks[:1]).tip.app
        # The run's row stands guard and says where it is, so the log's is not moved again.
        log.set_tip(connection, Tip(self._app, 0, 0, BEFORE_THE_FIRST))

    def _encode(self, commit: Commit, parts: list[Part]) -> int:
        """Add the parts that write a record of the log. Returns their size."""
        values, progress = values_of(commit.state), commit.progress
        written: Collection[str] | None = None
        appended: Collection[str] = ()
        if values_of(commit.previous) is self._values:
            written, appended = encoder.touched(commit.state, commit.previous)
        twins = self._mask.state(values, appended)
        if twins or self._masked:
            appended = [key for key in appended if key not in twins and key not in self._masked]
        self._values, self._masked = values, [*twins]
        revision = self._revision = self._revision + 1
        self._stored, changes = encoder.encode(
            self._stored,
            {**values, **twins} if twins else values,
            self._coding,
            revision,
            written=written,
            appended=appended,
        )
        revised = commit.is_update or commit.sequence_id < self._number
        number = self._number = max(commit.sequence_id, self._number)
        place = commit.position, commit.status, revised, len(values), position_of(commit.state)
        details = Details(*place, progress.next_action, progress.version, self._waits(progress))
        record = records.Entry(number, revision, now(), details.stored(number), changes)
        parts.append(lambda log, connection: log.append(connection, self._app, record))
        ids, links = Ids(None, self.run_id), self._stored.links
        data_only = {c.key: links[c.key] for c in changes if _is_data(links.get(c.key))}
        parts.append(lambda *_: self._outbox.store.remember(ids, changes, data_only))
        if (lasting := (progress.incarnation, progress.work)) != self._lasting:
            self._lasting = lasting
            parts.append(lambda log, c: c.execute(log.sql(_SET_LASTING), (*lasting, self._app)))
        return sum(len(change.data) for change in changes)

    def _waits(self, progress: Progress) -> Mapping[str, Any]:
        if progress.waits and self._has_a_credential(progress.waits):
            self._masked.append(AN_ANSWER)
            return {}
        return progress.waits

    def _has_a_credential(self, waits: Mapping[str, Any]) -> bool:
        """The States in them are decoded, since a pair or an alias is not told by its JSON."""
        entries, options = waits.get("requests", ()), self._coding.serde_kwargs
        stored = [each[part] for each in entries for part in ("state", "answer") if part in each]
        try:
            held = [waits, *(values_of(State.deserialize(each, **options)) for each in stored)]
        except Exception:  # also from a codec of the user's
            return True
        return self._mask.named({"": held})[""] is not held


def _is_data(link: Link | None) -> bool:
    """Whether to keep its value in memory would keep none of the user's live objects."""
    return link is not None and not (link.contents.references or link.contents.unstored)
