"""The semantics of a step and of the loop, written once.

``Engine.run`` is a generator that does no waiting of its own. It yields a finished step for its
driver to hand on, or a ``Wait`` for its driver to see through. The sync and async methods of
``Application`` differ only in the driver that they use.
"""

from collections.abc import Awaitable, Generator, Mapping
from threading import Lock
from typing import Any, NamedTuple

from typedburr.actions import Action
from typedburr.actions.plan import Plan
from typedburr.analysis.wording import quoted
from typedburr.application.context import ApplicationContext, Identity, running
from typedburr.errors import ApplicationBusyError, StepLimitError, TypedBurrError
from typedburr.graph import ApplicationGraph
from typedburr.state import State
from typedburr.state.commit import commit
from typedburr.state.copying import holds
from typedburr.state.frozen import InPlaceChange, spelling
from typedburr.state.view import View, open_view

Step = tuple[Action, dict[str, Any], State[Any]]
Halt = tuple[Any, Any, State[Any]]
"""Where a call stopped: an action, its result unless it has yet to run, and the state."""


class Wait(NamedTuple):
    """Asks the driver to await something, and to send back its value or throw in its error."""

    awaitable: Awaitable[Any]


Run = Generator[Step | Wait, Any, Halt]


class Halting(NamedTuple):
    before: frozenset[str] = frozenset()
    after: frozenset[str] = frozenset()
    max_steps: int | None = None


_UNDECIDED: Any = object()


class Engine:
    """The moving parts of an application."""

    __slots__ = ("_busy", "_upcoming", "graph", "identity", "sequence_id", "state")

    def __init__(self, graph: ApplicationGraph, state: State[Any], identity: Identity) -> None:
        self.graph = graph
        self.identity = identity
        self.state = state
        self.sequence_id = state._position[1]
        """The number of the last step that was started, even if it failed."""
        self._upcoming: Plan | None = _UNDECIDED
        self._busy = Lock()

    def upcoming(self) -> Plan | None:
        """The action that runs next. Conditions are evaluated once for each state."""
        plan = self._upcoming
        if plan is _UNDECIDED:
            state = self.state
            prior = state._position[0]
            if prior is None:
                plan = self.graph._plans[self.graph.entrypoint.name]
            else:
                plan = self.graph._follow(prior, state)
            if state is self.state:  # another thread may have stepped meanwhile
                self._upcoming = plan
        return plan

    def run(self, inputs: Mapping[str, Any], halting: Halting, report: bool) -> Run:
        """Take steps until one of them halts. With ``report``, yield each as it is committed."""
        before, after, steps_left = halting
        halt: Halt = (None, None, self.state)
        busy = self._busy
        if not busy.acquire(False):
            raise _busy()
        held = True
        try:
            while (plan := self.upcoming()) is not None:
                if steps_left is not None:
                    if steps_left == 0:
                        raise _over_the_limit(plan, halting)
                    steps_left -= 1

                state, name = self.state, plan.name
                number = self.sequence_id = 0 if self.sequence_id is None else self.sequence_id + 1
                view = open_view(state, plan.contract, (state._position[0], number))
                outer = running.set((self.identity, number, name))
                try:
                    if plan.takes_arguments:
                        outcome = plan.call(view, **_arguments(plan, inputs))
                    else:
                        outcome = plan.call(view)
                    if plan.is_async:
                        outcome = yield Wait(outcome)
                    result, returned = plan.finish(view, outcome)
                    self.state = state = commit(view, returned, (name, number))
                    self._upcoming = _UNDECIDED
                except Exception as error:
                    _attribute(error, view, number)
                    raise
                finally:
                    running.reset(outer)

                halt = (plan.action, result, state)
                if report:  # the caller may use the application until it asks for more
                    held = False
                    busy.release()
                    yield halt
                    if not (held := busy.acquire(False)):
                        raise _busy()
                if before and (plan := self.upcoming()) is not None and plan.name in before:
                    return plan.action, None, self.state
                if name in after:
                    break
            return halt
        finally:
            if held:
                busy.release()

    def replace_state(self, make: Any) -> None:
        """Put ``make(state)`` in the place of the state, between steps."""
        if not self._busy.acquire(False):
            raise _busy()
        try:
            self.state = make(self.state)
            self._upcoming = _UNDECIDED
        finally:
            self._busy.release()


def _arguments(plan: Plan, inputs: Mapping[str, Any]) -> dict[str, Any]:
    parameters = plan.parameters
    arguments = parameters.pick(inputs, plan.name)
    if parameters.context is not None:
        arguments[parameters.context] = ApplicationContext.get()
    return arguments


def _attribute(error: Exception, view: View, number: int) -> None:
    """Say on ``error`` which step it came from, and which key if it could not know."""
    contract = view._contract
    if isinstance(error, InPlaceChange) and error.key is None:
        for key in (*contract.reads, *contract.writes):
            if key in view._committed and holds(view._committed[key], error.target, set()):
                error.name_key(key)
                error.remedy = spelling(key, view._committed[key])
                break
    if isinstance(error, TypedBurrError) and error.action is None:
        error.action = contract.action
    error.add_note(f"Raised in action {quoted(contract.action)}, at step {number}")


def _busy() -> ApplicationBusyError:
    return ApplicationBusyError(
        "The application is in the middle of a step",
        remedy="wait for that call to return, or build one application for each thread or task",
    )


def _over_the_limit(plan: Plan, halting: Halting) -> StepLimitError:
    return StepLimitError(
        f"No halt after max_steps={halting.max_steps}; the next action is {quoted(plan.name)}",
        action=plan.name,
        remedy="look for a loop with no way out, or call again to go on",
    )
