"""The arguments of the running methods, checked before any step."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from typedburr.actions.decorator import Yields
from typedburr.errors import ActionError, GraphError, HookError, InputError, TypedBurrError
from typedburr.graph import Graph
from typedburr.graph.checks import halt_group
from typedburr.lifecycle import ExecuteMethod
from typedburr.wording import kind_in_words, listed, near_match, quoted

Name = str | Yields[Any]
Names = Name | Iterable[Name] | None
"""A halt list. A decorated function stands for the actions that were made of it."""
Inputs = Mapping[str, Any] | None

_NONE: frozenset[str] = frozenset()


class Mode(NamedTuple):
    """How a running method is driven, and what it yields."""

    method: ExecuteMethod
    can_wait: bool
    reports_steps: bool = False
    streams: bool = False
    reports_events: bool = False
    is_one_step: bool = False


_SYNC_MODES = {
    "step": {"is_one_step": True},
    "run": {},
    "iterate": {"reports_steps": True},
    "stream_result": {"streams": True},
    "stream_iterate": {"reports_steps": True, "streams": True},
}
MODES = {
    prefix + name: Mode(ExecuteMethod(prefix + name), prefix == "a", **flags)
    for name, flags in _SYNC_MODES.items()
    for prefix in ("", "a")
}
MODES["events"] = MODES["run"]._replace(reports_events=True)
MODES["aevents"] = MODES["arun"]._replace(reports_events=True)


@dataclass(slots=True)
class Call:
    """What one call of a running method asks for. It begins with the fields of its ``Mode``."""

    method: ExecuteMethod
    can_wait: bool
    """Whether the driver is async."""
    reports_steps: bool
    """Whether to yield each step and return the halt, or else to yield just the halt."""
    streams: bool
    """Whether to yield the items of the steps that it reports."""
    reports_events: bool
    """Whether to yield each event before the halt."""
    is_one_step: bool
    inputs: Mapping[str, Any]
    halt_before: frozenset[str]
    halt_after: frozenset[str]
    max_steps: int | None
    inherited: Any = None
    """Only in a child's run, which yields no halt: what its parent shares with nested parents."""
    mailbox: Any = None
    """Only in the run of a child on another thread or task: where to ``put`` its events."""

    def shows(self, action: str, graph: Graph) -> bool:
        """Whether the run is to yield the items of ``action``."""
        if self.reports_events:
            return self.mailbox is None
        is_last = action in self.halt_after or not graph.exits[action]
        return self.streams and (self.reports_steps or is_last)


def refuse_sync(method: str, action: str | None, hook: str | None) -> TypedBurrError:
    remedy = f"use a{method}()"
    if action is None:
        return HookError(f"{method}() cannot await {hook}", remedy=remedy)
    problem = f"{method}() cannot run the async action {quoted(action)}"
    return ActionError(problem, action=action, remedy=remedy)


class Calls:
    """Makes the ``Call`` for a running method of one application, or refuses its arguments."""

    __slots__ = ("_async_parts", "_graph", "_inputs", "_names", "plain_step")

    def __init__(self, graph: Graph, async_adapter: str | None = None) -> None:
        """``async_adapter`` names a hook or a persister that a sync call could not wait for."""
        self._graph = graph
        self._names = frozenset(graph.plans)
        self._inputs: set[str] = set()
        first_async = None
        for plan in graph.plans.values():
            if plan.takes_arguments and not plan.waits:
                self._inputs.update(plan.parameters.names)
            if plan.is_async and first_async is None:
                first_async = plan.name
        parts = first_async, async_adapter
        self._async_parts = parts if any(parts) else None
        self.plain_step = None if self._async_parts else self.one_step("step", None)
        """For ``step()`` without inputs, unless that is refused."""

    def one_step(self, method: str, inputs: Inputs) -> Call:
        return Call(*self._mode(method), self._checked(inputs), _NONE, self._names, None)

    def until_halt(
        self, method: str, before: Names, after: Names, inputs: Inputs, max_steps: int | None
    ) -> Call:
        mode = self._mode(method)
        if max_steps is not None and not (isinstance(max_steps, int) and max_steps >= 0):
            remedy = "pass 0 or more, or None for no limit"
            raise InputError("max_steps is not a count", key="max_steps", remedy=remedy)
        halts = self.group(before, "halt_before"), self.group(after, "halt_after")
        return Call(*mode, self._checked(inputs), *halts, max_steps)

    def _mode(self, method: str) -> Mode:
        mode = MODES[method]
        if self._async_parts and not mode.can_wait:
            raise refuse_sync(method, *self._async_parts)
        return mode

    def _checked(self, inputs: Inputs) -> Mapping[str, Any]:
        if inputs is None:
            return {}
        if type(inputs) is not dict and not isinstance(inputs, Mapping):
            problem = f"inputs is {kind_in_words(inputs)}, not a mapping"
            raise InputError(problem, remedy='write inputs={"name": value}')
        for name in inputs:
            if name not in self._inputs:
                self._check_unlisted(name)
        return dict(inputs)

    def _check_unlisted(self, name: object) -> None:
        if not isinstance(name, str) or name.startswith("__"):
            remedy = "names are strings, and those that start with __ are typedburr's"
            raise InputError(f"{quoted(name)} cannot be an input", key=str(name), remedy=remedy)
        takers = [plan for plan in self._graph.plans.values() if plan.parameters.accepts(name)]
        if takers and all(plan.waits for plan in takers):
            raise InputError(
                f"Action {quoted(takers[0].name)} takes {quoted(name)} from an answer, not inputs=",
                action=takers[0].name,
                key=name,
                remedy=f"call app.answer(request.id, {{{quoted(name)}: ...}}) once it waits",
            )
        if not takers:
            raise InputError(
                f"No action takes the input {quoted(name)}",
                key=name,
                suggestion=near_match(name, self._inputs),
                remedy=f"the actions take {listed(sorted(self._inputs))}",
            )

    def group(self, given: Names, role: str) -> frozenset[str]:
        """The actions that a halt list stands for."""
        if given is None:
            return _NONE
        several = isinstance(given, Iterable) and not isinstance(given, str)
        entries: Any = given if several else [given]
        names = [name for entry in entries for name in self._named_by(entry, role)]
        if self._names.issuperset(names):
            return frozenset(names)
        return halt_group(self._graph.plans.values(), names, role)

    def _named_by(self, entry: object, role: str) -> list[str]:
        if isinstance(entry, str):
            return [str.__str__(entry)]  # an enum's value
        function = getattr(getattr(entry, "action_function", None), "fn", None)
        if function is None:
            return [repr(entry)]
        plans = self._graph.plans.values()
        names = [plan.name for plan in plans if getattr(plan.action, "fn", None) == function]
        if not names:
            problem = f"{role} has {entry!r}, which is not in the graph"
            raise GraphError(problem, remedy="pass the name that it is registered under")
        return names
