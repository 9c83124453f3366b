"""The span processor that tells trackers of the spans which begin in their applications' steps."""

import weakref
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor, TracerProvider

from typedburr.errors import HookError
from typedburr.integrations.opentelemetry.scopes import is_the_bridges
from typedburr.lifecycle import LifecycleAdapter
from typedburr.tracing import ActionSpan
from typedburr.tracing.tracer import Place, innermost
from typedburr.tracking import LocalTrackingClient
from typedburr.tracking.masking import without_credentials

_heard: weakref.WeakSet[trace.TracerProvider] = weakref.WeakSet()
_lock = Lock()


def listen(request: LifecycleAdapter) -> None:
    """To the global provider, once, for the applications that have the adapter ``request``."""
    with _lock:
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            trace.set_tracer_provider(TracerProvider())
        provider = trace.get_tracer_provider()
        if not hasattr(provider, "add_span_processor"):
            raise HookError(
                f"The global tracer provider, a {type(provider).__name__}, takes no span processor",
                remedy="set the SDK's TracerProvider, or leave out use_otel_tracing",
            )
        if provider not in _heard:
            provider.add_span_processor(_Processor(request))
            _heard.add(provider)


class _Open(NamedTuple):
    place: Place
    span: ActionSpan
    trackers: list[LocalTrackingClient]

    def about(self) -> dict[str, Any]:
        app_id, partition_key = self.place[0].step.application[:2]
        ids = {"app_id": app_id, "partition_key": partition_key}
        return {**ids, "action_sequence_id": self.span.action_sequence_id, "span": self.span}


class _Processor(SpanProcessor):
    """Only trackers are told, since any other hook may make spans of its own."""

    def __init__(self, request: LifecycleAdapter) -> None:
        self._request = request
        self._open: dict[int, _Open] = {}

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        outer = self._open.get(span.parent.span_id) if span.parent else None
        # A library's own thread has the span's parent, though not our context.
        place = innermost.get() or (outer.place if outer else None)
        if place is None or is_the_bridges(parent_context):
            return
        adapters = place[0].subscribers.adapters
        if not any(each is self._request for each in adapters):
            return
        step, number = place[0].step, span.context.span_id
        parent = outer.span if outer and outer.place == place else place[1]
        name = without_credentials(str(span.name))
        ours = ActionSpan(step.plan.name, step.sequence_id, name, parent, number)
        trackers = [each for each in adapters if isinstance(each, LocalTrackingClient)]
        opened = self._open[number] = _Open(place, ours, trackers)
        weakref.finalize(span, self._open.pop, number, None)  # it may never be ended
        for tracker in trackers:
            tracker.pre_start_span(**opened.about(), span_dependencies=[])

    def on_end(self, span: ReadableSpan) -> None:
        if (opened := self._open.get(span.context.span_id)) is None:
            return
        opened.span.name = without_credentials(str(span.name))
        attributes = {name: _cleaned(value) for name, value in (span.attributes or {}).items()}
        for tracker in opened.trackers:
            if attributes:
                tracker.do_log_attributes(**opened.about(), attributes=attributes, tags={})
            tracker.post_end_span(**opened.about(), span_dependencies=[], exception=_error(span))


def _cleaned(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_cleaned, value))
    return without_credentials(value) if isinstance(value, str) else value


def _error(span: ReadableSpan) -> Exception | None:
    """A stand-in, since a span keeps only the words of its error."""
    if span.status.status_code is not trace.StatusCode.ERROR:
        return None
    facts = dict(span.attributes or {})
    for event in span.events:
        facts.update(event.attributes or {})
    name = str(facts.get("exception.type") or facts.get("error.type") or "Error")
    message = facts.get("exception.message") or span.status.description or ""
    return _error_class(name.rpartition(".")[2])(message)


@lru_cache(maxsize=256)
def _error_class(name: str) -> type[Exception]:
    return type(ascii(name)[1:-1], (Exception,), {})
