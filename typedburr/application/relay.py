"""Takes what a streaming action yields, and hands its items on."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Any, NamedTuple, cast

from typedburr.actions import Action
from typedburr.actions.plan import Plan
from typedburr.actions.streaming import NOTHING, Streaming
from typedburr.application.attempt import Allowance, raised
from typedburr.application.calls import Call, refuse_sync
from typedburr.application.drivers import Run, Wait
from typedburr.lifecycle.dispatch import Arguments, Hooks, Point, logger
from typedburr.state.view import View

ITEM = object()
"""Yielded to the consumer, who finds the item in the ``Call``."""


class Opened(NamedTuple):
    """Yielded to the consumer before the items of an action."""

    action: Action


class Relay:
    """One attempt's stream. Unless it ``is_shown``, only the hooks get the items."""

    def __init__(
        self, plan: Plan, call: Call, hooks: Hooks, about: Arguments, is_shown: bool
    ) -> None:
        self._plan = plan
        self._action = cast(Streaming, plan.action)
        self._call = call
        self._hooks = hooks
        self._about = about
        self._is_shown = is_shown
        self._times: Arguments = {"stream_initialize_time": datetime.now(UTC)}
        self._last: Any = NOTHING
        self.items = 0

    def run(self, view: View, outcome: Any) -> Run:
        source = self._action._source(outcome)
        if isinstance(source, AsyncIterator) and not self._call.can_wait:
            raise refuse_sync(self._call.method, self._plan.name, None)
        failure = None
        try:
            yield from self._tell(self._hooks.before_stream)
            if self._is_shown:
                yield Opened(self._action)
            yield from self._drain(source)
            if self._last is NOTHING:
                raise self._action._misshapen("ended without a state")
        except BaseException as error:
            failure = raised(error)
            yield from self._close(source)
            raise
        finally:
            yield from self._tell(self._hooks.after_stream, exception=failure)
        return self._action._conclude(view, outcome, self._last)

    def _drain(self, source: Any) -> Run:
        """Run the generator to its end, and keep its final yield."""
        action, call, point = self._action, self._call, self._hooks.after_item
        is_async, is_shown = isinstance(source, AsyncIterator), self._is_shown
        holds_back = not action.single_step  # any yield may turn out to be the result
        allowance = Allowance(self._plan) if self._plan.timeout else None
        failure = None
        while failure is None:
            try:
                if not is_async:
                    item = next(source)
                else:
                    pending = anext(source)
                    item = yield Wait(allowance.spend_on(pending) if allowance else pending)
            except (StopIteration, StopAsyncIteration):
                return
            except Exception as error:
                if self._last is NOTHING:
                    raise
                if not holds_back:
                    logger.exception("Action %r failed after its final yield", action.name)
                    return
                failure, item = error, NOTHING  # what was held back is an item after all

            if holds_back:
                item, self._last = self._last, item
                if item is NOTHING:
                    continue
            elif self._last is not NOTHING:
                raise action._misshapen("went on after it yielded its state")
            if type(item) is tuple and len(item) == 2:
                if item[1] is None:
                    item = item[0]
                elif not holds_back and action._is_ending(item[1]):
                    self._last = item
                    continue

            self.items += 1
            if point:
                yield from self._tell_of(point, item)
            if is_shown:
                call.item = item
                yield ITEM
        raise failure

    def _close(self, source: Any) -> Run:
        try:
            if hasattr(source, "aclose"):
                yield Wait(source.aclose())
            elif hasattr(source, "close"):
                source.close()
        except Exception:
            logger.exception("Action %r failed as its stream was closed", self._plan.name)

    def _tell_of(self, point: Point, item: object) -> Run:
        if self.items == 1:
            self._times["first_stream_item_start_time"] = datetime.now(UTC)
        return self._tell(point, item=item, item_index=self.items - 1, **self._times)

    def _tell(self, point: Point | None, **details: Any) -> Run:
        if point and (pending := point.call(self._about | details)):
            yield Wait(pending)
