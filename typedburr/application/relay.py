"""Takes what a streaming action yields, and hands its items on."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from types import coroutine
from typing import Any, NamedTuple, cast

from typedburr.actions import Action
from typedburr.actions.plan import Plan
from typedburr.actions.streaming import NOTHING, Streaming
from typedburr.application.attempt import Allowance, raised
from typedburr.application.calls import Call, refuse_sync
from typedburr.drivers import Routine, Wait
from typedburr.lifecycle.dispatch import Arguments, Hooks, Point, Raised, logger
from typedburr.state.view import View


class Opened(NamedTuple):
    """Asks the consumer to run ``items`` to its end before it goes on with the run.

    Sending each item up through the generators of the loop and the step would double its cost.
    """

    action: Action
    items: Routine
    """Yields ``(item,)`` for each item, and otherwise what it awaits, as a coroutine does."""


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
        self._item_arguments: Arguments = {"stream_initialize_time": datetime.now(UTC)}
        self._last: Any = NOTHING
        self._failure: BaseException | None = None
        self.items = 0
        self.raised: Raised = []

    def run(self, view: View, outcome: Any) -> Routine:
        source = self._action._source_(outcome)
        if isinstance(source, AsyncIterator) and not self._call.can_wait:
            raise refuse_sync(self._call.method, self._plan.name, None)
        failure = None
        try:
            yield from self._tell(self._hooks.before_stream)
            items = self._drain(source)
            if self._is_shown:
                yield Opened(self._action, items)
            elif self._call.can_wait:
                yield Wait(items)
            else:
                yield from items
            if self._failure is not None:
                raise self._failure
            if self._last is NOTHING:
                raise self._action._misshapen_("ended without a state")
        except BaseException as error:
            failure = raised(error)
            yield from self._close(source)
            raise
        finally:
            yield from self._tell(self._hooks.after_stream, exception=failure)
        return self._action._conclude_(view, outcome, self._last)

    @coroutine
    def _drain(self, source: Any) -> Routine:
        """Run the action's generator to its end, and keep its final yield or its failure."""
        action, point = self._action, self._hooks.after_item
        is_async, is_shown = isinstance(source, AsyncIterator), self._is_shown
        holds_back = not action.single_step  # any yield may turn out to be the result
        allowance = Allowance(self._plan) if self._plan.timeout else None
        try:
            while self._failure is None:
                try:
                    if not is_async:
                        item = next(source)
                    elif allowance is None:
                        item = yield from anext(source).__await__()
                    else:
                        item = yield from allowance.spend_on(anext(source)).__await__()
                except (StopIteration, StopAsyncIteration):
                    return
                except Exception as error:
                    if not holds_back and self._last is not NOTHING:
                        logger.exception("Action %r failed after its final yield", action.name)
                        return
                    self._failure, item = error, NOTHING  # what is held back is an item after all

                if holds_back:
                    item, self._last = self._last, item
                elif self._last is not NOTHING:
                    raise action._misshapen_("went on after it yielded its state")
                if type(item) is tuple and len(item) == 2:
                    if item[1] is None:
                        item = item[0]
                    elif not holds_back and action._is_ending_(item[1]):
                        item, self._last = NOTHING, item
                if item is NOTHING:
                    continue

                self.items += 1
                if point and (pending := point.call(self._about_item(item), self.raised)):
                    yield from pending.__await__()
                if is_shown:
                    yield (item,)
        except GeneratorExit:
            raise
        except BaseException as error:
            self._failure = error

    def _about_item(self, item: object) -> Arguments:
        about = self._item_arguments
        if self.items == 1:
            about |= self._about | {"first_stream_item_start_time": datetime.now(UTC)}
        about["item"], about["item_index"] = item, self.items - 1
        return about

    def _close(self, source: Any) -> Routine:
        try:
            if hasattr(source, "aclose"):
                yield Wait(source.aclose())
            elif hasattr(source, "close"):
                source.close()
        except Exception:
            logger.exception("Action %r failed as its stream was closed", self._plan.name)

    def _tell(self, point: Point | None, **details: Any) -> Routine:
        if point and (pending := point.call(self._about | details, self.raised)):
            yield Wait(pending)
