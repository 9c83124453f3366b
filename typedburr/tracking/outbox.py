"""What one process writes to one place. Sending never raises, and waits for trouble only once."""

import logging
import os
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from typedburr.errors import StorageError, TypedBurrError
from typedburr.storage.database import Connection
from typedburr.storage.log import Log
from typedburr.storage.log.schema import VERSION
from typedburr.storage.log.workers import this_worker
from typedburr.storage.shutdown import unless_shutting_down
from typedburr.storage.store import Store
from typedburr.tracking import version_1
from typedburr.tracking.place import FILE, Place

logger = logging.getLogger("typedburr")

Write = Callable[[Connection], object]
LEASE = 30.0
"""Seconds without a sign of life after which another machine's run counts as crashed."""
_MOST_HELD = 8_000_000
_RETRY_PAUSE = 0.5
_SIGN_OF_LIFE = "UPDATE {T_runs} SET seen = {now} WHERE worker = ? AND status = 'running'"


class Outbox:
    """A write is committed before ``send`` returns. If that fails, it and all later ones are held.

    A thread tries those again, and gives a sign of life while any run of this process is running.
    """

    def __init__(self, place: Place) -> None:
        self.place = place
        self.log = place.log()
        self.store = Store(self.log)
        """Keeps the values last written, so that resuming a long run need not read them back."""
        self._logged: set[type] = set()
        self._inode: int | None = None
        self.start_afresh()
        _outboxes.add(self)

    def start_afresh(self) -> None:
        """In a forked child, what is held is the parent's to write."""
        self._held: list[Write] = []
        self._held_bytes = 0
        self._lock = threading.RLock()  # a collection may close a stream while this is held
        self._flushing = threading.RLock()
        self._wake: threading.Event | None = None
        """The thread's, while there is one."""
        self._has_sent = False

    @property
    def is_behind(self) -> bool:
        return bool(self._held)

    @property
    def is_full(self) -> bool:
        return self._held_bytes > _MOST_HELD

    def send(self, write: Write, size: int) -> None:
        """``size`` is roughly the bytes that ``write`` keeps in memory."""
        if self._held or not self._try(write):
            with self._lock:
                self._held.append(write)
                self._held_bytes += size + 1000
                if len(self._held) == 1 and self._wake is not None:
                    self._wake.set()
        self._has_sent = True
        if self._wake is None:
            self._start_thread()

    def flush(self) -> None:
        """Try once to write what is held."""
        with self._flushing:
            while self._held and self._try(self._held[0]):
                with self._lock:
                    del self._held[0]
                    self._held_bytes *= bool(self._held)

    def close(self) -> None:
        """A later write connects again."""
        if self._held:
            self.log.close()  # at exit, the connection's own finalizer may have run already
            self.flush()
        self.store.close()

    def notice_removal(self) -> None:
        """After the folder is cleared, our connection would go on using the removed file."""
        if self.place.folder is not None and self._inode != self._file_id():
            self.log.close()

    def open(self) -> Log:
        """Create or upgrade the record, if need be."""
        if self.log.version == VERSION and not self._held:
            return self.log
        if (folder := self.place.folder) is not None:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.log.open()
        if folder is not None:
            self._inode = self._file_id()
            version_1.remove_spools(folder)
        return self.log

    def complain(self, error: Exception) -> None:
        """Log each kind of trouble once. Only our own messages are sure to quote no value."""
        if type(error) not in self._logged:
            self._logged.add(type(error))
            cause = error if isinstance(error, (TypedBurrError, OSError)) else type(error).__name__
            logger.warning("The run goes on, but its record in %s may not: %s", self.place, cause)

    def _file_id(self) -> int | None:
        with suppress(OSError):
            return os.stat(os.path.join(self.place.address, FILE)).st_ino
        return None

    def _try(self, write: Write) -> bool:
        """Returns whether it is done with: written, or unfit ever to be."""
        try:
            self.open().transact(write, write=True)
        except Exception as error:
            self.complain(error)
            return not isinstance(error, (StorageError, OSError))
        return True

    def _start_thread(self) -> None:
        with self._lock, unless_shutting_down():
            if self._wake is None:
                wake = threading.Event()
                threading.Thread(
                    None, self._attend, "typedburr-tracker", [wake], daemon=True
                ).start()
                self._wake = wake

    def _attend(self, wake: threading.Event) -> None:
        while True:
            self._has_sent = False
            wake.wait(_RETRY_PAUSE if self._held else LEASE / 4)
            wake.clear()
            started = time.monotonic()
            self.flush()
            if self._held:  # leave the connection to readers for a while
                time.sleep(time.monotonic() - started)
            is_running = not self._held and self._give_sign_of_life()
            with self._lock:
                if not (is_running or self._held or self._has_sent):
                    self._wake = None
                    return

    def _give_sign_of_life(self) -> bool:
        """Returns whether a run may need another."""
        statement, worker = self.log.sql(_SIGN_OF_LIFE), (this_worker(),)
        if not self.log.version:
            return False
        try:
            return (
                self.log.transact(lambda c: c.execute(statement, worker).rowcount, write=True) > 0
            )
        except StorageError:
            return True


_outboxes: weakref.WeakSet[Outbox] = weakref.WeakSet()
outbox_of = lru_cache(maxsize=16)(Outbox)
"""Shared, since a web server may make a tracker for each request."""


def _each(method: Callable[[Outbox], None]) -> None:
    for outbox in list(_outboxes):
        method(outbox)


# Not by atexit, which may come after finalizers are off, and a connection closes by one.
weakref.finalize(Outbox, _each, Outbox.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _each(Outbox.start_afresh))
