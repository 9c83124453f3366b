"""Which failures of an action may be recovered from, and how it is tried again."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import iscoroutinefunction
from typing import Any

from typedburr.errors import (
    ActionError,
    ContractError,
    InputError,
    StateMutationError,
    StateTypeError,
    TypedBurrError,
)

Kinds = tuple[type[Exception], ...]

_MISTAKES = (ContractError, StateMutationError, ActionError, InputError)
"""Faults of the program. To retry or route them would hide them."""


@dataclass(frozen=True, init=False)
class Retry:
    """Make up to ``attempts`` attempts in all, as long as the action fails with one of ``on``.

    The first wait is between half of ``backoff`` seconds and all of it. Each later one is drawn
    from a range twice as high, up to ``max_backoff``. With ``only_if``, an exception is retried
    only if that function says so of it.
    """

    attempts: int
    on: Kinds
    backoff: float
    max_backoff: float
    only_if: Callable[[Any], object] | None

    def __init__(
        self,
        attempts: int = 3,
        on: type[Exception] | Iterable[type[Exception]] = (Exception,),
        backoff: float = 0.5,
        max_backoff: float = 60.0,
        only_if: Callable[[Any], object] | None = None,
    ) -> None:
        if type(attempts) is not int or attempts < 1:
            raise ActionError("Retry needs attempts to be a count", remedy="pass 1 or more")
        if not (is_seconds(backoff) and is_seconds(max_backoff)):
            raise ActionError("Retry needs its backoff in seconds", remedy="pass 0 or more")
        if only_if is not None and (isinstance(only_if, type) or not callable(only_if)):
            remedy = "write only_if=lambda error: ..., and name classes in on="
            raise ActionError("Retry needs only_if to be a function", remedy=remedy)
        if iscoroutinefunction(only_if):
            raise ActionError("Retry cannot await only_if", remedy="pass a plain function")
        vars(self).update(
            attempts=attempts,
            on=error_kinds(on, "Retry(on=...)", ActionError),
            backoff=backoff,
            max_backoff=max(backoff, max_backoff),
            only_if=only_if,
        )

    def delay_after(self, attempt: int, error: BaseException) -> float | None:
        """How long to wait after ``attempt``, counted from 1; ``None`` to give up."""
        if attempt >= self.attempts or not covers(self.on, error):
            return None
        if self.only_if is not None and not self.only_if(error):
            return None
        from random import SystemRandom  # leaves the user's seed alone, and differs after a fork

        ceiling = min(self.backoff * 2.0 ** min(attempt - 1, 64), self.max_backoff)
        return SystemRandom().uniform(ceiling / 2, ceiling)


def covers(kinds: Kinds, error: BaseException) -> bool:
    """Whether ``Retry`` or ``on_error``, given ``kinds``, applies to ``error``."""
    if isinstance(error, ExceptionGroup) and error.subgroup((*_MISTAKES, StateTypeError)):
        return False
    if isinstance(error, StateTypeError):  # only by name, though it is a ValueError
        kinds = tuple(kind for kind in kinds if issubclass(kind, StateTypeError))
    return isinstance(error, kinds) and not isinstance(error, _MISTAKES)


def error_kinds(given: object, where: str, refusal: type[TypedBurrError]) -> Kinds:
    kinds = tuple(given) if isinstance(given, Iterable) else (given,)
    for kind in kinds:
        if not (isinstance(kind, type) and issubclass(kind, Exception)):
            remedy = "name subclasses of Exception, such as TimeoutError"
            raise refusal(f"{where} takes classes of exceptions", remedy=remedy)
        if issubclass(kind, _MISTAKES):
            problem = f"{where} cannot take {kind.__name__}, which is a fault of the program"
            raise refusal(problem, remedy="leave it out")
    return kinds


def is_seconds(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value < math.inf
