"""The static check of each action's source that ``build()`` makes."""

import weakref
from collections.abc import Collection
from types import CodeType
from typing import Any

from typedburr.actions import Action, Input, Result
from typedburr.actions.functions import FunctionAction
from typedburr.actions.plan import Plan
from typedburr.analysis.facts import Finding
from typedburr.analysis.rules import undeclared_read
from typedburr.errors import ContractError, UndeclaredReadError, UndeclaredWriteError

_MAKES_A_STATE = frozenset({"State", "apply_operation", "merge", "subset", "update"})
"""A decorator whose code has one of these names may change the State on its way."""
_MOST_WRAPPERS = 50

_verdicts: dict[int, dict[object, Finding | None]] = {}
"""For each code object or class, what was found under each contract that it has been given.

It goes by identity, since code in two files may be equal though its globals differ.
"""


def check_sources(plans: Collection[Plan]) -> None:
    """Raise for the first certain breach. An action without source is left to the run time."""
    reader = None
    for plan in plans:
        origin = _origin(plan.action)
        if origin is None:
            continue
        verdicts = _verdicts.get(id(origin))
        if verdicts is None:
            verdicts = _verdicts[id(origin)] = {}
            weakref.finalize(origin, _verdicts.pop, id(origin), None)
        case = plan.contract.reads, plan.contract.writes, plan.may_return_state
        if case not in verdicts:
            from typedburr.application.source_reader import SourceReader  # loads the interpreter

            reader = reader or SourceReader()
            verdicts[case] = reader.first_breach(plan, origin)
        breach = verdicts[case]
        if breach is not None and not _overrides_the_key(plan.action, breach.key):
            if breach.key in plan.contract.known_keys:
                breach = breach._replace(suggestion=None)  # a key that is declared is no typo
            raise _error(plan.name, breach)


def _origin(action: Action) -> CodeType | type | None:
    """The code that tells what the action does with the State that the loop gives it."""
    if not isinstance(action, FunctionAction):
        return None if type(action) in (Input, Result) else type(action)
    function: Any = action.fn
    for _ in range(_MOST_WRAPPERS):
        code: CodeType | None = getattr(function, "__code__", None)
        if not hasattr(function, "__wrapped__"):
            return code
        if code is not None and not _MAKES_A_STATE.isdisjoint(code.co_names):
            break  # this wrapper may hand on another State, or drop what comes back
        function = function.__wrapped__
    return None


def _overrides_the_key(action: Action, key: str | None) -> bool:
    """Whether the analysis may have had ``key`` from a class attribute that this instance hides."""
    for name, own in vars(action).items():
        shared = getattr(type(action), name, own)
        if shared is not own and name not in ("reads", "writes"):
            keys = shared if isinstance(shared, (list, tuple, set, frozenset, dict)) else [shared]
            if any(isinstance(each, str) and each == key for each in keys):
                return True
    return False


def _error(name: str, breach: Finding) -> ContractError:
    kind = UndeclaredReadError if breach.rule == undeclared_read.NAME else UndeclaredWriteError
    error = kind(
        breach.problem,
        action=name,
        key=breach.key,
        suggestion=breach.suggestion,
        remedy=breach.remedy,
    )
    if breach.site is not None:
        error.add_note(
            f"Found by build(), at {breach.site.source.path}:{breach.site.line}. If that can never "
            f"run, mark the line with # typedburr: ignore[{breach.rule}]"
        )
    return error
