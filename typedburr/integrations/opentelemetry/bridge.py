"""``OpenTelemetryBridge``: what each hook does to which span.

The hooks are all sync, since an async one may run as a task of its own, and the span that it made
current would not be current in the action.
"""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from typedburr import __version__, lifecycle
from typedburr.actions import Action
from typedburr.errors import HookError, MissingExtraError, StreamClosedError
from typedburr.integrations.opentelemetry.attributes import (
    as_attributes,
    changes_in,
    described,
    type_name,
)
from typedburr.lifecycle import ExecuteMethod
from typedburr.state import State
from typedburr.tracing import ActionSpan

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

    from typedburr.integrations.opentelemetry.scopes import Scope

About = Mapping[str, Any]
"""A hook's other arguments."""

# Between steps, these leave their consumer's code running in the context of the call.
_PAUSING = (ExecuteMethod.iterate, ExecuteMethod.aiterate)


class OpenTelemetryBridge(
    lifecycle.PreApplicationExecuteCallHook,
    lifecycle.PostApplicationExecuteCallHook,
    lifecycle.PostUpdateStateHook,
    lifecycle.PreRunStepHook,
    lifecycle.PostFailedAttemptHook,
    lifecycle.PostStreamItemHook,
    lifecycle.PostRunStepHook,
    lifecycle.PreStartSpanHook,
    lifecycle.DoLogAttributeHook,
    lifecycle.PostEndSpanHook,
):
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

            from typedburr.integrations.opentelemetry.scopes import Scopes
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
        self._scopes = Scopes(tracer or get_tracer(tracer_name or "typedburr", __version__))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has no open spans."""
        return partial(type(self), export_values=self._exports_values), self._given

    def pre_run_execute_call(
        self, *, state: State[Any], method: ExecuteMethod, **about: Any
    ) -> None:
        call = self._scopes.start(_call(about), method.value, None, **_identifiers(about))
        call.state_id = id(state)
        if method not in _PAUSING:
            call.enter()

    def post_run_execute_call(
        self, *, state: State[Any], exception: BaseException | None, **about: Any
    ) -> None:
        self._end(self._scopes.find(_call(about), state), exception)

    def post_update_state(
        self, *, state: State[Any], previous_state: State[Any], **about: Any
    ) -> None:
        for call in self._scopes.under(_call(about)):
            if call.state_id == id(previous_state):
                call.state_id = id(state)

    def pre_run_step(
        self, *, state: State[Any], action: Action, inputs: dict[str, Any], **about: Any
    ) -> None:
        call = self._scopes.find(_call(about), state)
        step = self._scopes.start(_step(about), action.name, call, **_identifiers(about))
        step.state_id = id(state)
        step.enter()
        if step.span.is_recording():
            reads, writes = action._declaration_()[:2]
            facts = {"action": action.name, "sequence_id": about["sequence_id"]}
            _set(step, facts | {"reads": reads, "writes": writes}, "typedburr.")
            if self._exports_values:
                takes = action._parameters_().accepts
                _set(step, {k: v for k, v in inputs.items() if takes(k)}, "typedburr.input.")

    def post_failed_attempt(
        self, *, attempt: int, exception: Exception, delay: float, **about: Any
    ) -> None:
        if step := self._scopes.find(_step(about)):
            details = {"typedburr.attempt": attempt, "typedburr.delay": delay}
            step.span.add_event("retry", {**details, **described(exception)})
            step.span.set_attribute("typedburr.retries", attempt)

    def post_stream_item(self, *, item_index: int, **about: Any) -> None:
        if step := self._scopes.find(_step(about)):
            step.items += 1
            if item_index == 0:
                step.span.add_event("first_item")

    def post_run_step(
        self,
        *,
        state: State[Any],
        previous_state: State[Any],
        result: dict[str, Any] | None,
        exception: BaseException | None,
        **about: Any,
    ) -> None:
        self.post_update_state(state=state, previous_state=previous_state, **about)
        step = self._scopes.find(_step(about), previous_state)
        if step and step.items:
            step.span.set_attribute("typedburr.stream_items", step.items)
        if step and self._exports_values and exception is None:
            _set(step, {"result": result, "changes": changes_in(state)}, "typedburr.")
        self._end(step, exception)

    def pre_start_span(self, *, span: ActionSpan, **about: Any) -> None:
        self._scopes.start(id(span), span.name, self._holder(span.parent, about)).enter()

    def do_log_attributes(
        self,
        *,
        attributes: dict[str, Any],
        span: ActionSpan | None,
        tags: dict[str, Any],
        **about: Any,
    ) -> None:
        is_captured = bool(tags.get("captured"))
        if (self._exports_values or not is_captured) and (scope := self._holder(span, about)):
            _set(scope, attributes, masks=is_captured)

    def post_end_span(
        self, *, span: ActionSpan, exception: BaseException | None, **about: Any
    ) -> None:
        self._end(self._scopes.find(id(span)), exception)

    def _holder(self, span: ActionSpan | None, about: About) -> "Scope | None":
        """The scope of ``span`` if that is open, or else that of its step."""
        find = self._scopes.find
        return (span and find(id(span))) or find(_step(about, "action_sequence_id"))

    def _end(self, scope: "Scope | None", error: BaseException | None) -> None:
        if scope is None:
            return
        status = None
        if isinstance(error, Exception) and not isinstance(error, StreamClosedError):
            details = described(error)
            scope.span.add_event("exception", details)
            scope.span.set_attribute("error.type", type_name(error))
            status = f"{type(error).__name__}: {details['exception.message']}"
        elif error is not None:  # a client that hangs up is no fault of the application's
            scope.span.set_attribute("typedburr.interrupted", type_name(error))
        self._scopes.end(scope, status)


def _call(about: About) -> Hashable:
    return about["partition_key"], about["app_id"]


def _step(about: About, number: str = "sequence_id") -> Hashable:
    return _call(about), about[number]


def _identifiers(about: About) -> dict[str, str]:
    names = ("app_id", "partition_key")
    return {f"typedburr.{name}": str(about[name]) for name in names if about[name] is not None}


def _set(
    scope: "Scope", values: Mapping[str, object], prefix: str = "", masks: bool = True
) -> None:
    if scope.span.is_recording():
        scope.span.set_attributes(as_attributes(values, prefix, masks))
