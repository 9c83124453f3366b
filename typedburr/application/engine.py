"""What a call is, written once: taking turns, claiming, halting and ``max_steps``.

``Engine.run`` is a generator that does no waiting of its own. It yields what its driver is to
hand on, or a ``Wait`` for its driver to see through. The running methods of ``Application``
differ only in the ``Call`` that they make and in how they drive it.
"""

from typing import Any, Protocol

from typedburr.actions.plan import Plan
from typedburr.application.attempt import attempt
from typedburr.application.calls import Call
from typedburr.application.cursor import Cursor, status_at_rest
from typedburr.application.outcomes import Outcome, take
from typedburr.application.standing import Standing
from typedburr.application.step import Step
from typedburr.drivers import Abandoned, Routine, Wait, raised
from typedburr.errors import ApplicationBusyError, InputError, StepLimitError
from typedburr.lifecycle.dispatch import logger
from typedburr.lifecycle.events import CallEnded, CallStarted
from typedburr.wording import quoted


class PausedStream(Protocol):
    is_open: bool
    """False while it is being closed."""

    def make_way(self, can_wait: bool) -> Routine[None]:
        """Abandon the stream, unless its consumer is waiting for an item."""


class Engine:
    """Runs an application, one call at a time."""

    __slots__ = ("_bare", "_callers", "cursor", "stream")

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.stream: PausedStream | None = None
        self._callers: list[object] = []
        """The first has the turn. Unlike a lock, this can be taken inside a ``try``, so that no
        Ctrl-C leaves it taken."""
        is_watched = cursor.keeps_records or cursor.subscribers.watch_steps or cursor.version
        self._bare = frozenset() if is_watched else cursor.application.graph.bare_actions
        """The actions whose steps are one attempt and nothing else."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is between steps."""
        return Engine, (self.cursor,)

    def run(self, call: Call) -> Routine:
        """Take steps until one halts. A step or a halt is an action, a result and a state."""
        cursor, callers, caller = self.cursor, self._callers, object()
        graph, bare = cursor.application.graph, () if call.reports_events else self._bare
        steps_left, has_begun = call.max_steps, False
        action = result = failure = None
        try:
            callers.append(caller)
            if callers[0] is not caller:
                yield from self._take_over(call.can_wait, caller)
            has_begun = True
            if channel := cursor.subscribers.call_started:
                event = CallStarted(call.method, cursor.standing.state)
                if pending := channel.publish(event, cursor.application):
                    yield Wait(pending)

            # Python 3.12 to 3.14 skip the ``finally`` for a Ctrl-C that comes as a test loops back.
            plan = cursor.standing.decide(graph)
            while True:
                if plan is None:
                    break
                name = plan.name
                if name not in bare and (yield from self._must_wait(plan, call)):
                    action, result = plan.action, None
                    break
                if steps_left is not None:
                    if steps_left == 0:
                        raise _over_the_limit(plan, call)
                    steps_left -= 1

                if name in bare:
                    last = cursor.sequence_id
                    number = cursor.sequence_id = 0 if last is None else last + 1
                    step = Step(cursor, cursor.standing, plan, number, call)
                    result, state = yield from attempt(step)
                    cursor.standing, completed = Standing(state), True
                    halts = name in call.halt_after
                else:
                    outcome, result = yield from self._take(plan, call, steps_left)
                    completed = outcome is Outcome.COMPLETED
                    halts = name in call.halt_after if completed else outcome is Outcome.WAITING

                action = plan.action
                if call.reports_steps and completed:
                    callers.remove(caller)  # the application is free until more is asked for
                    try:
                        yield action, result, cursor.standing.state
                    except (GeneratorExit, Abandoned):
                        break
                    callers.append(caller)
                    if callers[0] is not caller:
                        yield from self._take_over(call.can_wait, caller)
                if call.halt_before and not (halts and call.streams):
                    if (plan := cursor.standing.decide(graph)) and plan.name in call.halt_before:
                        action, result = plan.action, None
                        if plan.waits:
                            yield from self._open_request(call)
                        break
                if halts:
                    break
                plan = cursor.standing.decide(graph)
            halt = action, result, cursor.standing.state
        except BaseException as error:
            failure = raised(error)
            raise
        finally:
            try:
                if has_begun and (cursor.session or cursor.subscribers.call_ended):
                    yield from self._end(call, failure, has_turn=callers[:1] == [caller])
            finally:
                failure = None  # or its traceback would keep this frame in a cycle
                if caller in callers:
                    callers.remove(caller)
        if call.reports_steps or call.inherited is not None:
            return halt
        yield halt  # to take a generator's return value costs an exception, a fifth of a step

    def between_steps(self, change: Routine[None], *, can_wait: bool) -> Routine[None]:
        """Make a change while no call is running."""
        if (stream := self.stream) is not None and not stream.is_open:
            yield from stream.make_way(can_wait)
        callers, caller = self._callers, object()
        try:
            callers.append(caller)
            if callers[0] is not caller:
                raise self._busy()
            yield from change
        finally:
            if caller in callers:
                callers.remove(caller)

    def _must_wait(self, plan: Plan, call: Call) -> Routine[bool]:
        if plan.waits:
            yield from self._open_request(call)
        if not self.cursor.standing.waits.block():
            return False
        if call.is_one_step:
            raise _unanswered(self.cursor.standing)
        return True

    def _open_request(self, call: Call) -> Routine[None]:
        """Unless it was opened and stored along with the step before, and still holds."""
        cursor = self.cursor
        standing = cursor.prepared(cursor.standing.after_edits_in_place())
        if standing.waits.requests and (standing is not cursor.standing or cursor.is_unsaved):
            yield from cursor.update_waits(standing, can_wait=call.can_wait)

    def _take(self, plan: Plan, call: Call, steps_left: int | None) -> Routine[tuple[Outcome, Any]]:
        cursor = self.cursor
        if (session := cursor.session) is not None and not session.has_claim:
            yield from cursor.claim(session, can_wait=call.can_wait)
        number = cursor.sequence_id = cursor.next_number
        step = Step(cursor, cursor.standing, plan, number, call)
        outcome, result = yield from take(step, is_last=steps_left == 0)
        if outcome is Outcome.WAITING and call.is_one_step:
            raise _unanswered(cursor.standing)
        return outcome, result

    def _end(self, call: Call, failure: BaseException | None, has_turn: bool) -> Routine[None]:
        cursor, session = self.cursor, self.cursor.session
        status = status_at_rest(cursor.standing)
        if failure is not None and status == "halted" and not isinstance(failure, StepLimitError):
            status = "failed"
        try:
            if has_turn and session is not None and session.has_claim:
                yield from session.release(status, can_wait=call.can_wait)
        except Exception:
            if failure is None:
                raise
            logger.exception("The claim on app %r could not be given up", cursor.application.app_id)
        finally:
            if channel := cursor.subscribers.call_ended:
                event = CallEnded(call.method, cursor.standing.state, failure, status)
                if pending := channel.publish(event, cursor.application, can_wait=call.can_wait):
                    yield Wait(pending)

    def _take_over(self, can_wait: bool, caller: object) -> Routine[None]:
        """Get the turn from a stream that is paused."""
        if (stream := self.stream) is not None:
            yield from stream.make_way(can_wait)
        if self._callers[0] is not caller:
            raise self._busy()

    def _busy(self) -> ApplicationBusyError:
        plan = self.cursor.standing.plan
        remedy = "wait for that call to return, or build one application for each thread or task"
        return ApplicationBusyError(
            "The application is busy" + (f" running action {quoted(plan.name)}" if plan else ""),
            action=plan.name if plan else None,
            remedy="finish its stream with get(), or close it" if self.stream else remedy,
        )


def _over_the_limit(plan: Plan, call: Call) -> StepLimitError:
    return StepLimitError(
        f"No halt after max_steps={call.max_steps}; the next action is {quoted(plan.name)}",
        action=plan.name,
        remedy="look for a loop with no way out, or call again to go on",
    )


def _unanswered(standing: Standing) -> InputError:
    name = standing.waits.requests[0].action
    return InputError(
        f"Action {quoted(name)} waits for an answer",
        action=name,
        remedy="call app.answer(request.id, {...}) first, with the request in app.requests",
    )
