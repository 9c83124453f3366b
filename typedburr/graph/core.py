"""A checked graph of actions, and the way from one action to the next."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from typedburr.actions import Action
from typedburr.actions.plan import Plan
from typedburr.errors import GraphError, TypedBurrError, add_note
from typedburr.graph import drawing
from typedburr.graph.conditions import Condition, default
from typedburr.graph.failures import ErrorCondition
from typedburr.state import State
from typedburr.wording import listed, near_match, quoted


class Transition(NamedTuple):
    from_: Action
    to: Action
    condition: Condition


class Graph:
    """Actions and transitions, as ``GraphBuilder.build`` returns them."""

    def __init__(self, plans: Iterable[Plan], edges: Iterable[tuple[str, str, Condition]]) -> None:
        self.plans = {plan.name: plan for plan in plans}
        self.edges = list(edges)
        self.exits: dict[str | None, list[tuple[Condition, Plan]]] = {n: [] for n in self.plans}
        self.error_exits: dict[str, list[tuple[ErrorCondition, Plan]]] = {}
        for source, target, condition in self.edges:
            if type(condition) is ErrorCondition:
                self.error_exits.setdefault(source, []).append((condition, self.plans[target]))
            else:
                self.exits[source].append((condition, self.plans[target]))
        contracts = [plan.contract for plan in self.plans.values()]
        declared = frozenset([key for each in contracts for key in each.reads + each.writes])
        for contract in contracts:
            contract.known_keys = declared
        self.has_waits = any(plan.waits for plan in self.plans.values())
        self.bare_actions = frozenset(name for name in self.plans if self._is_bare(name))
        """Those whose steps are one attempt, with nothing to decide before or after it."""

    @property
    def actions(self) -> list[Action]:
        return [plan.action for plan in self.plans.values()]

    @property
    def transitions(self) -> list[Transition]:
        """In the order they are tried, with one for each action of a list or a tag."""
        plans = self.plans
        return [Transition(plans[a].action, plans[b].action, test) for a, b, test in self.edges]

    def get_action(self, action_name: str) -> Action:
        return self._plan(action_name).action

    def get_actions_by_tag(self, tag: str) -> list[Action]:
        tagged = [plan.action for plan in self.plans.values() if tag in plan.tags]
        if not tagged:
            tags = {each for plan in self.plans.values() for each in plan.tags}
            raise GraphError(
                f"No action has the tag {quoted(tag)}",
                suggestion=near_match(tag, tags),
                remedy=f"the tags are {listed(sorted(tags))}",
            )
        return tagged

    def get_next_node(
        self, prior_step: str | None, state: State[Any], entrypoint: str
    ) -> Action | None:
        """The action to run after ``prior_step``, or ``None`` if no transition is taken."""
        if prior_step is None:
            return self.get_action(entrypoint)
        plan = self.follow(self._plan(prior_step).name, state)
        return plan.action if plan else None

    visualize = drawing.visualize

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> object:
        return self.visualize()._repr_mimebundle_(include, exclude)

    def _is_bare(self, name: str) -> bool:
        plan = self.plans[name]
        if self.has_waits and (plan.waits or any(target.waits for _, target in self.exits[name])):
            return False
        return not (plan.retry or plan.streams or plan.runs_children or name in self.error_exits)

    def _plan(self, name: str) -> Plan:
        if name not in self.plans:
            raise GraphError(
                f"The graph has no action {quoted(name)}",
                suggestion=near_match(name, self.plans),
                remedy=f"its actions are {listed(self.plans)}",
            )
        return self.plans[name]

    def follow(self, source: str | None, state: State[Any]) -> Plan | None:
        """The target of the first transition from ``source`` whose condition holds."""
        for condition, target in self.exits[source]:
            try:
                if condition is default or condition.holds(state):
                    return target
            except Exception as error:
                _attribute(error, str(source), target.name)
                raise
        return None

    def follow_failure(self, source: str, state: State[Any], failure: BaseException) -> Plan | None:
        """The target of the first error edge from ``source`` that catches ``failure``."""
        for condition, target in self.error_exits.get(source, ()):
            try:
                if condition.catches(failure, state):
                    return target
            except Exception as error:
                _attribute(error, source, target.name)
                raise
        return None


def _attribute(error: Exception, source: str, target: str) -> None:
    if isinstance(error, TypedBurrError) and error.edge is None:
        error.edge = source, target
    edge = f"{quoted(source)} -> {quoted(target)}"
    add_note(error, f"Raised by the condition of the transition {edge}")


class ApplicationGraph(Graph):
    """An application's graph, which has an entrypoint."""

    def __init__(
        self, plans: Iterable[Plan], edges: Iterable[tuple[str, str, Condition]], entrypoint: str
    ) -> None:
        super().__init__(plans, edges)
        first = self.plans[entrypoint]
        self.entrypoint = first.action
        self.exits[None] = [(default, first)]  # the way on from no action at all

    def check_position(self, prior: str | None) -> None:
        """Refuse a State that another graph has left off."""
        if prior not in self.exits:
            raise GraphError(
                f"The state comes from after the action {quoted(prior)}, which this graph lacks",
                action=prior,
                key="__PRIOR_STEP",
                suggestion=near_match(prior, self.plans),
                remedy='to start at the entrypoint, pass state.wipe(delete=["__PRIOR_STEP"])',
            )
