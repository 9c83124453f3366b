"""What each event of one application does to which span."""

from collections.abc import Mapping
from typing import Any

from opentelemetry.trace import Tracer

from typedburr.errors import StreamClosedError
from typedburr.events import Item, StepFailed, StepFinished, StepStarted
from typedburr.integrations.opentelemetry.attributes import (
    as_attributes,
    changes_in,
    described,
    type_name,
)
from typedburr.integrations.opentelemetry.scopes import Scope
from typedburr.lifecycle import ExecuteMethod, events
from typedburr.lifecycle.base import Handlers
from typedburr.lifecycle.context import ApplicationInfo, StepInfo
from typedburr.masking import Mask
from typedburr.masking.steps import given_to, learn_from
from typedburr.state.access import values_of
from typedburr.tracing import ActionSpan

# Between steps, these leave their consumer's code running in the context of the call.
_PAUSING = ("iterate", "aiterate", "events", "aevents")


class ApplicationSpans:
    def __init__(
        self, tracer: Tracer, exports_values: bool, application: ApplicationInfo, mask: Mask
    ) -> None:
        self._tracer, self._exports_values, self._mask = tracer, exports_values, mask
        ids = {"app_id": application.app_id, "partition_key": application.partition_key}
        self._ids = {f"typedburr.{name}": str(id) for name, id in ids.items() if id is not None}
        self._calls: list[tuple[ExecuteMethod, Scope]] = []
        """A call may begin while an iterator or a stream of an earlier one is still open."""
        self._steps: dict[int, Scope] = {}
        self._spans: dict[int, Scope] = {}
        """By the id of our own span."""

    def handlers(self) -> Handlers:
        return {
            events.CallStarted: self._call_started,
            events.CallEnded: self._call_ended,
            StepStarted: self._step_started,
            events.AttemptFailed: self._attempt_failed,
            Item: self._item,
            StepFinished: self._step_finished,
            StepFailed: lambda event, step: self._end_step(step, event.error),
            events.StepSuspended: lambda _, step: self._end_step(step, None),
            events.SpanStarted: self._span_started,
            events.AttributesLogged: self._attributes_logged,
            events.SpanEnded: self._span_ended,
        }

    def _call_started(self, event: events.CallStarted, _: ApplicationInfo) -> None:
        call = Scope(self._tracer, event.method.value, None, self._ids)
        self._calls.append((event.method, call))
        if event.method.value not in _PAUSING:
            call.enter()

    def _call_ended(self, event: events.CallEnded, _: ApplicationInfo) -> None:
        if (call := self._call(event.method)) is not None:
            self._calls.remove((event.method, call))
            self._end(call, event.error)

    def _call(self, method: ExecuteMethod | None = None) -> Scope | None:
        """The one that the caller is in, or else the newest."""
        calls = [call for each, call in reversed(self._calls) if method in (None, each)]
        return next((call for call in calls if call.is_entered()), calls[0] if calls else None)

    def _step_started(self, event: StepStarted, step: StepInfo) -> None:
        scope = Scope(self._tracer, event.action, self._call(), self._ids)
        self._steps[step.sequence_id] = scope
        scope.enter()
        if scope.span.is_recording():
            contract = step.plan.contract
            facts = {"action": event.action, "sequence_id": event.sequence_id}
            facts |= {"reads": contract.reads, "writes": contract.writes}
            scope.span.set_attributes(as_attributes(facts, "typedburr."))
            if self._exports_values:
                self._export(scope, step, given_to(step), "typedburr.input.")

    def _attempt_failed(self, event: events.AttemptFailed, step: StepInfo) -> None:
        span = self._steps[step.sequence_id].span
        self._learn(step, thoroughly=True)
        details = {"typedburr.attempt": event.attempt, "typedburr.delay": event.delay}
        span.add_event("retry", {**details, **described(event.error, self._mask)})
        span.set_attribute("typedburr.retries", event.attempt)

    def _item(self, _: Item, step: StepInfo) -> None:
        if step.stream is not None and step.stream.items == 1:
            self._steps[step.sequence_id].span.add_event("first_item")

    def _step_finished(self, event: StepFinished, step: StepInfo) -> None:
        if self._exports_values:
            values = {"result": event.result, "changes": changes_in(event.state)}
            self._export(self._steps[step.sequence_id], step, values, "typedburr.")
        self._end_step(step, None)

    def _end_step(self, step: StepInfo, error: BaseException | None) -> None:
        if (scope := self._steps.pop(step.sequence_id, None)) is None:
            return
        if step.stream is not None and step.stream.items:
            scope.span.set_attribute("typedburr.stream_items", step.stream.items)
        if error is not None:
            self._learn(step, thoroughly=True)
        self._end(scope, error)

    def _span_started(self, event: events.SpanStarted, step: StepInfo) -> None:
        self._learn(step)
        name, parent = self._mask.text(str(event.span.name)), self._holder(event.span.parent, step)
        scope = self._spans[id(event.span)] = Scope(self._tracer, name, parent, {})
        scope.enter()

    def _attributes_logged(self, event: events.AttributesLogged, step: StepInfo) -> None:
        is_wanted = self._exports_values or not event.tags.get("captured")
        if is_wanted and (scope := self._holder(event.span, step)):
            self._export(scope, step, event.attributes, is_log=True)

    def _span_ended(self, event: events.SpanEnded, step: StepInfo) -> None:
        if (scope := self._spans.pop(id(event.span), None)) is not None:
            if event.error is not None:
                self._learn(step, thoroughly=True)
            self._end(scope, event.error)

    def _holder(self, span: ActionSpan | None, step: StepInfo) -> Scope | None:
        """The scope of ``span`` if that is open, or else that of its step."""
        return self._spans.get(id(span)) or self._steps.get(step.sequence_id)

    def _learn(self, step: StepInfo, *, thoroughly: bool = False) -> None:
        """Only before text goes out, so a step that exports none costs nothing."""
        learn_from(step, self._mask, thoroughly=thoroughly)
        self._mask.state(values_of(step.state))

    def _export(
        self,
        scope: Scope,
        step: StepInfo,
        values: Mapping[str, Any],
        prefix: str = "",
        is_log: bool = False,
    ) -> None:
        if scope.span.is_recording():
            self._learn(step)
            scope.span.set_attributes(
                as_attributes(self._mask.named(values, is_log=is_log), prefix)
            )

    def _end(self, scope: Scope, error: BaseException | None) -> None:
        status = None
        if isinstance(error, Exception) and not isinstance(error, StreamClosedError):
            details = described(error, self._mask)
            scope.span.add_event("exception", details)
            scope.span.set_attribute("error.type", type_name(error))
            status = f"{type(error).__name__}: {details['exception.message']}"
        elif error is not None:  # a client that hangs up is no fault of the application's
            scope.span.set_attribute("typedburr.interrupted", type_name(error))
        scope.end(status)
