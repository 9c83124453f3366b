"""The arguments of the running methods, checked before any step."""

from collections.abc import Iterable, Mapping
from typing import Any

from typedburr.analysis import facts
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules import unknown_action
from typedburr.analysis.wording import listed, near_match, quoted
from typedburr.application.engine import Halting
from typedburr.errors import ActionError, GraphError, InputError
from typedburr.graph import Graph
from typedburr.graph.builder import graph_error

Names = str | Iterable[str] | None


class Calls:
    def __init__(self, graph: Graph) -> None:
        self._plans = plans = graph._plans
        self._inputs = {name for plan in plans.values() for name in plan.parameters.names}
        self.first_async = next((plan.name for plan in plans.values() if plan.is_async), None)
        self.one_step = Halting(after=frozenset(plans))

    def refuse_sync(self, method: str) -> ActionError:
        return ActionError(
            f"{method}() cannot run the async action {quoted(self.first_async)}",
            action=self.first_async,
            remedy=f"use a{method}()",
        )

    def inputs(self, inputs: Mapping[str, Any]) -> Mapping[str, Any]:
        for name in inputs:
            if name not in self._inputs:
                self._check_unlisted(name)
        return dict(inputs)

    def _check_unlisted(self, name: object) -> None:
        if not isinstance(name, str) or name.startswith("__"):
            remedy = "names are strings, and those that start with __ are typedburr's"
            raise InputError(f"{quoted(name)} cannot be an input", key=str(name), remedy=remedy)
        if not any(plan.parameters.accepts(name) for plan in self._plans.values()):
            raise InputError(
                f"No action takes the input {quoted(name)}",
                key=name,
                suggestion=near_match(name, self._inputs),
                remedy=f"the actions take {listed(sorted(self._inputs))}",
            )

    def halting(self, before: Names, after: Names, max_steps: int | None) -> Halting:
        if max_steps is not None and not (isinstance(max_steps, int) and max_steps >= 0):
            raise InputError("max_steps is a whole number, at least 0", key="max_steps")
        return Halting(
            self._group(before, "halt_before"), self._group(after, "halt_after"), max_steps
        )

    def _group(self, given: Names, role: str) -> frozenset[str]:
        names = [given] if isinstance(given, str) else list(given or ())
        if all(name in self._plans for name in names):
            return frozenset(names)
        nodes = (facts.Node(facts.Name(p.name), frozenset(p.tags)) for p in self._plans.values())
        graph = facts.GraphFacts(tuple(nodes))
        halts = tuple(
            (role, facts.Name(name if isinstance(name, str) else repr(name))) for name in names
        )
        findings = list(unknown_action.on_call(facts.CallFacts(graph, halts)))
        if findings:
            raise GraphError.of([graph_error(finding) for finding in findings])
        return frozenset(Layout(graph).members(names))
