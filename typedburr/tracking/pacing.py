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
_ONE_STEP = 3
"""Enough for a call's first step to be written as it goes: a timer for it would cost more."""
_LONGEST_DELAY = 0.1
_NEXT_TRY = 1.0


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
        """Write now, as when a call ends."""
        with self.lock:
            timer, self._timer = self._timer, None
            self._credit = max(self._credit, _ONE_STEP)
            if self._journal.is_behind:
                self._try()
        if timer is not None and timer is not threading.current_thread():
            timer.cancel()
            timer.join()

    def _try(self) -> None:
        """After a failure, the next entry tries again. So does a timer, if the cause is a lock."""
        archive = self._archive
        try:
            archive.prepare()
            self._journal.write()
        except Exception as error:
            complain(error, archive)
            archive.health.was_locked = isinstance(error, Interruption)
            if archive.health.was_locked and self._timer is None:
                self._write_in(_NEXT_TRY)

    def _write_in(self, seconds: float) -> None:
        timer = threading.Timer(seconds, self.write)
        timer.daemon = seconds > _LONGEST_DELAY  # a locked file must not keep the process alive
        timer.start()
        self._timer = timer


def complain(error: Exception, archive: Archive) -> None:
    """Log each kind of trouble once. Only our own messages are sure to quote no value."""
    if type(error) not in archive.health.logged:
        archive.health.logged.add(type(error))
        cause = error if isinstance(error, (TypedBurrError, OSError)) else type(error).__name__
        logger.warning("The run goes on, but its record in %s may not: %s", archive.folder, cause)
