"""``record_library_spans``: the spans of instrumented libraries, in the tracker's record."""

from collections.abc import Callable
from typing import Any

from typedburr.errors import MissingExtraError
from typedburr.lifecycle import LifecycleAdapter, PreStartSpanHook


class LibrarySpans(PreStartSpanHook):
    """Marks an application as one that has asked for them."""

    follows_children = True

    def __reduce__(self) -> tuple[Callable[[], LifecycleAdapter], tuple[()]]:
        """Another process has a provider of its own to listen to."""
        return record_library_spans, ()

    def pre_start_span(self, **future_kwargs: Any) -> None:
        """Having a span hook is what makes the application keep track of its open spans."""


_REQUEST = LibrarySpans()


def record_library_spans() -> LifecycleAdapter:
    """An adapter for ``with_hooks``, as ``with_tracker(use_otel_tracing=True)`` adds it.

    The OpenTelemetry spans that begin in that application's steps then go to its tracker too. They
    are those of the global provider, which is set to the SDK's if none has been set.
    """
    try:
        from typedburr.integrations.opentelemetry.processor import listen
    except ImportError as error:
        remedy = 'pip install "typedburr[opentelemetry]"'
        raise MissingExtraError("OpenTelemetry's SDK is not installed", remedy=remedy) from error
    listen(_REQUEST)
    return _REQUEST
