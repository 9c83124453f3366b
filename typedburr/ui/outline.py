"""A run's entries without their notes, and the path that they take through its graph."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import Any

from typedburr.tracking.archive import Archive, Numbered
from typedburr.tracking.schema import Entry, Run

_MOST_BARS, _MOST_TRIES = 120, 1000
Move = tuple[str | None, str, bool]
"""From which action to which, and whether by an error edge."""


class Outline:
    """It stays in memory, and reads only what has been added since."""

    def __init__(self, archive: Archive, run: Run) -> None:
        self._archive = archive
        self.run = run
        self.entries: list[Numbered] = []
        self.relatives: dict[int, int] = {}
        self.visits: dict[str, list[int]] = defaultdict(list)
        """For each action, the entries that are its steps."""
        self.first_moves: dict[Move, int] = {}
        self.slowest = 0
        self._graphs: list[int] = []
        self._revisions: list[int] = []
        self.catch_up(run)

    def catch_up(self, run: Run) -> None:
        """The last entry is read again, since a step is replaced when it ends."""
        known = len(self.entries)
        self.run, start = run, max(0, known - 1)
        self.entries[start:] = fresh = self._archive.entries(run, start, run.totals.entries)
        self._revisions[start:] = [each.revision for each in fresh]
        self.relatives = self._archive.count_relatives(run)
        longest = self.entries[self.slowest].entry.seconds or 0
        for number, _, entry in fresh:
            if (entry.seconds or 0) > longest:
                self.slowest, longest = number, entry.seconds or 0
        for number, _, entry in self.entries[known:]:
            if entry.graph is not None:
                self._graphs.append(number)
            if entry.is_step:
                self.visits[entry.title].append(number)
                for move in self.moves(number):
                    self.first_moves.setdefault(move, number)

    def moves(self, number: int) -> list[Move]:
        """How a step may have been reached. The first that the graph has an edge for is the way."""
        entry, before = self.entries[number].entry, self.entries[max(0, number - 1)].entry
        moves = [(entry.prior, entry.title, False)]
        return [(before.title, entry.title, True), *moves] if before.status == "failed" else moves

    def graph_at(self, number: int) -> str:
        """Its digest. A copy of an application of format version 1 may have none."""
        at = bisect_right(self._graphs, number) - 1
        return (self.entries[self._graphs[at]].entry.graph or "") if at >= 0 else ""

    def revision_before(self, number: int) -> int:
        return self._revisions[number - 1] if number else -1

    def written(self, revision: int) -> tuple[int, str]:
        """The entry that made a record, and what to call it."""
        number = bisect_left(self._revisions, revision)
        entry = self.entries[number].entry
        return number, f"step {entry.sequence_id}" if entry.is_step else entry.title

    def status(self, number: int) -> str:
        status, is_last = self.entries[number].entry.status, number == len(self.entries) - 1
        if status == "running" and not (is_last and self.run.status == "running"):
            return "crashed"
        return status

    def row(self, number: int) -> dict[str, Any]:
        entry = self.entries[number].entry
        row = {"entry": number, "title": entry.title, "status": self.status(number)}
        row |= {"step": entry.sequence_id if entry.is_step else None, "seconds": entry.seconds}
        counts = {"retries": entry.retries, "relatives": self.relatives.get(number)}
        return row | {name: count for name, count in counts.items() if count}

    def bars(self) -> tuple[int, list[dict[str, Any]]]:
        """How many entries a bar stands for, and for each the one that most deserves a look."""
        width = -(-len(self.entries) // _MOST_BARS)
        stretches = (self.entries[at : at + width] for at in range(0, len(self.entries), width))
        return width, [self.row(max(each, key=_weight).number) for each in stretches]

    def next(self, after: int, action: str | None) -> int | None:
        """An action's next step, or else the next that went wrong; or round to the first."""
        if action is not None:
            numbers = self.visits.get(action, [])
        else:
            numbers = [number for number, _, entry in self.entries if _went_wrong(entry)]
        return numbers[bisect_right(numbers, after) % len(numbers)] if numbers else None

    def children_began(self, number: int) -> int | None:
        """The earlier try at this step that has its children, which waited or were reused since."""
        title = self.entries[number].entry.title
        for earlier in range(number - 1, max(0, number - _MOST_TRIES), -1):
            entry = self.entries[earlier].entry
            if entry.status == "completed":
                break
            if entry.is_step and entry.title == title and earlier in self.relatives:
                return earlier
        return None

    def step(self, sequence_id: int) -> int | None:
        found = (e for e in reversed(self.entries) if e.entry.sequence_id == sequence_id)
        return next((each.number for each in found if each.entry.is_step), None)


def _went_wrong(entry: Entry) -> bool:
    return entry.status == "failed" or entry.retries > 0


def _weight(numbered: Numbered) -> float:
    entry = numbered.entry
    return 1e18 if entry.status == "failed" else entry.seconds or 0
