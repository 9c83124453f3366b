"""What one path through a graph knows of the state."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from typedburr.analysis.facts import Clause, Content


def is_unmet(content: object) -> bool:
    return content is None or content is Content.MISSING


def is_constant(content: object) -> bool:
    return type(content) is not Content


class Knowledge(NamedTuple):
    contents: frozenset[tuple[str, object]] = frozenset()
    """For each key that is not simply unknown, a constant or a ``Content``."""
    answers: frozenset[tuple[Clause, bool]] = frozenset()
    """What conditions have said, where that leaves several values possible."""

    def of(self, key: str) -> object:
        return next((each for name, each in self.contents if name == key), Content.UNKNOWN)

    def known(self, keys: Collection[str]) -> dict[str, object]:
        """What an action or a ``lmda`` that reads ``keys`` can be told."""
        return {
            key: each for key, each in self.contents if key in keys and each is not Content.TIED
        }

    def about(self, key: str) -> list[tuple[Clause, bool]]:
        return [each for each in self.answers if key in each[0].keys]

    def holding(self, changes: Mapping[str, object]) -> "Knowledge":
        contents = (dict(self.contents) | dict(changes)).items()
        return self._replace(contents=frozenset(c for c in contents if c[1] is not Content.UNKNOWN))

    def answered(self, clause: Clause, answer: bool) -> "Knowledge":
        return self._replace(answers=self.answers | {(clause, answer)})

    def without(self, keys: Collection[str]) -> "Knowledge":
        return self.only(lambda key: key not in keys)

    def only(self, keeps: Callable[[str], object]) -> "Knowledge":
        """What it knows of the keys that ``keeps`` accepts."""
        return Knowledge(
            frozenset(each for each in self.contents if keeps(each[0])),
            frozenset(
                each for each in self.answers if each[0].keys and all(map(keeps, each[0].keys))
            ),
        )
