"""Which failures of an action may be recovered from, and how it is tried again."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from typedburr.errors import (
    ActionError,
    ContractError,
    InputError,
    StateMutationError,
    StateTypeError,
    TypedBurrError,
)
from typedburr.wording import quoted

Kinds = tuple[type[Exception], ...]

_MISTAKES = (ContractError, StateMutationError, ActionError, InputError)
"""Faults of the program. To retry or route them would hide them."""


@dataclass(frozen=True, init=False)
class Retry:
    """Make up to ``attempts`` attempts in all, as long as the action fails with one of ``on``.

    The first wait is between half of ``backoff`` seconds and all of it. Each later one is drawn
    from a range twice as high, up to ``max_backoff``.
    """

    attempts: int
    on: Kinds
    backoff: float
    max_backoff: float

    def __init__(
        self,
        attempts: int = 3,
        on: type[Exception] | Iterable[type[Exception]] = (Exception,),
        backoff: float = 0.5,
        max_backoff: float = 60.0,
    ) -> None:
        if type(attempts) is not int or attempts < 1:
            raise ActionError("Retry needs attempts to be a count", remedy="pass 1 or more")
        if not (_is_seconds(backoff) and _is_seconds(max_backoff)):
            raise ActionError("Retry needs its backoff in seconds", remedy="pass 0 or more")
        vars(self).update(
            attempts=attempts,
            on=error_kinds(on, "Retry(on=...)", ActionError),
            backoff=backoff,
            max_backoff=max(backoff, max_backoff),
        )

    def delay_after(self, attempt: int, error: BaseException) -> float | None:
        """How long to wait after ``attempt``, counted from 1; ``None`` to give up."""
        if attempt >= self.attempts or not covers(self.on, error):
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


def checked_retry(retry: object, action: str) -> Retry | None:
    if retry is not None and not isinstance(retry, Retry):
        problem = f"Action {quoted(action)} needs retry to be a Retry"
        raise ActionError(problem, action=action, remedy="write retry=Retry(attempts=3)")
    return retry


def checked_timeout(seconds: float | None, action: str, is_async: bool) -> float | None:
    if seconds is None:
        return None
    if not (_is_seconds(seconds) and seconds > 0):
        problem = f"Action {quoted(action)} needs its timeout in seconds"
        raise ActionError(problem, action=action, remedy="pass a number above 0, or None")
    if not is_async:
        raise ActionError(
            f"Action {quoted(action)} is not async, so a timeout could not stop it",
            action=action,
            remedy="make it async, or give the timeout to the client that it calls",
        )
    return seconds


def _is_seconds(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value < math.inf
