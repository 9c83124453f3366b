"""What an action takes besides the state: inputs, the context and the tracer."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from typedburr.actions.annotations import signature_of
from typedburr.errors import ActionError, InputError
from typedburr.wording import listed, near_match, quoted

INJECTED = ("__context", "__tracer")


@dataclass(frozen=True)
class Parameters:
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    takes_any: bool = False
    """Whether there is a ``**kwargs``."""
    injected: tuple[tuple[str, str], ...] = ()
    """Each of ``INJECTED`` that is taken, and its keyword, which in a method is mangled."""
    taken: frozenset[str] = frozenset()
    """Names that ``**kwargs`` cannot be given: the state's parameter, and bound ones."""

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Parameters":
        """Read from the signature of a function whose first parameter is the state."""
        name = quoted(getattr(function, "__qualname__", type(function).__name__))
        parameters = list(signature_of(function).parameters.values())
        if not parameters or parameters[0].kind >= inspect.Parameter.KEYWORD_ONLY:
            raise ActionError(f"{name} takes no state", remedy="make it the first parameter")
        required: list[str] = []
        optional: list[str] = []
        injected = []
        for each in parameters[1:]:
            needed = each.default is each.empty
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                continue
            if each.name.startswith("_") and each.name.endswith(INJECTED):
                injected.append(("__" + each.name.rpartition("__")[2], each.name))
            elif each.kind is not each.POSITIONAL_ONLY and not each.name.startswith("__"):
                (required if needed else optional).append(each.name)
            elif needed:
                raise ActionError(
                    f"The parameter {quoted(each.name)} of {name} can never be given",
                    remedy="inputs are passed by keyword, and their names do not start with __",
                )
        takes_any = parameters[-1].kind is inspect.Parameter.VAR_KEYWORD
        taken = frozenset({parameters[0].name, "self"} - {*required, *optional})
        return cls(tuple(required), tuple(optional), takes_any, tuple(injected), taken)

    def declared(self, required: Iterable[str], optional: Iterable[str]) -> "Parameters":
        """With the inputs that a class lists in the place of those in the signature."""
        required, optional = tuple(required), tuple(optional)
        asked_for = {name: name for name in required + optional if name in INJECTED}
        return Parameters(
            tuple(name for name in required if name not in INJECTED),
            tuple(name for name in optional if name not in INJECTED),
            injected=tuple((asked_for | dict(self.injected)).items()),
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
        return Parameters(required, optional, self.takes_any, self.injected, self.taken | bound)

    @property
    def names(self) -> tuple[str, ...]:
        return self.required + self.optional

    @cached_property
    def takes_some(self) -> bool:
        return bool(self.names or self.takes_any or self.injected)

    def accepts(self, name: str) -> bool:
        if name in self.required or name in self.optional:
            return True
        return self.takes_any and name not in self.taken

    def are_met_by(self, inputs: Mapping[str, Any]) -> bool:
        return all(name in inputs for name in self.required) and all(map(self.accepts, inputs))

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
