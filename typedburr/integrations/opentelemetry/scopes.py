"""An open span of the bridge's, and whether it is current."""

from collections.abc import Mapping
from typing import cast

from opentelemetry import context, trace

_INNERMOST = context.create_key("typedburr")
_OURS = context.create_key("typedburr.bridge")


class Scope:
    """An open span. It is not current until it is entered."""

    __slots__ = ("_before", "outer", "span")

    def __init__(
        self, tracer: trace.Tracer, name: str, parent: "Scope | None", attributes: Mapping[str, str]
    ) -> None:
        """Start a span under the current one, unless that is outside ``parent``."""
        is_outside = parent is not None and not parent.is_entered()
        within = trace.set_span_in_context(parent.span) if parent and is_outside else None
        within = context.set_value(_OURS, True, within)
        self.span: trace.Span = tracer.start_span(name, within, attributes=attributes)
        self.outer: Scope | None = None
        self._before: context.Context | None = None

    def enter(self) -> None:
        self.outer, self._before = _innermost(), context.get_current()
        context.attach(trace.set_span_in_context(self.span, context.set_value(_INNERMOST, self)))

    def is_entered(self) -> bool:
        """Whether the caller is inside it."""
        scope = _innermost()
        while scope not in (self, None):
            scope = scope and scope.outer
        return scope is self

    def end(self, error_status: str | None) -> None:
        # Not detach(), which fails in any other thread or task: a finalizer may run in any.
        if self._before is not None and self.is_entered():
            context.attach(self._before)
        if error_status is not None:
            self.span.set_status(trace.Status(trace.StatusCode.ERROR, error_status))
        self.span.end()


def is_the_bridges(parent_context: context.Context | None) -> bool:
    """Whether a span that a processor sees begin in this context is one of a bridge's."""
    return parent_context is not None and _OURS in parent_context


def _innermost() -> Scope | None:
    return cast("Scope | None", context.get_value(_INNERMOST))
