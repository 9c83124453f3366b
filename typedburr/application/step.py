"""A step that is more than one bare attempt: it has hooks, retries, error edges or a stream."""

import time
from collections.abc import Awaitable, Generator
from typing import TYPE_CHECKING, Any

from typedburr.actions.recovery import Retry
from typedburr.application.attempt import Turn, attempt, raised
from typedburr.application.calls import Call
from typedburr.application.relay import Relay
from typedburr.drivers import Routine, Wait
from typedburr.lifecycle.dispatch import Arguments, Point
from typedburr.state import State
from typedburr.state.view import View
from typedburr.tracing.tracer import TracerFactory, innermost

if TYPE_CHECKING:
    from typedburr.application.engine import Engine

REROUTED: Any = object()
"""In the place of the result of a step that failed, and was left by an error edge."""


class Step:
    __slots__ = ("_about", "_before", "_call", "_engine", "_plan", "_relay", "_turn", "tracer")

    def __init__(self, engine: "Engine", turn: Turn, call: Call) -> None:
        identity, number, (before, plan, _) = turn
        self._before, self._plan = before, plan
        self._engine = engine
        self._turn = turn
        self._call = call
        self._relay: Relay | None = None
        self._about: Arguments = {
            "app_id": identity.app_id,
            "partition_key": identity.partition_key,
            "sequence_id": number,
            "action": plan.action,
        }
        self.tracer: TracerFactory | None = None
        if engine.hooks.watch_spans:
            self.tracer = TracerFactory(
                plan.name, number, identity.app_id, identity.partition_key, engine.hooks
            )

    def take(self) -> Routine:
        """Move the engine on, and return the result."""
        engine, hooks = self._engine, self._engine.hooks
        before, plan = self._before, self._plan
        attempted = False
        try:
            if point := hooks.before_step:
                inputs = dict(self._call.inputs)
                if pending := point.call({**self._about, "state": before, "inputs": inputs}):
                    yield Wait(pending)
            attempted = True
            if plan.retry is not None:
                result, state = yield from self._attempts(plan.retry)
            elif self.tracer is not None:
                result, state = yield from self._traced_attempt()
            else:
                result, state = yield from attempt(self._turn, self._call, self)
        except BaseException as error:
            try:
                yield from self._fail(hooks.save_step, error)
            finally:
                yield from self._fail(hooks.after_step, error)
            if attempted and self._is_the_actions(error) and engine.reroute(raised(error)):
                return REROUTED
            raise
        try:
            if (point := hooks.save_step) and (pending := self._end(point, result, state, None)):
                yield Wait(pending)
        except BaseException as error:
            yield from self._fail(hooks.after_step, error)
            raise
        engine.state = state
        if (point := hooks.after_step) and (pending := self._end(point, result, state, None)):
            yield Wait(pending)
        return result

    def relay(self, view: View, outcome: Any) -> Routine:
        """See the action's stream through, and return its result and the State that it gave."""
        plan = self._plan
        is_shown = self._call.shows(plan.name, self._engine.graph)
        about = {**self._about, "action": plan.name}
        self._relay = Relay(plan, self._call, self._engine.hooks, about, is_shown)
        return self._relay.run(view, outcome)

    def _attempts(self, retry: Retry) -> Generator[Any, Any, tuple[Any, State[Any]]]:
        made = 0
        while True:
            made += 1
            try:
                return (yield from self._traced_attempt())
            except Exception as error:
                has_streamed = self._relay is not None and self._relay.items > 0
                if has_streamed or not self._is_the_actions(error):
                    raise
                delay = retry.delay_after(made, raised(error))
                if delay is None:
                    raise
                details = {"attempt": made, "exception": raised(error), "delay": delay}
            point = self._engine.hooks.after_attempt
            if point and (pending := point.call(self._about | details)):
                yield Wait(pending)
            if self._call.can_wait:
                import asyncio

                yield Wait(asyncio.sleep(delay))
            else:
                time.sleep(delay)

    def _traced_attempt(self) -> Generator[Any, Any, tuple[Any, State[Any]]]:
        tracer, outer = self.tracer, innermost.get()
        innermost.set((tracer, None) if tracer else outer)
        try:
            return (yield from attempt(self._turn, self._call, self))
        finally:
            innermost.set(outer)
            if tracer and tracer._unheard:
                yield Wait(tracer._catch_up())

    def _is_the_actions(self, error: BaseException) -> bool:
        """Whether to recover from ``error``. A hook's failure says nothing about the action."""
        by_hooks = (self._relay and self._relay.raised) or (self.tracer and self.tracer._raised)
        return isinstance(error, Exception) and not by_hooks

    def _fail(self, point: Point | None, error: BaseException) -> Routine:
        if point and (pending := self._end(point, None, self._before, raised(error))):
            yield Wait(pending)

    def _end(
        self, point: Point, result: Any, state: State[Any], error: BaseException | None
    ) -> Awaitable[None] | None:
        return point.call(
            {
                **self._about,
                "state": state,
                "previous_state": self._before,
                "result": result,
                "exception": error,
            }
        )
