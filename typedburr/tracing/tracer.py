"""``__tracer``, and the spans that it opens."""

from collections import deque
from collections.abc import Collection
from contextvars import ContextVar
from threading import Lock
from types import TracebackType
from typing import Any, Self

from typedburr.lifecycle.context import StepInfo
from typedburr.lifecycle.dispatch import Channel, EventT, Raised, Subscribers
from typedburr.lifecycle.events import AttributesLogged, SpanEnded, SpanStarted
from typedburr.lifecycle.spans import ActionSpan

Place = tuple["TracerFactory", ActionSpan | None]

innermost: ContextVar[Place | None] = ContextVar("typedburr_span", default=None)
"""The step that is being traced, and its innermost open span."""


class TracerFactory:
    """What an action gets by declaring a keyword-only ``__tracer`` parameter."""

    def __init__(
        self, step: StepInfo, subscribers: Subscribers, hook_errors: Raised | None = None
    ) -> None:
        self.step = step
        self.subscribers = subscribers
        self._hook_errors = hook_errors
        self._root = ActionSpan(step.plan.name, step.sequence_id, step.plan.name, None)
        self._numbering = Lock()
        self._unheard: deque[tuple[Channel[Any, StepInfo], object]] = deque()
        """The events that sync code has published, and the async hooks have yet to get."""

    def __call__(
        self, span_name: str, span_dependencies: Collection[str] | None = None
    ) -> "ActionSpanTracer":
        """A span to open by ``with`` or ``async with``, inside the one that is open then."""
        return ActionSpanTracer(self, span_name, list(span_dependencies or ()))

    def log_attribute(self, key: str, value: Any) -> None:
        self.log_in(self.open_span, {key: value})

    def log_attributes(self, /, **attributes: Any) -> None:
        """Attach values to the innermost open span, or else to the step."""
        self.log_in(self.open_span, attributes)

    def log_in(self, span: ActionSpan | None, attributes: dict[str, Any], **tags: bool) -> None:
        self.publish(self.subscribers.attributes_logged, AttributesLogged(span, attributes, tags))

    @property
    def open_span(self) -> ActionSpan | None:
        """The innermost one, in this task or thread."""
        place = innermost.get()
        return place[1] if place and place[0] is self else None

    def new_span(self, name: str) -> ActionSpan:
        parent = self.open_span
        holder = parent or self._root
        with self._numbering:
            number = holder.child_count
            holder.child_count += 1
        return ActionSpan(holder.action, holder.action_sequence_id, name, parent, number)

    def publish(self, channel: Channel[EventT, StepInfo] | None, event: EventT) -> None:
        """At once to the sync hooks, and to the async ones at the next ``catch_up``."""
        if channel is not None:
            if channel.awaited:
                self._unheard.append((channel, event))
            channel.publish(event, self.step, self._hook_errors, can_wait=False)

    @property
    def is_behind(self) -> bool:
        return bool(self._unheard)

    async def catch_up(self) -> None:
        failure = None
        while self._unheard:
            channel, event = self._unheard.popleft()
            try:
                await channel.finish(event, self.step, self._hook_errors)
            except GeneratorExit:
                raise
            except BaseException as error:  # the rest are still due, or a span would stay open
                failure = error if failure is None or isinstance(failure, Exception) else failure
        if failure is not None:
            raise failure


class ActionSpanTracer:
    """One span, as a sync or async context manager."""

    def __init__(self, tracer: TracerFactory, name: str, dependencies: list[str]) -> None:
        self._tracer = tracer
        self._name = name
        self._dependencies = dependencies
        self._outer: Place | None = None
        self.span: ActionSpan | None = None

    def log_attribute(self, key: str, value: Any) -> None:
        self._tracer.log_in(self.span, {key: value})

    def log_attributes(self, /, **attributes: Any) -> None:
        """Attach values to this span."""
        self._tracer.log_in(self.span, attributes)

    def __enter__(self) -> Self:
        tracer = self._tracer
        self._outer, self.span = innermost.get(), tracer.new_span(self._name)
        innermost.set((tracer, self.span))
        try:
            tracer.publish(
                tracer.subscribers.span_started, SpanStarted(self.span, self._dependencies)
            )
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        tracer = self._tracer
        assert self.span is not None
        if tracer.open_span is self.span:  # a generator may be closed from anywhere
            innermost.set(self._outer)
        failure = None if isinstance(error, GeneratorExit) else error
        ended = SpanEnded(self.span, self._dependencies, failure)
        tracer.publish(tracer.subscribers.span_ended, ended)

    async def __aenter__(self) -> Self:
        self.__enter__()
        try:
            await self._tracer.catch_up()
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        return self

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, traceback)
        await self._tracer.catch_up()
