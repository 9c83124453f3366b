"""Files of lines on their way into the archive. Adding a line costs far less than a commit.

Each file has one writer, which holds a lock on it until it has written its last line there.
"""

import os
import secrets
import sys
import threading
import weakref
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_PREFIX = "tracking.spool-"
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_FILE_SIZE = 512 * 1024
_MOST_UNWRITTEN = 1024 * 1024


class Spool:
    """What this process writes to one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.losses = 0
        """How often its file has been removed, and with it what later lines would build on."""
        self._file: int | None = None
        self._unwritten: bytes
        self._reset()
        spools.add(self)

    def __del__(self) -> None:
        self._let_go()

    def append(self, line: bytes) -> bool:
        """Returns whether that began a file. What an ``OSError`` leaves goes with the next line."""
        with self._lock:
            if self._size > _FILE_SIZE and not self._unwritten:
                self.close()
            rest, self._unwritten = self._unwritten + line, b""
            is_new = self._file is None
            try:
                file = self._open() if self._file is None else self._file
                while rest:
                    written = os.write(file, rest)
                    self._size += written
                    rest = rest[written:]
            except OSError:
                self._unwritten = rest
                raise
            return is_new

    def is_full(self) -> bool:
        """Whether too much is held in memory for a folder that still cannot be written to."""
        if len(self._unwritten) > _MOST_UNWRITTEN:
            with suppress(OSError):
                self.append(b"")
        return len(self._unwritten) > _MOST_UNWRITTEN

    def check(self) -> None:
        """Notice if the folder has been cleared, since writing to a removed file succeeds."""
        with self._lock:
            if self._file is not None and not os.path.exists(self._path):
                self.losses += 1
                self._unwritten = b""
                self._let_go()

    def close(self) -> bool:
        """Returns whether it leaves a file. A later line begins another."""
        with self._lock:
            self.check()
            was_open = self._file is not None
            self._let_go()
            return was_open

    def _open(self) -> int:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._count += 1
        self._path = self.folder / f"{_PREFIX}{self._name}-{self._count:09}"
        file = self._file = os.open(self._path, _NEW_FILE, 0o600)
        if sys.platform != "win32":
            fcntl.flock(file, fcntl.LOCK_EX)
        return file

    def _let_go(self) -> None:
        file, self._file, self._size = self._file, None, 0
        if file is not None:
            os.close(file)

    def _reset(self) -> None:
        self._let_go()
        self._lock = threading.RLock()  # a collection may close a stream while this is held
        self._name = secrets.token_hex(8)
        self._count = 0
        self._unwritten = b""


spools: weakref.WeakSet[Spool] = weakref.WeakSet()
spool_of = lru_cache(maxsize=16)(Spool)
"""Shared, since a web server may make a tracker for each request."""


def files_in(folder: Path) -> list[Path]:
    """Those of each writer are in the order that it wrote them."""
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name.startswith(_PREFIX)]
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_finished(path: Path) -> bool:
    """Whether its writer has closed it, or has died."""
    try:
        if not path.stat().st_size:  # it may be yet to take its lock
            return False
        if sys.platform == "win32":
            path.rename(path)  # refused while it is open
        else:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _after_fork() -> None:
    """The files, and what is yet to be written to them, are the parent's."""
    for spool in spools:
        spool._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
