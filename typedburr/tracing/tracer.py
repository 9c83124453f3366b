"""``__tracer``, and the spans that it opens."""

from collections import deque
from collections.abc import Collection
from contextvars import ContextVar
from threading import Lock
from types import TracebackType
from typing import Any, Self

from typedburr.lifecycle.dispatch import NO_HOOKS, Arguments, Hooks, Point, Raised
from typedburr.lifecycle.spans import ActionSpan

Place = tuple["TracerFactory", ActionSpan | None]

innermost: ContextVar[Place | None] = ContextVar("typedburr_span", default=None)
"""The step that is being traced, and its innermost open span."""


class TracerFactory:
    """What an action gets by declaring a keyword-only ``__tracer`` parameter."""

    def __init__(
        self,
        action: str,
        sequence_id: int,
        app_id: str,
        partition_key: str | None = None,
        hooks: Hooks = NO_HOOKS,
    ) -> None:
        self._hooks = hooks
        self._about: Arguments = {
            "action": action,
            "action_sequence_id": sequence_id,
            "app_id": app_id,
            "partition_key": partition_key,
        }
        self._root = ActionSpan(action, sequence_id, action, None)
        self._raised: Raised = []
        self._numbering = Lock()
        self._unheard: deque[tuple[Point, Arguments]] = deque()
        """What sync code has told the sync hooks, and the async ones have yet to hear."""

    def __call__(
        self, span_name: str, span_dependencies: Collection[str] | None = None
    ) -> "ActionSpanTracer":
        """A span to open by ``with`` or ``async with``, inside the one that is open then."""
        return ActionSpanTracer(self, span_name, list(span_dependencies or ()))

    def log_attribute(self, key: str, value: Any) -> None:
        self._log({key: value}, self._open_span())

    def log_attributes(self, /, **attributes: Any) -> None:
        """Attach values to the innermost open span, or else to the step."""
        self._log(attributes, self._open_span())

    def _open_span(self) -> ActionSpan | None:
        place = innermost.get()
        return place[1] if place and place[0] is self else None

    def _new_span(self, name: str) -> ActionSpan:
        parent = self._open_span()
        holder = parent or self._root
        with self._numbering:
            number = holder.child_count
            holder.child_count += 1
        return ActionSpan(holder.action, holder.action_sequence_id, name, parent, number)

    def _log(self, attributes: Arguments, span: ActionSpan | None, **tags: bool) -> None:
        self._tell(self._hooks.attributes, attributes=attributes, span=span, tags=tags)

    def _tell(self, point: Point | None, **details: Any) -> None:
        if point is not None:
            details |= self._about
            if point.awaited:
                self._unheard.append((point, details))
            point.call(details, self._raised, can_wait=False)

    async def _catch_up(self) -> None:
        failure = None
        while self._unheard:
            point, details = self._unheard.popleft()
            try:
                await point.finish(details, self._raised)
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
        self._tracer._log({key: value}, self.span)

    def log_attributes(self, /, **attributes: Any) -> None:
        """Attach values to this span."""
        self._tracer._log(attributes, self.span)

    def __enter__(self) -> Self:
        tracer = self._tracer
        self._outer, self.span = innermost.get(), tracer._new_span(self._name)
        innermost.set((tracer, self.span))
        try:
            self._tell(tracer._hooks.before_span)
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._tracer._open_span() is self.span:  # a generator may be closed from anywhere
            innermost.set(self._outer)
        failure = None if isinstance(error, GeneratorExit) else error
        self._tell(self._tracer._hooks.after_span, exception=failure)

    async def __aenter__(self) -> Self:
        self.__enter__()
        try:
            await self._tracer._catch_up()
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        return self

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, traceback)
        await self._tracer._catch_up()

    def _tell(self, point: Point | None, **details: Any) -> None:
        self._tracer._tell(point, span=self.span, span_dependencies=self._dependencies, **details)
