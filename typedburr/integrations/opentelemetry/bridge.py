"""``OpenTelemetryBridge``, which can be imported without OpenTelemetry."""

from functools import partial
from typing import TYPE_CHECKING, Any

from typedburr.errors import HookError, MissingExtraError
from typedburr.lifecycle.base import Handlers, Subscriber
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.masking.steps import Masks

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer


class OpenTelemetryBridge(Subscriber):
    """Makes a span of each running call, each step, and each span that an action opens.

    It uses ``tracer``, or else the global provider's tracer named ``tracer_name``. Inputs, results,
    changes of state and what ``@trace`` captures are exported only with ``export_values``. One
    bridge can serve any number of applications, threads and tasks.
    """

    follows_children = True

    def __init__(
        self,
        tracer_name: str | None = None,
        tracer: "Tracer | None" = None,
        *,
        export_values: bool = False,
    ) -> None:
        try:
            from opentelemetry.trace import get_tracer

            from typedburr.integrations.opentelemetry.spans import ApplicationSpans
        except ImportError as error:
            remedy = 'pip install "typedburr[opentelemetry]"'
            raise MissingExtraError("OpenTelemetry is not installed", remedy=remedy) from error
        if tracer_name is not None and tracer is not None:
            raise HookError("Both tracer_name and tracer are given", remedy="pass one of them")
        if not isinstance(tracer_name, str | None) or (
            tracer and not hasattr(tracer, "start_span")
        ):
            remedy = 'pass a name, or tracer=provider.get_tracer("name")'
            raise HookError("That is neither a tracer nor the name of one", remedy=remedy)
        self._given = tracer_name, tracer
        self._exports_values = export_values
        self._masks = Masks()
        tracer = tracer or get_tracer(tracer_name or "typedburr")
        self._spans_of = partial(ApplicationSpans, tracer, export_values)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has no open spans."""
        return partial(type(self), export_values=self._exports_values), self._given

    def subscribe(self, application: ApplicationInfo) -> Handlers:
        return self._spans_of(application, self._masks.of(application)).handlers()
