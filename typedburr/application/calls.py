"""The arguments of the running methods, checked before any step."""

from collections.abc import Iterable, Mapping
from typing import Any

from typedburr.analysis.wording import listed, near_match, quoted
from typedburr.application.engine import Call
from typedburr.errors import ActionError, InputError
from typedburr.graph import Graph
from typedburr.graph.checks import halt_group

Names = str | Iterable[str] | None
Inputs = Mapping[str, Any] | None

_NONE: frozenset[str] = frozenset()


class Calls:
    """Makes the ``Call`` for a running method of one graph, or refuses its arguments."""

    __slots__ = ("_first_async", "_graph", "_inputs", "_names", "plain_step")

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._names = frozenset(graph._plans)
        self._inputs: set[str] = set()
        self._first_async = None
        for plan in graph._plans.values():
            if plan.takes_arguments:
                self._inputs.update(plan.parameters.names)
            if plan.is_async and self._first_async is None:
                self._first_async = plan.name
        self.plain_step = None if self._first_async else self.one_step(None, can_wait=False)
        """For ``step()`` without inputs, unless that is refused."""

    def one_step(self, inputs: Inputs, *, can_wait: bool) -> Call:
        if self._first_async and not can_wait:
            raise self._refuse_sync("step")
        return Call(self._checked(inputs), _NONE, self._names, None, can_wait, False)

    def until_halt(
        self,
        before: Names,
        after: Names,
        inputs: Inputs,
        max_steps: int | None,
        *,
        can_wait: bool,
        reports_steps: bool,
    ) -> Call:
        if self._first_async and not can_wait:
            raise self._refuse_sync("iterate" if reports_steps else "run")
        if max_steps is not None and not (isinstance(max_steps, int) and max_steps >= 0):
            remedy = "pass 0 or more, or None for no limit"
            raise InputError("max_steps is not a count", key="max_steps", remedy=remedy)
        halts = self._group(before, "halt_before"), self._group(after, "halt_after")
        return Call(self._checked(inputs), *halts, max_steps, can_wait, reports_steps)

    def _refuse_sync(self, method: str) -> ActionError:
        return ActionError(
            f"{method}() cannot run the async action {quoted(self._first_async)}",
            action=self._first_async,
            remedy=f"use a{method}()",
        )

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
        names = [
            str.__str__(name) if isinstance(name, str) else repr(name)
            for name in (given if several else [given])
        ]
        if self._names.issuperset(names):
            return frozenset(names)
        return halt_group(self._graph._plans.values(), names, role)
