"""The semantics of a step and of the loop, written once.

``Engine.run`` is a generator that does no waiting of its own. It yields what its driver is to
hand on, or a ``Wait`` for its driver to see through. The sync and async methods of
``Application`` differ only in how they drive it.
"""

from collections.abc import Awaitable, Callable, Generator, Mapping
from dataclasses import dataclass
from inspect import isawaitable
from threading import Lock
from typing import Any, NamedTuple

from typedburr.actions.plan import Plan
from typedburr.analysis.wording import quoted
from typedburr.application.context import ApplicationContext, Identity, running
from typedburr.errors import ApplicationBusyError, StepLimitError, TypedBurrError, add_note
from typedburr.graph import ApplicationGraph
from typedburr.state import State
from typedburr.state.commit import commit
from typedburr.state.copying import holds
from typedburr.state.frozen import InPlaceChange, spelling
from typedburr.state.view import View, open_view

Run = Generator[Any, Any, Any]
"""Apart from a ``Wait``, what it yields and returns is an action, a result and a state."""


class Wait(NamedTuple):
    """Asks the driver to await something, and to send back its value or throw in its error."""

    awaitable: Awaitable[Any]


class Stopped(Exception):
    """Carries an action's ``StopIteration`` out of the generator, which would replace it."""


@dataclass(slots=True)
class Call:
    """What one call of a running method asks for."""

    inputs: Mapping[str, Any]
    halt_before: frozenset[str]
    halt_after: frozenset[str]
    max_steps: int | None
    can_wait: bool
    """Whether the driver is async."""
    reports_steps: bool
    """Whether to yield each step and return the halt, or else to yield just the halt."""


class Engine:
    """The moving parts of an application."""

    __slots__ = ("_busy", "_decision", "graph", "identity", "sequence_id", "state")

    def __init__(self, graph: ApplicationGraph, state: State[Any], identity: Identity) -> None:
        self.graph = graph
        self.identity = identity
        self.state = state
        self.sequence_id = state._position[1]
        """The number of the last step that was started, even if it failed."""
        # One value, so that no thread or interrupt can pair an action with the wrong state.
        self._decision: tuple[State[Any] | None, Plan | None] = None, None
        self._busy = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is between steps, and has a lock of its own."""
        slots = {"sequence_id": self.sequence_id}
        return Engine, (self.graph, self.state, self.identity), (None, slots)

    def upcoming(self) -> Plan | None:
        """The action that runs next. Conditions are evaluated once for each state."""
        decided_for, plan = self._decision
        state = self.state
        if decided_for is not state:
            plan = self.graph._follow(state._position[0], state)
            self._decision = state, plan
        return plan

    def run(self, call: Call) -> Run:
        """Take steps until one of them halts."""
        steps_left = call.max_steps
        action = None
        result: dict[str, Any] | None = None
        busy = self._busy
        if not (held := busy.acquire(False)):
            raise self._refusal()
        try:
            while (plan := self.upcoming()) is not None:
                if steps_left is not None:
                    if steps_left == 0:
                        raise _over_the_limit(plan, call)
                    steps_left -= 1

                state, name = self.state, plan.name
                number = self.sequence_id = 0 if self.sequence_id is None else self.sequence_id + 1
                view = open_view(state, plan.contract, (state._position[0], number))
                outer = running.set((self.identity, number, name))
                try:
                    enter = plan.enter
                    if plan.takes_arguments:
                        outcome = enter(view, **_arguments(plan, call.inputs))
                    else:
                        outcome = enter(view)
                    if call.can_wait and type(outcome) is not View and isawaitable(outcome):
                        outcome = yield Wait(outcome)
                    if type(outcome) is View and plan.may_return_state:
                        result = {}
                    else:
                        result, outcome = plan.action._finish(view, outcome)
                    self.state = state = commit(view, outcome, (name, number))
                except Exception as error:
                    _attribute(error, view, number)
                    plain_call = not (call.can_wait or call.reports_steps)
                    if plain_call and isinstance(error, StopIteration):
                        raise Stopped(error) from None
                    raise
                finally:
                    try:
                        running.reset(outer)
                    except ValueError:  # an abandoned task is closed from outside its context
                        pass

                action = plan.action
                if call.reports_steps:  # the caller may use the application until it asks for more
                    held = False
                    busy.release()
                    yield action, result, state
                    if not (held := busy.acquire(False)):
                        raise self._refusal()
                if call.halt_before and (plan := self.upcoming()) and plan.name in call.halt_before:
                    action, result = plan.action, None
                    break
                if name in call.halt_after:
                    break
            halt = action, result, self.state
        finally:
            if held:
                busy.release()
        if call.reports_steps:
            return halt
        yield halt  # to take a generator's return value costs an exception, a fifth of a step

    def replace_state(self, make: Callable[[State[Any]], State[Any]]) -> None:
        """Put ``make(state)`` in the place of the state, between steps."""
        if not self._busy.acquire(False):
            raise self._refusal()
        try:
            self.state = make(self.state)
        finally:
            self._busy.release()

    def _refusal(self) -> ApplicationBusyError:
        plan = self._decision[1]
        return ApplicationBusyError(
            "The application is busy" + (f" running action {quoted(plan.name)}" if plan else ""),
            action=plan.name if plan else None,
            remedy="wait for that call to return, or build one application for each thread or task",
        )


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
    add_note(error, f"Raised in action {quoted(contract.action)}, at step {number}")


def _over_the_limit(plan: Plan, call: Call) -> StepLimitError:
    return StepLimitError(
        f"No halt after max_steps={call.max_steps}; the next action is {quoted(plan.name)}",
        action=plan.name,
        remedy="look for a loop with no way out, or call again to go on",
    )
