"""Which actions of a whole graph can run before which.

A set of actions is an integer with one bit for each, so that thousands of them stay cheap.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property

from typedburr.analysis.layout import Layout

_ROUTE_START, _ROUTE_END = 6, 5


def longer(route: tuple[str, ...], name: str) -> tuple[str, ...]:
    """``route`` and then ``name``, with "..." for a long middle."""
    if len(route) > _ROUTE_START + _ROUTE_END:
        route = (*route[:_ROUTE_START], "...", *route[1 - _ROUTE_END :])
    return (*route, name)


class Paths:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._starts = [name.text for name in layout.graph.entrypoints]

    def _successors(self, name: str) -> Iterator[str]:
        return (edge.target.text for edge in self._layout.exits.get(name, ()))

    @cached_property
    def routes(self) -> dict[str, tuple[str, ...]]:
        """A shortest path to each action that can be reached."""
        routes: dict[str, tuple[str, ...]] = {name: (name,) for name in self._starts}
        pending = deque(routes)
        while pending:
            route = routes[name := pending.popleft()]
            for successor in self._successors(name):
                if successor not in routes:
                    routes[successor] = longer(route, successor)
                    pending.append(successor)
        return routes

    def bit(self, name: str) -> int:
        return 1 << self.numbers[name]

    def first_run_after(self, name: str) -> int:
        """The actions whose first run can come after ``name`` has run and has not failed."""
        return self.run_after(name) & ~self._dominators[name]

    def run_after(self, name: str) -> int:
        """The actions that can run after ``name`` has run and has not failed."""
        later = 0
        for edge in self._layout.exits.get(name, ()):
            if not edge.test.on_error:
                later |= self.descendants[edge.target.text]
        return later

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The reachable actions in reverse postorder: but for loops, each before its successors."""
        finished: list[str] = []
        seen: set[str] = set()
        stack = [("", iter(self._starts))]
        while stack:
            name, successors = stack[-1]
            successor = next((each for each in successors if each not in seen), None)
            if successor is None:
                finished.append(name)
                stack.pop()
            else:
                seen.add(successor)
                stack.append((successor, self._successors(successor)))
        return {name: number for number, name in enumerate(reversed(finished[:-1]))}

    @cached_property
    def _predecessors(self) -> dict[str, list[str]]:
        predecessors: dict[str, list[str]] = {name: [] for name in self.numbers}
        for name in self.numbers:
            for successor in self._successors(name):
                predecessors[successor].append(name)
        return predecessors

    @cached_property
    def _dominators(self) -> dict[str, int]:
        """For each action, those that every path to it goes through, itself among them."""
        everything = -1
        dominators = dict.fromkeys(self.numbers, everything)
        changed = True
        while changed:
            changed = False
            for name, predecessors in self._predecessors.items():
                common = 0 if name in self._starts else everything
                for predecessor in predecessors:
                    common &= dominators[predecessor]
                common |= self.bit(name)
                changed |= common != dominators[name]
                dominators[name] = common
        return dominators

    @cached_property
    def descendants(self) -> dict[str, int]:
        """For each action, those that a path from it reaches, itself among them."""
        descendants: dict[str, int] = {}
        for component in reversed(self._components()):
            reached = 0
            for name in component:
                reached |= self.bit(name)
                for successor in self._successors(name):
                    reached |= descendants.get(successor, 0)
            descendants.update(dict.fromkeys(component, reached))
        return descendants

    def _components(self) -> list[list[str]]:
        """The groups of actions that all lead to each other, each before those it leads to."""
        components = []
        placed: set[str] = set()
        for first in self.numbers:
            if first in placed:
                continue
            placed.add(first)
            component = [first]
            for name in component:  # it grows on the way
                new = set(self._predecessors[name]) - placed
                placed |= new
                component += new
            components.append(component)
        return components
