"""One attempt at an action, from its view of the state to the state after it.

Every action in every way of running it goes through ``attempt``, so the contract is the same.
"""

from functools import partial
from inspect import isawaitable
from typing import Any, cast

from typedburr.actions.plan import Plan
from typedburr.application.blocking import WorkerThread
from typedburr.application.children import ActionWithChildren
from typedburr.application.context import running
from typedburr.application.relay import Relay
from typedburr.application.step import Step
from typedburr.application.timeouts import Allowance
from typedburr.drivers import Routine, Stopped, Wait
from typedburr.errors import RequirementError, TypedBurrError, add_note
from typedburr.state import State
from typedburr.state.access import find_mutated_key, position_of
from typedburr.state.commit import commit
from typedburr.state.view import View, open_view
from typedburr.wording import quoted


def attempt(step: Step) -> Routine[tuple[Any, State[Any]]]:
    """The action's result and the next state."""
    plan, number, before = step.plan, step.sequence_id, step.standing.state
    view = open_view(before, plan.contract, (position_of(before)[0], number))
    outer = None
    try:
        outer = running.set(step)
        if plan.is_plain:
            enter = plan.enter
            outcome = (
                enter(view, **step.arguments(step.inputs)) if plan.takes_arguments else enter(view)
            )
        else:
            _check_readiness(step)
            if plan.runs_children:
                parent = cast(ActionWithChildren, plan.action)
                result, outcome = yield from parent._run_children_(view, step)
                return result, commit(view, outcome, (plan.name, number))
            if plan.streams:
                result, outcome = yield from Relay(step).run(view, step.arguments(step.inputs))
                return result, commit(view, outcome, (plan.name, number))
            outcome = yield from _entered(step, view)
        if type(outcome) is View and plan.may_return_state:
            return {}, commit(view, outcome, (plan.name, number))
        if step.call.can_wait and isawaitable(outcome):
            timed = plan.timeout is not None
            outcome = yield Wait(Allowance(plan).spend_on(outcome) if timed else outcome)
        result, outcome = plan.action._finish_(view, outcome)
        return result, commit(view, outcome, (plan.name, number))
    except Exception as error:
        _attribute(error, step, view)
        if isinstance(error, StopIteration):
            raise Stopped(error) from error
        raise
    finally:
        try:
            if outer is None:  # Ctrl-C came as the step was being set
                running.set(None)
            else:
                running.reset(outer)
        except ValueError:  # an abandoned task is closed from outside its context
            pass


def _check_readiness(step: Step) -> None:
    plan, state = step.plan, step.state
    for key in plan.requires:
        if state.get(key) is None:
            raise _unmet(plan, key, state)
    if plan.waits and not step.standing.waits.answers:
        seconds = plan.answer_timeout
        raise TimeoutError(f"Action {quoted(plan.name)} had no answer within {seconds} s")


def _unmet(plan: Plan, key: str, state: State[Any]) -> RequirementError:
    found = "None" if key in state else "missing"
    return RequirementError(
        f"Action {quoted(plan.name)} requires {quoted(key)}, which is {found}",
        action=plan.name,
        key=key,
        remedy=f"write it on every path there, or guard the edge by when({key}__isnot=None)",
    )


def _entered(step: Step, view: View) -> Routine[Any]:
    enter = partial(step.plan.enter, view, **step.arguments(step.inputs))
    if not (step.plan.blocking and step.call.can_wait):
        return enter()
    return (yield Wait(WorkerThread(see_out=step.cursor.session is not None).only_call(enter)))


def _attribute(error: Exception, step: Step, view: View) -> None:
    """Say on ``error`` which step it came from, and which key if it could not know."""
    contract = step.plan.contract
    find_mutated_key(error, view)
    if isinstance(error, TypedBurrError) and error.action is None:
        error.action = contract.action
    add_note(error, f"Raised in action {quoted(contract.action)}, at step {step.sequence_id}")
