"""One attempt at an action, from its view of the state to the state after it.

Every action in every way of running it goes through ``attempt``, so the contract is the same.
"""

from collections.abc import Awaitable, Generator
from inspect import isawaitable
from typing import TYPE_CHECKING, Any

from typedburr.actions.plan import Plan
from typedburr.application.calls import Call
from typedburr.application.context import ApplicationContext, Identity, running
from typedburr.drivers import Abandoned, Wait
from typedburr.errors import RequirementError, TypedBurrError, add_note
from typedburr.state import State
from typedburr.state.commit import commit
from typedburr.state.view import View, open_view
from typedburr.tracing import TracerFactory
from typedburr.values.copying import holds
from typedburr.values.frozen import InPlaceChange, spelling
from typedburr.wording import quoted

if TYPE_CHECKING:
    from typedburr.application.step import Step

Turn = tuple[Identity, int, tuple[State[Any], Plan, BaseException | None]]
"""Whose step it is, its number, and the decision to take it."""


class Stopped(RuntimeError):
    """Carries an action's ``StopIteration`` through the generators, which would replace it."""

    def __str__(self) -> str:
        return "An action raised StopIteration"


def raised(error: BaseException) -> BaseException:
    """``error`` as hooks and recovery are to see it."""
    carried = isinstance(error, (Stopped, Abandoned)) and error.args
    return error.args[0] if carried else error


def attempt(
    turn: Turn, call: Call, step: "Step | None"
) -> Generator[Any, Any, tuple[Any, State[Any]]]:
    """The action's result and the next state. Only an action that streams needs a ``step``."""
    _, number, (before, plan, _) = turn
    view = open_view(before, plan.contract, (before._position[0], number))
    outer = running.set(turn)
    try:
        for key in plan.requires:
            if view.get(key) is None:
                raise _unmet(plan, key, view)
        enter = plan.enter
        if plan.takes_arguments:
            outcome = enter(view, **_arguments(turn, call, step))
        else:
            outcome = enter(view)
        if step is not None and plan.streams:
            result, outcome = yield from step.relay(view, outcome)
        else:
            if call.can_wait and type(outcome) is not View and isawaitable(outcome):
                timed = plan.timeout is not None
                outcome = yield Wait(Allowance(plan).spend_on(outcome) if timed else outcome)
            if type(outcome) is View and plan.may_return_state:
                result = {}
            else:
                result, outcome = plan.action._finish_(view, outcome)
        return result, commit(view, outcome, (plan.name, number))
    except Exception as error:
        _attribute(error, view, number)
        if isinstance(error, StopIteration):
            raise Stopped(error) from error
        raise
    finally:
        try:
            running.reset(outer)
        except ValueError:  # an abandoned task is closed from outside its context
            pass


class Allowance:
    """What is left of an action's timeout. A stream's consumer does not use it up."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._seconds = plan.timeout or 0.0

    async def spend_on(self, work: Awaitable[Any]) -> Any:
        import asyncio

        clock = asyncio.get_running_loop().time
        deadline = clock() + self._seconds
        try:
            async with asyncio.timeout_at(deadline) as limit:
                return await work
        except TimeoutError as error:
            if limit.expired():
                name, seconds = quoted(self._plan.name), self._plan.timeout
                error.args = (f"Action {name} took longer than its timeout of {seconds} s",)
            raise
        finally:
            self._seconds = deadline - clock()


def _unmet(plan: Plan, key: str, state: State[Any]) -> RequirementError:
    found = "None" if key in state else "missing"
    return RequirementError(
        f"Action {quoted(plan.name)} requires {quoted(key)}, which is {found}",
        action=plan.name,
        key=key,
        remedy=f"write it on every path there, or guard the edge by when({key}__isnot=None)",
    )


def _arguments(turn: Turn, call: Call, step: "Step | None") -> dict[str, Any]:
    identity, number, (_, plan, _) = turn
    arguments = plan.parameters.pick(call.inputs, plan.name)
    for name, keyword in plan.parameters.injected:
        if name == "__context":
            arguments[keyword] = ApplicationContext.get()
        else:
            tracer = step.tracer if step else None
            arguments[keyword] = tracer or TracerFactory(plan.name, number, *identity[:2])
    return arguments


def _attribute(error: Exception, view: View, number: int) -> None:
    """Say on ``error`` which step it came from, and which key if it could not know."""
    contract = view._contract
    if isinstance(error, InPlaceChange) and error.key is None:
        for key in (*contract.reads, *contract.writes):
            if key in view._committed and holds(view._committed[key], error.target):
                error.name_key(key)
                error.remedy = spelling(key, view._committed[key])
                break
    if isinstance(error, TypedBurrError) and error.action is None:
        error.action = contract.action
    add_note(error, f"Raised in action {quoted(contract.action)}, at step {number}")
