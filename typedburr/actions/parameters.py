"""What an action takes besides the state: inputs, and the context."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from typedburr.analysis.wording import listed, near_match, quoted
from typedburr.errors import ActionError, InputError

_CONTEXT = "__context"


@dataclass(frozen=True)
class Parameters:
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    takes_any: bool = False
    """Whether there is a ``**kwargs``."""
    context: str | None = None
    """The keyword that takes the context: ``__context``, or its mangled form in a method."""
    taken: frozenset[str] = frozenset()
    """Names that ``**kwargs`` cannot be given: the state's parameter, and bound ones."""

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Parameters":
        """Read from the signature of a function whose first parameter is the state."""
        name = quoted(getattr(function, "__qualname__", type(function).__name__))
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters or parameters[0].kind >= inspect.Parameter.KEYWORD_ONLY:
            raise ActionError(f"{name} takes no state", remedy="make it the first parameter")
        required: list[str] = []
        optional: list[str] = []
        context = None
        for each in parameters[1:]:
            needed = each.default is each.empty
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                continue
            if each.name.startswith("_") and each.name.endswith(_CONTEXT):
                context = each.name
            elif each.kind is not each.POSITIONAL_ONLY and not each.name.startswith("__"):
                (required if needed else optional).append(each.name)
            elif needed:
                raise ActionError(
                    f"The parameter {quoted(each.name)} of {name} can never be given",
                    remedy="inputs are passed by keyword, and their names do not start with __",
                )
        takes_any = parameters[-1].kind is inspect.Parameter.VAR_KEYWORD
        taken = frozenset({parameters[0].name, "self"} - {*required, *optional})
        return cls(tuple(required), tuple(optional), takes_any, context, taken)

    def declared(self, required: Iterable[str], optional: Iterable[str]) -> "Parameters":
        """With the inputs that a class lists in the place of those in the signature."""
        required, optional = tuple(required), tuple(optional)
        return Parameters(
            tuple(name for name in required if name != _CONTEXT),
            tuple(name for name in optional if name != _CONTEXT),
            context=self.context or (_CONTEXT if _CONTEXT in required + optional else None),
        )

    def without(self, bound: Iterable[str], action: str) -> "Parameters":
        """What is left once the parameters in ``bound`` are fixed."""
        bound = set(bound)
        for name in sorted(bound):
            if not self.accepts(name) or name.startswith("__"):
                raise InputError(
                    f"Action {quoted(action)} has no parameter {quoted(name)} to bind",
                    action=action,
                    key=name,
                    suggestion=near_match(name, self.names),
                    remedy=f"it takes {listed(self.names)}",
                )
        required = tuple([name for name in self.required if name not in bound])
        optional = tuple([name for name in self.optional if name not in bound])
        return Parameters(required, optional, self.takes_any, self.context, self.taken | bound)

    @property
    def names(self) -> tuple[str, ...]:
        return self.required + self.optional

    @cached_property
    def takes_some(self) -> bool:
        return bool(self.names or self.takes_any or self.context)

    def accepts(self, name: str) -> bool:
        if name in self.required or name in self.optional:
            return True
        return self.takes_any and name not in self.taken

    def pick(self, inputs: Mapping[str, Any], action: str) -> dict[str, Any]:
        """The keyword arguments for one step."""
        for name in self.required:
            if name not in inputs:
                raise InputError(
                    f"Action {quoted(action)} needs the input {quoted(name)}",
                    action=action,
                    key=name,
                    remedy=f"pass inputs={{{quoted(name)}: ...}}, fix it with .bind(), "
                    f"or stop first with halt_before=[{quoted(action)}]",
                )
        return {name: value for name, value in inputs.items() if self.accepts(name)}
