"""Every error that typedburr raises. No message holds a value from the state."""

from collections.abc import Sequence
from typing import Any

from typedburr.wording import advice, quoted

__all__ = [
    "ActionError",
    "ApplicationBusyError",
    "ConditionKeyError",
    "ConditionOperatorError",
    "ConflictError",
    "ContractError",
    "GraphError",
    "HookError",
    "InputError",
    "MissingExtraError",
    "MissingFieldError",
    "MissingKeyError",
    "MissingWriteError",
    "RayNotStartedError",
    "ReplayMismatch",
    "RequestError",
    "RequirementError",
    "SerializationError",
    "StateMutationError",
    "StateTypeError",
    "StepLimitError",
    "StorageError",
    "StoredStateTypeError",
    "StreamClosedError",
    "TypedBurrError",
    "UndeclaredReadError",
    "UndeclaredWriteError",
]


class TypedBurrError(Exception):
    """The base class. An attribute that does not apply to an error is ``None``."""

    def __init__(
        self,
        problem: str,
        *,
        action: str | None = None,
        key: str | None = None,
        edge: tuple[str, str] | None = None,
        suggestion: str | None = None,
        remedy: str | None = None,
    ) -> None:
        super().__init__(problem)
        self.action = action
        """The name of the action at fault."""
        self.key = key
        """The state key, or the name of the input."""
        self.edge = edge
        """The transition, as ``(source, target)``."""
        self.suggestion = suggestion
        """The name that was probably meant."""
        self.remedy = remedy
        """What to change."""

    def name_key(self, key: str | None) -> None:
        """Say which key of the state the error concerns, where its raiser could not know."""
        if key is not None:
            problem = str(self.args[0]).removesuffix(f", under the key {quoted(self.key)}")
            self.key = key
            self.args = (f"{problem}, under the key {quoted(key)}",)

    def __str__(self) -> str:
        problem = str(self.args[0])
        if self.action is not None and quoted(self.action) not in problem:
            problem = f"In action {quoted(self.action)}: {problem}"
        if self.suggestion is not None and self.remedy:
            return f"{problem}{advice(self.suggestion, None)} If not, {self.remedy}"
        return problem + advice(self.suggestion, self.remedy)


class ContractError(TypedBurrError, ValueError):
    """An action broke what it declared in ``reads``, ``writes`` or ``requires``."""


class UndeclaredReadError(ContractError):
    """A read of a key that the action cannot see. Not a ``KeyError``: no default may hide it."""


class UndeclaredWriteError(ContractError):
    """A change or deletion of a key outside ``writes``."""


class MissingWriteError(ContractError):
    """A key in ``writes`` does not exist after the step."""


class RequirementError(ContractError):
    """A key in ``requires`` is missing or ``None`` when the action is to start."""


class MissingKeyError(TypedBurrError, KeyError):
    """The key may be read, but the state does not have it."""


class MissingFieldError(MissingKeyError, AttributeError):
    """In the model style, a field without a default that nothing has written yet."""


class ConditionKeyError(MissingKeyError, ValueError):
    """A condition needs a key that the state does not have."""


class ConditionOperatorError(TypedBurrError, TypeError):
    """``and``, ``or`` or ``not`` was applied to a condition."""


class StateTypeError(TypedBurrError, ValueError):
    """A key or value does not fit the model, or the operation applied to it."""


class StateMutationError(TypedBurrError, TypeError):
    """An in-place change of a State, or of a value read from one."""

    __slots__ = ("target",)  # a slot, so that pickle leaves the state's value behind

    def __init__(self, problem: str, **facts: Any) -> None:
        super().__init__(problem, **facts)
        self.target: object = None
        """The frozen value that was to be changed."""


class SerializationError(TypedBurrError, ValueError):
    """A value cannot be stored exactly, or stored data cannot be loaded."""


class StoredStateTypeError(StateTypeError, SerializationError):
    """Loading has met a value that today's class has no place for."""


class ActionError(TypedBurrError, ValueError):
    """An action is declared wrongly, returned the wrong thing, or needs an async call."""


class InputError(TypedBurrError, ValueError):
    """A required input is missing, one does not fit its parameter, or no action takes its name."""


class RequestError(TypedBurrError, ValueError):
    """An answer names a request that is not open: unknown, answered already, or withdrawn."""


class GraphError(TypedBurrError, ValueError):
    """The graph, a condition or a halt list is wrong.

    With several problems, the attributes are those of the first.
    """

    _problems: Sequence["GraphError"] = ()

    @property
    def problems(self) -> Sequence["GraphError"]:
        """Each problem, as an error of its own."""
        return self._problems or (self,)

    @classmethod
    def of(cls, problems: Sequence["GraphError"]) -> "GraphError":
        """One error that lists all of ``problems``."""
        if len(problems) == 1:
            return problems[0]
        error = cls(f"The graph has {len(problems)} problems:")
        vars(error).update(vars(problems[0]), _problems=tuple(problems))
        return error

    def __str__(self) -> str:
        if self._problems:
            return "\n  - ".join(map(str, [self.args[0], *self._problems]))
        return super().__str__()


class HookError(TypedBurrError, ValueError):
    """An adapter's hook is misspelt, cannot take its arguments, or needs an async call."""


class StreamClosedError(TypedBurrError, RuntimeError):
    """A stream was abandoned before its end, so its step has no result."""


class StorageError(TypedBurrError, ValueError):
    """A store is out of reach, damaged or of a newer format, or lacks what was asked for."""


class ConflictError(TypedBurrError, RuntimeError):
    """Another writer has moved the same application on."""


class MissingExtraError(TypedBurrError, ImportError):
    """A feature needs a package that is not installed. The remedy names the extra."""


class StepLimitError(TypedBurrError, RuntimeError):
    """A call took ``max_steps`` steps without halting. The application can go on."""


class ApplicationBusyError(TypedBurrError, RuntimeError):
    """The application was used while one of its steps was running."""


class RayNotStartedError(TypedBurrError, RuntimeError):
    """This process is not connected to a Ray cluster."""


class ReplayMismatch(TypedBurrError, AssertionError):
    """A replayed step changes the state otherwise than it did when it was recorded."""

    recorded: dict[str, Any]
    """The keys that differ, as the recorded step left them. One that was absent is left out."""
    actual: dict[str, Any]
    """The same keys, as today's step leaves them."""


def add_note(error: BaseException, note: str) -> None:
    """``error.add_note``, also for an exception that refuses attributes, as a frozen one does."""
    vars(error)["__notes__"] = [*getattr(error, "__notes__", ()), note]
