"""Finds which items of a new list were in the old one, and where."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from itertools import compress, count, islice, repeat
from operator import is_, is_not
from typing import Any, NamedTuple

_MOST_SEARCHES = 32
"""After so many scans for a stretch of identical objects, a table of the rest is quicker."""
_MOST_TRIES = 8
"""How many look-alikes of an item are tried."""


class SharedRun(NamedTuple):
    """Items that follow each other in both lists."""

    new: int
    old: int
    length: int


class Alignment:
    """Each item is in at most one run. Items that are in none were added, or removed."""

    def __init__(self, old: list[Any], new: list[Any]) -> None:
        self._old, self._new = old, new
        self._runs: list[SharedRun] = []
        self._is_free = bytearray(b"\1") * len(old)
        """For each old item, whether it is in no run yet."""

    def runs(self) -> list[SharedRun]:
        """In the order of the new list."""
        joined: list[SharedRun] = []
        for run in sorted(self._runs):
            if joined and run[:2] == (
                joined[-1].new + (n := joined[-1].length),
                joined[-1].old + n,
            ):
                run = SharedRun(*joined.pop()[:2], n + run.length)
            joined.append(run)
        self._runs = joined.copy()
        return joined

    def removed(self) -> Iterator[int]:
        at = -1
        while (at := self._is_free.find(1, at + 1)) >= 0:
            yield at

    def gaps(self) -> Iterator[tuple[range, int, int]]:
        """Each stretch of added items, and where the runs around it lie in the old list."""
        new = old = 0
        for run in [*self.runs(), SharedRun(len(self._new), len(self._old), 0)]:
            if new < run.new:
                yield range(new, run.new), old, run.old
            new, old = run.new + run.length, run.old + run.length

    def match_identical(self) -> None:
        """Takes no step in Python for an item, so a long history costs little."""
        pending = deque([(range(len(self._old)), range(len(self._new)))])
        for _ in range(_MOST_SEARCHES):
            if not pending:
                return
            olds, news = pending.popleft()
            if olds and news and (run := self._long_run(olds, news)):
                self._add(run)
                pending.append((range(olds.start, run.old), range(news.start, run.new)))
                pending.append(
                    (range(run.old + run.length, olds.stop), range(run.new + run.length, news.stop))
                )

    def match_equal(
        self, equal: Callable[[Any, Any], bool], key: Callable[[Any], Hashable]
    ) -> None:
        """Items that were copied or moved. Those that are ``equal`` have the same ``key``."""
        old, is_free = self._old, self._is_free
        places: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for added, expected, _ in self.gaps():
            for at in added:
                item = self._new[at]
                if not (self._is_open(expected) and equal(old[expected], item)):
                    if not places:
                        for place in self.removed():
                            places[key(old[place])].append(place)
                        if not places:
                            return
                    alike = places[key(item)]
                    while alike and not is_free[alike[0]]:
                        alike.popleft()
                    tries = (i for i in islice(alike, _MOST_TRIES) if is_free[i])
                    if (found := next((i for i in tries if equal(old[i], item)), None)) is None:
                        continue
                    expected = found
                self._add(SharedRun(at, expected, 1))
                expected += 1

    def match_edited(self, is_edit: Callable[[int, int], bool]) -> None:
        """Items that were changed where they stood. ``is_edit`` gets the old index and the new."""
        for added, expected, end in self.gaps():
            for at in added:
                for place in dict.fromkeys([expected, end - (added.stop - at)]):
                    if self._is_open(place) and is_edit(place, at):
                        self._add(SharedRun(at, place, 1))
                        expected = place + 1
                        break

    def _is_open(self, place: int) -> bool:
        return 0 <= place < len(self._old) and bool(self._is_free[place])

    def _add(self, run: SharedRun) -> None:
        self._runs.append(run)
        self._is_free[run.old : run.old + run.length] = bytes(run.length)

    def _long_run(self, olds: range, news: range) -> SharedRun | None:
        """The longest of the runs through the first, middle and last of ``news``."""
        best = None
        for at in dict.fromkeys([news[0], news[len(news) // 2], news[-1]]):
            held = map(is_, self._old[olds.start : olds.stop], repeat(self._new[at]))
            for place in islice(compress(olds, held), _MOST_TRIES):
                before = self._shared(place, at, min(place - olds.start, at - news.start) + 1, -1)
                after = self._shared(place, at, min(olds.stop - place, news.stop - at), 1)
                run = SharedRun(at - before + 1, place - before + 1, before + after - 1)
                if best is None or run.length > best.length:
                    best = run
                if 2 * run.length > min(len(olds), len(news)):
                    return best
        return best

    def _shared(self, old: int, new: int, most: int, direction: int) -> int:
        """How many objects are the same, going on from these two places or back from them."""

        def stretch(items: list[Any], at: int) -> list[Any]:
            return items[at : at + most] if direction > 0 else items[at::-1][:most]

        differing = map(is_not, stretch(self._old, old), stretch(self._new, new))
        return next(compress(count(), differing), most)
