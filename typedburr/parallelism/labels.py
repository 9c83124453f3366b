"""Finds each child's task again after a wait, when another process makes them in another order."""

from collections import defaultdict, deque
from collections.abc import Sequence

from typedburr.parallelism.fingerprints import digest, fingerprint
from typedburr.parallelism.roster import Roster
from typedburr.parallelism.tasks import SubGraphTask


class Labels:
    """A label stands for a task's graph, id and own inputs. Its state is on record anyway."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._last_graph: tuple[object, str | None] = None, None

    def of(self, task: object) -> str:
        if not isinstance(task, SubGraphTask):
            return ""
        if task.graph is not self._last_graph[0]:
            self._last_graph = task.graph, fingerprint(task.graph, tells_clients_apart=False)
        own = [
            (name, fingerprint(value, tells_clients_apart=False))
            for name, value in sorted(task.inputs.items())
            if not self._roster.is_passed_on(name, value)
        ]
        return digest(self._last_graph[1], task.application_id, own)[:12]

    def in_order(self, tasks: Sequence[object], earlier: Sequence[str]) -> list[object]:
        """Those with a new label, as after a change of the code, fill the gaps in their order."""
        by_label = defaultdict[str, deque[int]](deque)
        found: list[int | None] = [None] * len(earlier)
        for index, label in enumerate(map(self.of, tasks)):
            if index < len(earlier) and earlier[index] == label:
                found[index] = index
            else:
                by_label[label].append(index)
        for place, label in enumerate(earlier):
            if found[place] is None and by_label[label]:
                found[place] = by_label[label].popleft()
        others = iter(sorted(index for indexes in by_label.values() for index in indexes))
        order = [next(others) if index is None else index for index in found]
        return [tasks[index] for index in (*order, *others)]
