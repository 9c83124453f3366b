"""The span processor that tells trackers of the spans which begin in their applications' steps."""

import weakref
from threading import Lock
from typing import NamedTuple

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor, TracerProvider

from typedburr.errors import HookError
from typedburr.integrations.opentelemetry.scopes import is_the_bridges
from typedburr.lifecycle import LifecycleAdapter
from typedburr.tracing.tracer import Place, innermost
from typedburr.tracking.notes import LibrarySpan
from typedburr.wording import kind_in_words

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
                f"The global tracer provider, {kind_in_words(provider)}, takes no span processor",
                remedy="set the SDK's TracerProvider, or leave out use_otel_tracing",
            )
        if provider not in _heard:
            provider.add_span_processor(_Processor(request))
            _heard.add(provider)


class _Open(NamedTuple):
    place: Place
    span: LibrarySpan

    def publish(self, span: LibrarySpan) -> None:
        tracer = self.place[0]
        tracer.publish(tracer.subscribers.of_a_step(LibrarySpan), span)


class _Processor(SpanProcessor):
    """Its event is not that of our own spans, since a hook for those may make spans itself."""

    def __init__(self, request: LifecycleAdapter) -> None:
        self._request = request
        self._open: dict[int, _Open] = {}

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        outer = self._open.get(span.parent.span_id) if span.parent else None
        # A library's own thread has the span's parent, though not our context.
        place = innermost.get() or (outer.place if outer else None)
        if place is None or is_the_bridges(parent_context):
            return
        if self._request not in place[0].subscribers.adapters:
            return
        number, ours = span.context.span_id, place[1].uid if place[1] else None
        parent = outer.span.id if outer and outer.place == place else ours
        opened = self._open[number] = _Open(place, LibrarySpan(f"{number:x}", parent, span.name))
        weakref.finalize(span, self._open.pop, number, None)  # it may never be ended
        opened.publish(opened.span)

    def on_end(self, span: ReadableSpan) -> None:
        if (opened := self._open.get(span.context.span_id)) is not None:
            listed = {
                k: [*v] if isinstance(v, tuple) else v for k, v in (span.attributes or {}).items()
            }
            ended = LibrarySpan(
                opened.span.id, opened.span.parent, span.name, True, listed, _error(span)
            )
            opened.publish(ended)


def _error(span: ReadableSpan) -> tuple[str, str] | None:
    """A span keeps only the words of its error."""
    if span.status.status_code is not trace.StatusCode.ERROR:
        return None
    facts = dict(span.attributes or {})
    for event in span.events:
        facts.update(event.attributes or {})
    name = str(facts.get("exception.type") or facts.get("error.type") or "Error")
    message = facts.get("exception.message") or span.status.description or ""
    return name.rpartition(".")[2], str(message)
