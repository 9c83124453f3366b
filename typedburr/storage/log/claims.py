"""The claims of this process. One thread renews them, and gives up those that were left behind."""

import os
import threading
import time
import weakref
from collections.abc import Callable
from itertools import count

from typedburr.errors import StorageError
from typedburr.storage.database import Connection, Interruption
from typedburr.storage.log import sql
from typedburr.storage.log.core import Log
from typedburr.storage.log.workers import liveness, this_worker
from typedburr.storage.records import NO_RECORD, App, Ids
from typedburr.storage.session import AppStatus
from typedburr.storage.shutdown import unless_shutting_down

_TICK = 0.05
_IDLE_TICKS = 20
"""The thread ends after this many with no claim."""
_MOST_FAILURES = 100
"""How often it tries to give up a claim in a database that cannot be written to."""


class Claim:
    """One worker's sole right to run an application's steps, for as long as ``owner`` lives."""

    def __init__(self, log: Log, ids: Ids, lease: float, owner: object) -> None:
        self.holder = f"{this_worker()}#{next(_numbers)}"
        """Names this claim in the application's row."""
        self.lease = int(lease * 1_000_000)
        """In microseconds."""
        self.due = time.monotonic() + lease / 3
        """When the thread next has to see to it."""
        self.log, self._names = log, ids.stored()
        self._owner = weakref.ref(owner)
        self._status_left: AppStatus | None = None
        self._failures = 0
        _renewer.keep(self)

    @property
    def is_live(self) -> bool:
        return self._status_left is None and self._owner() is not None

    @property
    def is_orphaned(self) -> bool:
        """Whether its owner has gone without a word."""
        return self._status_left is None and self._owner() is None

    def abandon(self, status: AppStatus) -> None:
        """Have the thread give it up, as soon as the database lets it."""
        self._status_left, self.due = status, 0.0

    def release(self, status: AppStatus) -> None:
        """Give it up now. If that fails, the thread goes on trying."""
        self.abandon(status)
        self._release(self.log, status)

    def forget(self) -> None:
        """For a claim that is not in the database, or no longer."""
        _renewer.claims.pop(self.holder, None)

    def attend(self, log: Log) -> None:
        """Renew it, or give it up."""
        was_live = self.is_live
        try:
            if was_live:
                renewal = self.lease, *self._names, self.holder
                log.transact(
                    lambda c: c.execute(log.sql(sql.RENEW), renewal), write=True, durable=False
                )
            else:
                self.abandon(status := self._status_left or "halted")
                self._release(log, status)
        except Interruption:
            pass  # however long that lasts: this process's neighbours would wait for ever
        except StorageError:
            self._failures += not was_live
            if self._failures > _MOST_FAILURES:
                self.forget()
        if self.is_live == was_live:
            self.due = time.monotonic() + self.lease / 3_000_000

    def _release(self, log: Log, status: AppStatus) -> None:
        def release(connection: Connection) -> None:
            mine = *self._names, self.holder
            connection.execute(log.sql(sql.DELETE_EMPTY_APP), (*mine, NO_RECORD))
            connection.execute(log.sql(sql.RELEASE), (status, *mine))

        log.transact(release, write=True, durable=False)
        self.forget()


def is_claimed(app: App) -> bool:
    """Whether a worker that is alive, as far as can be told, has the application."""
    if not app.holder:
        return False
    worker = app.holder.rpartition("#")[0]
    if worker == this_worker():
        claim = _renewer.claims.get(app.holder)
        return claim is not None and claim.is_live
    state = liveness(worker)
    return app.lease_left > 0 if state == "unknown" else state == "alive"


class _Renewer:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.claims: dict[str, Claim] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def keep(self, claim: Claim) -> None:
        with self._lock:
            self.claims[claim.holder] = claim
            if self._thread is None or not self._thread.is_alive():
                self._thread = _start(self._watch)

    def _watch(self) -> None:
        attendants: dict[Log, threading.Thread] = {}  # so that a slow database delays no other
        idle_ticks = 0
        while True:
            time.sleep(_TICK)
            with self._lock:
                idle_ticks = 0 if self.claims else idle_ticks + 1
                if idle_ticks > _IDLE_TICKS:
                    self._thread = None
                    return
            attendants = {log: thread for log, thread in attendants.items() if thread.is_alive()}
            for log, claims in self._due().items():
                if log not in attendants:
                    attendants[log] = _start(_attend, log, claims)

    def _due(self) -> dict[Log, list[Claim]]:
        due: dict[Log, list[Claim]] = {}
        now = time.monotonic()
        for claim in self.claims.copy().values():
            if claim.due <= now or claim.is_orphaned:
                due.setdefault(claim.log, []).append(claim)
        return due


def _attend(log: Log, claims: list[Claim]) -> None:
    if (database := log.database.for_the_background()) is not log.database:
        log = Log(database, log.table_name)
    for claim in claims:
        claim.attend(log)


def _start(target: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(None, target, "typedburr-claims", arguments, daemon=True)
    with unless_shutting_down():
        thread.start()
    return thread


_numbers = count()
_renewer = _Renewer()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renewer.reset)
