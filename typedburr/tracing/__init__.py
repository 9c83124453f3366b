"""Spans: named, nested stretches of a step, which the hooks are told of."""

from typedburr.lifecycle.spans import ActionSpan
from typedburr.tracing.decorator import trace
from typedburr.tracing.tracer import ActionSpanTracer, TracerFactory

__all__ = ["ActionSpan", "ActionSpanTracer", "TracerFactory", "trace"]
