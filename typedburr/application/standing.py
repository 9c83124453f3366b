"""``Standing``: where an application stands between two steps."""

from collections.abc import Iterable
from typing import Any

from typedburr.actions.plan import Plan
from typedburr.application.waits import NO_WAITS, Waits
from typedburr.graph import ApplicationGraph
from typedburr.state import State
from typedburr.state.access import position_of
from typedburr.state.commit import replacement


class Standing:
    """A state, with the action that runs on it next.

    An application moves by replacing its one ``Standing``, so that no thread or interrupt can pair
    an action or an answer with the wrong state.
    """

    # The defaults are the class's, as most steps set nothing but the state and the plan.
    plan: Plan | None = None
    """The next action, once it ``is_decided``."""
    is_decided = False
    error: BaseException | None = None
    """The failure that led to ``plan`` by an error edge. It is not stored."""
    resume_by: str | None = None
    """If an error edge led to ``plan``: the action to run on resuming."""
    waits: Waits = NO_WAITS
    children: Any = None
    """What an action keeps of its children, until its step completes."""
    _condition_error: Exception | None = None

    def __init__(self, state: State[Any]) -> None:
        self.state = state

    def __getstate__(self) -> dict[str, Any]:
        """An exception may not survive pickling, so a copy runs the failed action again."""
        if self.error is not None and not self.waits.requests:
            return {"state": self.state}
        return vars(self) | {"error": None, "_condition_error": None}

    def decide(self, graph: ApplicationGraph) -> Plan | None:
        """The next action. Conditions are evaluated once."""
        if not self.is_decided:
            if self._condition_error is not None:
                raise vars(self).pop("_condition_error")
            self.plan = graph.follow(position_of(self.state)[0], self.state)
            self.is_decided = True
        return self.plan

    def decide_early(self, graph: ApplicationGraph) -> None:
        """Before the next action is asked for. A condition that fails raises only then."""
        try:
            self.decide(graph)
        except Exception as error:
            self._condition_error = error

    def is_ready(self) -> bool:
        """Whether the action's requirements are met. If not, nobody is asked for an answer."""
        plan = self.plan
        return plan is not None and all(self.state.get(key) is not None for key in plan.requires)

    def but(self, **changes: Any) -> "Standing":
        changed = Standing(self.state)
        vars(changed).update(vars(self), **changes)
        return changed

    def going_to(self, plan: Plan | None) -> "Standing":
        """With an action that no condition has chosen, and no requests."""
        return Standing(self.state).but(plan=plan, is_decided=True)

    def after_update(
        self, state: State[Any], changed: Iterable[str], graph: ApplicationGraph
    ) -> "Standing":
        """With ``state`` in the place of its own, at the same position.

        The requests and answers stay if the action does, and reads no key that has ``changed``.
        """
        after = Standing(state)
        if self.resume_by is not None or position_of(state)[0] not in graph.exits:
            after = after.going_to(self.plan).but(error=self.error, resume_by=self.resume_by)
        if self.plan is None or not (self.waits.requests or self.children):
            return after
        after.decide_early(graph)
        changed = self.plan.contract.read_set.intersection(changed)
        if after.plan == self.plan and (not changed or changed <= self.waits.unaltered(state)):
            return after.but(waits=self.waits, children=self.children)
        return after

    def after_edits_in_place(self) -> "Standing":
        """If a value that the request shows has been edited: with that written, and no request."""
        state = self.state
        if len(self.waits.unaltered(state)) == len(self.waits.fingerprints):
            return self
        return self.but(state=replacement(state, state, position_of(state)), waits=NO_WAITS)
