"""The values that were last loaded or saved, so that a load decodes only what is new."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from typedburr.codec.chains import Link
from typedburr.storage.records import Ids

LIMIT = 32 * 2**20
"""In bytes as stored."""
_LEAST = 4096
"""What a value counts as, however small it is."""

Name = tuple[str, Ids, str]
"""A store's id, an application of it, and a key."""


class Cached(NamedTuple):
    link: Link
    revision: int
    """Of the change that the link is the end of."""
    reader: object
    """Stands for the open ``Store`` that last read or wrote all of the chain's rows."""


class Cache:
    """The least recently used value goes first. Whoever uses an entry checks it against the log."""

    def __init__(self, limit: int = LIMIT) -> None:
        self._limit = limit
        self._entries: OrderedDict[Name, Cached] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, name: Name) -> Cached | None:
        return self._entries.get(name)

    def put(self, name: Name, entry: Cached) -> None:
        # Never waiting means that a fork, which may copy the lock as taken, cannot hang us.
        if self._lock.locked():
            return
        with self._lock:
            self._size -= _size(self._entries.pop(name, None))
            if entry.link.size <= self._limit:
                self._entries[name] = entry
                self._size += _size(entry)
            while self._size > self._limit and self._entries:
                self._size -= _size(self._entries.popitem(last=False)[1])

    def clear(self) -> None:
        self._entries, self._size = OrderedDict(), 0


def _size(entry: Cached | None) -> int:
    return 0 if entry is None else max(entry.link.size, _LEAST)


_of_the_process = Cache()


def shared_cache() -> Cache:
    """It outlives a persister, as many a web server makes a new one for each request."""
    return _of_the_process
