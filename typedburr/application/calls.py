"""The arguments of the running methods, checked before any step."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from typedburr.actions.decorator import Yields
from typedburr.errors import ActionError, GraphError, HookError, InputError, TypedBurrError
from typedburr.graph import Graph
from typedburr.graph.checks import halt_group
from typedburr.lifecycle import ExecuteMethod
from typedburr.lifecycle.dispatch import Hooks
from typedburr.wording import listed, near_match, quoted

Name = str | Yields[Any]
Names = Name | Iterable[Name] | None
"""A halt list. A decorated function stands for the actions that were made of it."""
Inputs = Mapping[str, Any] | None

_NONE: frozenset[str] = frozenset()
_MANNERS = {
    method.value: (
        method,
        method.value[0] == "a",
        "iterate" in method.value,
        "stream" in method.value,
    )
    for method in ExecuteMethod
}
"""The first four fields of a ``Call``, for each running method."""


@dataclass(slots=True)
class Call:
    """What one call of a running method asks for."""

    method: ExecuteMethod
    can_wait: bool
    """Whether the driver is async."""
    reports_steps: bool
    """Whether to yield each step and return the halt, or else to yield just the halt."""
    streams: bool
    """Whether to yield the items of the steps that it reports."""
    inputs: Mapping[str, Any]
    halt_before: frozenset[str]
    halt_after: frozenset[str]
    max_steps: int | None

    def shows(self, action: str, graph: Graph) -> bool:
        """Whether the consumer is to get the items of ``action``."""
        is_last = action in self.halt_after or not graph._exits[action]
        return self.streams and (self.reports_steps or is_last)


def refuse_sync(method: ExecuteMethod, action: str | None, hook: str | None) -> TypedBurrError:
    remedy = f"use a{method.value}()"
    if action is None:
        return HookError(f"{method.value}() cannot await {hook}", remedy=remedy)
    problem = f"{method.value}() cannot run the async action {quoted(action)}"
    return ActionError(problem, action=action, remedy=remedy)


class Calls:
    """Makes the ``Call`` for a running method of one application, or refuses its arguments."""

    __slots__ = ("_async_parts", "_graph", "_inputs", "_names", "plain_step")

    def __init__(self, graph: Graph, hooks: Hooks) -> None:
        self._graph = graph
        self._names = frozenset(graph._plans)
        self._inputs: set[str] = set()
        first_async = None
        for plan in graph._plans.values():
            if plan.takes_arguments:
                self._inputs.update(plan.parameters.names)
            if plan.is_async and first_async is None:
                first_async = plan.name
        parts = first_async, hooks.first_async
        self._async_parts = parts if any(parts) else None
        self.plain_step = None if self._async_parts else self.one_step("step", None)
        """For ``step()`` without inputs, unless that is refused."""

    def one_step(self, method: str, inputs: Inputs) -> Call:
        return Call(*self._manner(method), self._checked(inputs), _NONE, self._names, None)

    def until_halt(
        self, method: str, before: Names, after: Names, inputs: Inputs, max_steps: int | None
    ) -> Call:
        manner = self._manner(method)
        if max_steps is not None and not (isinstance(max_steps, int) and max_steps >= 0):
            remedy = "pass 0 or more, or None for no limit"
            raise InputError("max_steps is not a count", key="max_steps", remedy=remedy)
        halts = self._group(before, "halt_before"), self._group(after, "halt_after")
        return Call(*manner, self._checked(inputs), *halts, max_steps)

    def _manner(self, method: str) -> tuple[ExecuteMethod, bool, bool, bool]:
        manner = _MANNERS[method]
        if self._async_parts and not manner[1]:
            raise refuse_sync(manner[0], *self._async_parts)
        return manner

    def _checked(self, inputs: Inputs) -> Mapping[str, Any]:
        if inputs is None:
            return {}
        if type(inputs) is not dict and not isinstance(inputs, Mapping):
            problem = f"inputs is a {type(inputs).__name__}, not a mapping"
            raise InputError(problem, remedy='write inputs={"name": value}')
        for name in inputs:
            if name not in self._inputs:
                self._check_unlisted(name)
        return dict(inputs)

    def _check_unlisted(self, name: object) -> None:
        if not isinstance(name, str) or name.startswith("__"):
            remedy = "names are strings, and those that start with __ are typedburr's"
            raise InputError(f"{quoted(name)} cannot be an input", key=str(name), remedy=remedy)
        if not any(plan.parameters.accepts(name) for plan in self._graph._plans.values()):
            raise InputError(
                f"No action takes the input {quoted(name)}",
                key=name,
                suggestion=near_match(name, self._inputs),
                remedy=f"the actions take {listed(sorted(self._inputs))}",
            )

    def _group(self, given: Names, role: str) -> frozenset[str]:
        if given is None:
            return _NONE
        several = isinstance(given, Iterable) and not isinstance(given, str)
        entries: Any = given if several else [given]
        names = [name for entry in entries for name in self._named_by(entry, role)]
        if self._names.issuperset(names):
            return frozenset(names)
        return halt_group(self._graph._plans.values(), names, role)

    def _named_by(self, entry: object, role: str) -> list[str]:
        if isinstance(entry, str):
            return [str.__str__(entry)]  # an enum's value
        function = getattr(getattr(entry, "action_function", None), "fn", None)
        if function is None:
            return [repr(entry)]
        plans = self._graph._plans.values()
        names = [plan.name for plan in plans if getattr(plan.action, "fn", None) == function]
        if not names:
            problem = f"{role} has {entry!r}, which is not in the graph"
            raise GraphError(problem, remedy="pass the name that it is registered under")
        return names
