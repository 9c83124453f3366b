"""The semantics of the loop, written once.

``Engine.run`` is a generator that does no waiting of its own. It yields what its driver is to
hand on, or a ``Wait`` for its driver to see through. The running methods of ``Application``
differ only in the ``Call`` that they make and in how they drive it.
"""

from collections.abc import Callable
from threading import Lock
from typing import Any, Protocol

from typedburr.actions.plan import Plan
from typedburr.application.attempt import attempt, raised
from typedburr.application.calls import Call
from typedburr.application.context import Decision, Identity
from typedburr.application.step import REROUTED, Step
from typedburr.drivers import Abandoned, Routine, Wait
from typedburr.errors import ApplicationBusyError, StepLimitError
from typedburr.graph import ApplicationGraph
from typedburr.lifecycle.dispatch import Hooks, Point
from typedburr.state import State
from typedburr.wording import quoted


class OpenStream(Protocol):
    is_open: bool
    """False while it is being closed."""

    def make_way(self, can_wait: bool) -> Routine:
        """Abandon the stream, unless its consumer is waiting for an item."""


class Engine:
    """The moving parts of an application."""

    __slots__ = (
        "_busy",
        "_elaborate",
        "decision",
        "graph",
        "hooks",
        "identity",
        "open_stream",
        "sequence_id",
        "state",
    )

    def __init__(
        self,
        graph: ApplicationGraph,
        state: State[Any],
        identity: Identity,
        hooks: Hooks,
        sequence_id: int | None,
    ) -> None:
        self.graph = graph
        self.identity = identity
        self.hooks = hooks
        self.state = state
        self.sequence_id = sequence_id
        """The number of the last step that was started, even if it failed."""
        self.decision: Decision | tuple[None, None, None] = None, None, None
        """One value, so that no thread or interrupt can pair an action with the wrong state."""
        self.open_stream: OpenStream | None = None
        self._elaborate = graph._plans if hooks.watch_steps else graph._elaborate
        self._busy = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is between steps, and has a lock of its own."""
        return Engine, (self.graph, self.state, self.identity, self.hooks, self.sequence_id)

    def upcoming(self) -> Plan | None:
        """The action that runs next. Conditions are evaluated once for each state."""
        decided_for, plan, _ = self.decision
        state = self.state
        if decided_for is not state:
            plan = self.graph._follow(state._position[0], state)
            self.decision = state, plan, None
        return plan

    def run(self, call: Call) -> Routine:
        """Take steps until one halts. A step or a halt is an action, a result and a state."""
        busy, hooks, steps_left = self._busy, self.hooks, call.max_steps
        action = result = failure = None
        if not busy.acquire(False):
            yield from self._take_over(call)
        held = True
        try:
            if hooks.before_call:
                yield from self.tell(hooks.before_call, call.can_wait, method=call.method)
            while (plan := self.upcoming()) is not None:
                if steps_left is not None:
                    if steps_left == 0:
                        raise _over_the_limit(plan, call)
                    steps_left -= 1

                name = plan.name
                number = self.sequence_id = 0 if self.sequence_id is None else self.sequence_id + 1
                turn: Any = self.identity, number, self.decision
                if name in self._elaborate:
                    result = yield from Step(self, turn, call).take()
                else:
                    result, self.state = yield from attempt(turn, call, None)

                action = plan.action
                halts = name in call.halt_after and result is not REROUTED
                if call.reports_steps and result is not REROUTED:
                    step, held = (action, result, self.state), False
                    busy.release()  # the caller may use the application until it asks for more
                    try:
                        yield step
                    except (GeneratorExit, Abandoned):
                        break
                    if not busy.acquire(False):
                        yield from self._take_over(call)
                    held = True
                if call.halt_before and not (halts and call.streams):
                    if (plan := self.upcoming()) and plan.name in call.halt_before:
                        action, result = plan.action, None
                        break
                if halts:
                    break
            halt = action, result, self.state
        except BaseException as error:
            failure = raised(error)
            raise
        finally:
            try:
                if point := hooks.after_call:
                    yield from self.tell(
                        point, call.can_wait, method=call.method, exception=failure
                    )
            finally:
                failure = None  # or its traceback would keep this frame in a cycle
                if held:
                    busy.release()
        if call.reports_steps:
            return halt
        yield halt  # to take a generator's return value costs an exception, a fifth of a step

    def reroute(self, failure: BaseException) -> bool:
        """Make the target of an error edge the next action, if one catches ``failure``."""
        plan = self.upcoming()
        target = plan and self.graph._follow_failure(plan.name, self.state, failure)
        if target is not None:
            self.decision = self.state, target, failure
        return target is not None

    def replace_state(
        self, make: Callable[[State[Any]], State[Any]], *, can_wait: bool, restarts: bool = False
    ) -> Routine:
        """Put ``make(state)`` in the place of the state, between steps."""
        if (stream := self.open_stream) is not None and not stream.is_open:
            yield from stream.make_way(can_wait)
        if not self._busy.acquire(False):
            raise self._refusal()
        try:
            before = self.state
            state = make(before)
            details = {"previous_state": before, "sequence_id": self.sequence_id}
            yield from self.tell(self.hooks.save_update, can_wait, state=state, **details)
            decided_for, plan, failure = self.decision
            if failure and decided_for is before and not restarts:
                if state._position == before._position:  # still on the way along an error edge
                    self.decision = state, plan, failure
            self.state = state
            yield from self.tell(self.hooks.after_update, can_wait, **details)
        finally:
            self._busy.release()

    def tell(self, point: Point | None, can_wait: bool, **details: Any) -> Routine:
        """Call the hooks of a point that concerns the whole application."""
        if point is not None:
            app_id, partition_key = self.identity[:2]
            about = {"app_id": app_id, "partition_key": partition_key, "state": self.state}
            if pending := point.call(about | details, can_wait=can_wait):
                yield Wait(pending)

    def _take_over(self, call: Call) -> Routine:
        """Get the lock from a stream that is paused."""
        if (stream := self.open_stream) is not None:
            yield from stream.make_way(call.can_wait)
        if not self._busy.acquire(False):
            raise self._refusal()

    def _refusal(self) -> ApplicationBusyError:
        plan = self.decision[1]
        remedy = "wait for that call to return, or build one application for each thread or task"
        return ApplicationBusyError(
            "The application is busy" + (f" running action {quoted(plan.name)}" if plan else ""),
            action=plan.name if plan else None,
            remedy="finish its stream with get(), or close it" if self.open_stream else remedy,
        )


def _over_the_limit(plan: Plan, call: Call) -> StepLimitError:
    return StepLimitError(
        f"No halt after max_steps={call.max_steps}; the next action is {quoted(plan.name)}",
        action=plan.name,
        remedy="look for a loop with no way out, or call again to go on",
    )
