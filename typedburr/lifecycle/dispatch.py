"""Calls the hooks of an application."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from typedburr.lifecycle.adapters import hooks_of

logger = logging.getLogger("typedburr")

Arguments = dict[str, Any]
Raised = list[BaseException]
"""Collects what hooks raise in the middle of an action, to tell it from the action's own."""

_shielded: set[Awaitable[Any]] = set()
"""The event loop keeps only weak references to its tasks."""


class Point:
    """The hooks of one name. Each is called even if another raises, so none misses its pair."""

    __slots__ = ("awaited", "plain")

    def __init__(self) -> None:
        self.plain: list[Callable[..., object]] = []
        self.awaited: list[Callable[..., Awaitable[object]]] = []

    def call(
        self, arguments: Arguments, raised: Raised | None = None, can_wait: bool = True
    ) -> Awaitable[None] | None:
        """Call the sync hooks, in order. If there are async ones, return what to await."""
        errors: tuple[BaseException, ...] = ()
        for hook in self.plain:
            try:
                hook(**arguments)
            except BaseException as error:
                errors += (error,)
        if self.awaited and can_wait:
            return self.finish(arguments, raised, errors)
        if errors:
            _report(errors, arguments, raised)
        return None

    async def finish(
        self, arguments: Arguments, raised: Raised | None, errors: Iterable[BaseException] = ()
    ) -> None:
        """Run the async hooks, concurrently."""
        errors = list(errors)
        failure = arguments.get("exception")
        interrupted = failure is not None and not isinstance(failure, Exception)
        if len(self.awaited) == 1 and not interrupted:
            try:
                await self.awaited[0](**arguments)
            except Exception as error:
                errors.append(error)
        else:
            import asyncio

            ends = asyncio.gather(*(h(**arguments) for h in self.awaited), return_exceptions=True)
            # A cancellation would keep them from starting, and anyio repeats it at each await.
            _shielded.add(ends)
            ends.add_done_callback(_shielded.discard)
            errors += [end for end in await asyncio.shield(ends) if isinstance(end, BaseException)]
        _report(errors, arguments, raised)


def _report(errors: Sequence[BaseException], arguments: Arguments, raised: Raised | None) -> None:
    """Raise the first error, unless it would hide the one that the hooks are being told of."""
    interrupts = [error for error in errors if not isinstance(error, Exception)]
    first = interrupts[:1] or (errors[:1] if arguments.get("exception") is None else [])
    for error in errors:
        if error not in first:
            logger.error("A hook failed while another error was in hand", exc_info=error)
    if first:
        if raised is not None:
            raised += first
        raise first[0]


class Hooks:
    """An application's adapters, by hook. A hook that none of them has is ``None``.

    The ``saver`` is the adapter that stores the state. What it does after a step or an update
    comes first and alone, since the application must not move past what is stored.
    """

    def __init__(self, adapters: Iterable[object] = (), saver: object = None) -> None:
        given = adapters if saver is None else (saver, *adapters)
        self.adapters = tuple({id(adapter): adapter for adapter in given}.values())
        self.saver = saver
        points: dict[str, Point] = {}
        saving: dict[str, Point] = {}
        self.first_async: str | None = None
        """A hook that keeps the sync running methods from being used."""
        for adapter in self.adapters:
            for name, is_async in hooks_of(adapter).items():
                saves = adapter is saver and name in ("post_run_step", "post_update_state")
                point = (saving if saves else points).setdefault(name, Point())
                (point.awaited if is_async else point.plain).append(getattr(adapter, name))
                if is_async and name not in ("post_application_create", "post_update_state"):
                    self.first_async = self.first_async or f"{type(adapter).__name__}.{name}"

        self.created = points.get("post_application_create")
        self.before_call = points.get("pre_run_execute_call")
        self.after_call = points.get("post_run_execute_call")
        self.save_update = saving.get("post_update_state")
        self.after_update = points.get("post_update_state")

        self.before_span = points.get("pre_start_span")
        self.after_span = points.get("post_end_span")
        self.attributes = points.get("do_log_attributes")
        self.watch_spans = any((self.before_span, self.after_span, self.attributes))

        self.before_step = points.get("pre_run_step")
        self.after_attempt = points.get("post_failed_attempt")
        self.save_step = saving.get("post_run_step")
        self.after_step = points.get("post_run_step")
        self.before_stream = points.get("pre_start_stream")
        self.after_item = points.get("post_stream_item")
        self.after_stream = points.get("post_end_stream")
        # A step with a stream or a retry calls the hooks of those in any case.
        self.watch_steps = self.watch_spans or any(
            (self.before_step, self.save_step, self.after_step)
        )
        """Whether even the plainest step has a hook to call."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Hooks, (self.adapters, self.saver)


NO_HOOKS = Hooks()
