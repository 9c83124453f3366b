"""The bound on an interpreter's work. Past it findings are lost, but none is made up."""

from dataclasses import dataclass

from typedburr.analysis.project import Module

_PORTION = 1_000
"""What an interpreter starts with, and then draws from its module's reserve at a time."""
_MOST_PORTIONS = 10
_TOP_UP = 200
"""The least that a helper of the checked function starts with, while the reserve lasts."""
_LAST_DROP = 10
"""The same, once the reserve is spent."""
_SHALLOW = 12
"""Each call deeper than this takes ``_DEEP_CALL`` from the reserve."""
_DEEP_CALL = 4
DEEPEST_CALL = 32
"""Each followed call takes some 15 of Python's own frames, of which there are 1,000 by default."""


@dataclass(slots=True)
class _Reserve:
    """What a module's interpreters share, so that many costly ones are not many times as slow."""

    left: int = 30_000


class Budget:
    """Spent on code that may be visited more than once: in loops and in helpers."""

    __slots__ = ("_left", "_portions", "_reserve")

    def __init__(self, module: Module) -> None:
        self._reserve: _Reserve = module.project.once((module, "reserve"), _Reserve)
        self._left = _PORTION if self._reserve.left > 0 else _TOP_UP
        self._portions = 1

    @property
    def is_empty(self) -> bool:
        return self._left <= 0

    def spend(self, work: int) -> None:
        self._left -= work
        if self._left <= 0 and self._portions < _MOST_PORTIONS and self._draw(_PORTION):
            self._portions += 1
            self._left += _PORTION

    def top_up(self) -> None:
        if self._left < _TOP_UP:
            self._left = _TOP_UP if self._draw(_TOP_UP) else max(self._left, _LAST_DROP)

    def allows_call(self, depth: int, *, in_action: bool) -> bool:
        """Only an action follows a long chain of helpers: each helper is checked by itself too."""
        if self.is_empty or depth >= DEEPEST_CALL:
            return False
        return depth <= _SHALLOW or (in_action and self._draw(_DEEP_CALL))

    def _draw(self, amount: int) -> bool:
        self._reserve.left -= amount
        return self._reserve.left >= 0
