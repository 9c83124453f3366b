"""``on_error``: the condition of a transition that is taken when an action fails."""

from typing import Any

from typedburr.actions.recovery import Kinds, covers, error_kinds
from typedburr.errors import GraphError
from typedburr.graph.conditions import Condition, Spell, grouped, tests_state
from typedburr.state import State


class ErrorCondition(Condition):
    """What ``on_error`` makes. It is tried when the action has failed, and only then."""

    tests_state = False

    def __init__(self, kinds: Kinds, guard: Condition | None = None) -> None:
        self.kinds = kinds
        self.guard = guard
        self.keys = () if guard is None else guard.keys
        self._name = f"on_error({', '.join(kind.__name__ for kind in kinds)})"
        self._name += "" if guard is None else f" & {grouped(guard)}"

    def holds(self, state: State[Any]) -> object:
        return False

    def catches(self, error: BaseException, state: State[Any]) -> object:
        return covers(self.kinds, error) and (self.guard is None or self.guard.holds(state))

    def code(self, spell: Spell) -> str:
        code = f"typedburr.on_error({', '.join(map(spell, self.kinds))})"
        return code if self.guard is None else f"{code} & {self.guard.code(spell)}"

    def __and__(self, other: Condition) -> Condition:
        if not tests_state(other):
            raise self._not_by("&")
        return ErrorCondition(self.kinds, other if self.guard is None else self.guard & other)

    __rand__ = __and__

    def __or__(self, other: Condition) -> Condition:
        if not isinstance(other, ErrorCondition) or (self.guard, other.guard) != (None, None):
            raise self._not_by("|")
        return ErrorCondition(self.kinds + other.kinds)

    __ror__ = __or__

    def __invert__(self) -> Condition:
        raise self._not_by("~")

    def _not_by(self, symbol: str) -> GraphError:
        return GraphError(
            f"{self.name} cannot be combined by {symbol} in this way",
            remedy="narrow it with & when(...), or write one transition for each case",
        )


def on_error(*kinds: type[Exception]) -> Condition:
    """Take the transition if the action fails with one of ``kinds``, by default any ``Exception``.

    It is taken once retries are spent, with the state unchanged and the exception at
    ``__context.error``. A breach of the contract is never routed.
    """
    return ErrorCondition(error_kinds(kinds or Exception, "on_error()", GraphError))
