"""A sequence that shares its start with those that it grew from."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class History(Generic[T]):
    """Adding to one, and comparing two, takes time only for what came after they parted."""

    __slots__ = ("_before", "_last", "_length")
    _before: "History[T]"
    _last: T

    def __init__(self) -> None:
        self._length = 0

    def plus(self, items: Iterable[T]) -> "History[T]":
        history = self
        for item in items:
            longer: History[T] = History()
            longer._before, longer._last, longer._length = history, item, history._length + 1
            history = longer
        return history

    def parting(self, other: "History[T]") -> tuple["History[T]", list[T], list[T]]:
        """The start that is equal in both, and what follows it in each."""
        a, b = self, other
        mine: list[History[T]] = []
        theirs: list[History[T]] = []
        while a is not b and (a._length or b._length):
            if a._length >= b._length:
                mine.append(a)
                a = a._before
            else:
                theirs.append(b)
                b = b._before
        while mine and theirs and mine[-1]._last == theirs[-1]._last:
            mine.pop()
            b = theirs.pop()  # a join then shares it with the path that goes on
        return b, [each._last for each in mine[::-1]], [each._last for each in theirs[::-1]]

    def __iter__(self) -> Iterator[T]:
        return iter(self.parting(History())[1])

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, History) and self._length == other._length):
            return False
        return not self.parting(other)[1]

    def __hash__(self) -> int:
        return self._length
