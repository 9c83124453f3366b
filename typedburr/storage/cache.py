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


class Cached(NamedTuple):
    link: Link
    revision: int
    """Of the change that the link is the end of."""


class Cache:
    """The least recently used value goes first. Whoever uses an entry checks it against the log."""

    def __init__(self, limit: int = LIMIT) -> None:
        self._limit = limit
        self._entries: OrderedDict[tuple[Ids, str], Cached] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, ids: Ids, key: str) -> Cached | None:
        return self._entries.get((ids, key))

    def put(self, ids: Ids, key: str, link: Link, revision: int) -> None:
        # Never waiting means that a fork, which may copy the lock as taken, cannot hang us.
        if self._lock.locked():
            return
        with self._lock:
            self._size -= _size(self._entries.pop((ids, key), None))
            if link.size <= self._limit:
                entry = self._entries[ids, key] = Cached(link, revision)
                self._size += _size(entry)
            while self._size > self._limit and self._entries:
                self._size -= _size(self._entries.popitem(last=False)[1])

    def clear(self) -> None:
        self._entries, self._size = OrderedDict(), 0


def _size(entry: Cached | None) -> int:
    return 0 if entry is None else max(entry.link.size, _LEAST)
