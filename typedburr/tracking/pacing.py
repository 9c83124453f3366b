"""When a journal is written: at once, unless its steps come faster than is worth a commit each."""

import logging
import threading
import time

from typedburr.errors import TypedBurrError
from typedburr.persistence.database import Interruption
from typedburr.tracking.archive import Archive
from typedburr.tracking.journal import Journal

logger = logging.getLogger("typedburr")

_BURST = 64
"""Commits that a run may make in a row. A step takes two: one as it begins, and one as it ends."""
_RATE = 100
"""Commits that it earns each second."""
_LONGEST_DELAY = 0.1
_REST = 10
"""After a failure, the archive is left alone for this many times as long as the attempt took."""


class Pacer:
    """Whoever changes the journal holds ``lock``, since a timer's thread may write it."""

    def __init__(self, journal: Journal, archive: Archive) -> None:
        self.lock = threading.RLock()
        self._journal = journal
        self._archive = archive
        self._credit = float(_BURST)
        self._credited = time.monotonic()
        self._timer: threading.Timer | None = None

    def write_soon(self, reserve: int = 0) -> None:
        """Write now if that leaves ``reserve`` commits in hand, and otherwise in a moment."""
        now = time.monotonic()
        self._credit = min(_BURST, self._credit + _RATE * (now - self._credited))
        self._credited = now
        if self._credit >= 1 + reserve:
            self._credit -= 1
            self._try()
        elif self._timer is None:
            self._write_in(_LONGEST_DELAY)

    def write(self) -> None:
        with self.lock:
            if self._timer is not None:
                self._timer.cancel()
                self._timer = None
            if self._journal.is_behind:
                self._try()

    def _try(self) -> None:
        archive, start = self._archive, time.monotonic()
        if start >= archive.resting_until:
            try:
                self._journal.write()
                return
            except Exception as error:
                complain(error, archive)
                if not isinstance(error, Interruption):
                    return  # the next entry tries again
                archive.resting_until = start + _REST * (time.monotonic() - start)
        if self._timer is None:
            self._write_in(archive.resting_until - time.monotonic())

    def _write_in(self, seconds: float) -> None:
        self._timer = threading.Timer(seconds, self.write)
        self._timer.daemon = seconds > _LONGEST_DELAY  # a lock must not keep the process alive
        self._timer.start()


def complain(error: Exception, archive: Archive) -> None:
    """Log each kind of trouble once. Only our own messages are sure to quote no value."""
    if type(error) not in archive.troubles:
        archive.troubles.add(type(error))
        cause = error if isinstance(error, (TypedBurrError, OSError)) else type(error).__name__
        logger.warning("The run goes on, but its record in %s may not: %s", archive.folder, cause)
