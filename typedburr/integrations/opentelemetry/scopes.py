"""The bridge's open spans, and which of them is current."""

from collections.abc import Hashable, Iterator
from threading import RLock
from typing import cast

from opentelemetry import context, trace

_INNERMOST = context.create_key("typedburr")
_OURS = context.create_key("typedburr.bridge")


class Scope:
    """An open span. It is not current until it is entered."""

    __slots__ = ("_before", "_outer", "items", "key", "span", "state_id")

    def __init__(self, key: Hashable, span: trace.Span) -> None:
        self.key = key
        self.span = span
        self.state_id: int | None = None
        """Tells apart two applications that have the same identifiers."""
        self.items = 0
        self._outer: Scope | None = None
        self._before: context.Context | None = None

    def enter(self) -> None:
        self._outer, self._before = _innermost(), context.get_current()
        context.attach(trace.set_span_in_context(self.span, context.set_value(_INNERMOST, self)))

    def leave(self) -> None:
        # Not detach(), which fails in any other thread or task: a finalizer may run in any.
        if self._before is not None and self in _entered():
            context.attach(self._before)


class Scopes:
    """Open scopes by key. Several may share one, since identifiers need not be unique."""

    def __init__(self, tracer: trace.Tracer) -> None:
        self._tracer = tracer
        self._open: dict[Hashable, list[Scope]] = {}
        self._lock = RLock()  # a collection may close a stream while this is held

    def start(
        self, key: Hashable, name: str, parent: Scope | None, **attributes: str | int
    ) -> Scope:
        """Start a span under the current one, unless that is outside ``parent``."""
        is_outside = parent is not None and parent not in _entered()
        within = trace.set_span_in_context(parent.span) if parent and is_outside else None
        within = context.set_value(_OURS, True, within)
        scope = Scope(key, self._tracer.start_span(name, within, attributes=attributes))
        with self._lock:
            self._open.setdefault(key, []).append(scope)
        return scope

    def find(self, key: Hashable, state: object = None) -> Scope | None:
        """The scope at ``state``, or else the one that the caller is in, or else the newest."""
        scopes = self.under(key)
        if len(scopes) > 1:
            scopes = [each for each in scopes if each.state_id == id(state)] or scopes
            return next((each for each in _entered() if each in scopes), scopes[-1])
        return scopes[0] if scopes else None

    def under(self, key: Hashable) -> list[Scope]:
        return self._open.get(key, []).copy()

    def end(self, scope: Scope, error_status: str | None) -> None:
        with self._lock:
            self._open[scope.key].remove(scope)
            if not self._open[scope.key]:
                del self._open[scope.key]
        scope.leave()
        if error_status is not None:
            scope.span.set_status(trace.Status(trace.StatusCode.ERROR, error_status))
        scope.span.end()


def is_the_bridges(parent_context: context.Context | None) -> bool:
    """Whether a span that a processor sees begin in this context is one of a bridge's."""
    return parent_context is not None and _OURS in parent_context


def _innermost() -> Scope | None:
    return cast("Scope | None", context.get_value(_INNERMOST))


def _entered() -> Iterator[Scope]:
    """The scopes that the caller is in, from the inside out."""
    scope = _innermost()
    while scope is not None:
        yield scope
        scope = scope._outer
