"""Hooks as subscribers: for each hook, its events and the keywords that it is called with."""

from collections.abc import Callable, Mapping
from typing import Any

from typedburr.events import Item, StepFailed, StepFinished, StepStarted
from typedburr.lifecycle import events
from typedburr.lifecycle.context import ApplicationInfo, StepInfo

Hook = Callable[..., object]
"""An adapter's bound method."""


def _call_for_application(hook: Hook, application: ApplicationInfo, **details: Any) -> object:
    return hook(app_id=application.app_id, partition_key=application.partition_key, **details)


def _created(hook: Hook, event: events.ApplicationCreated, application: ApplicationInfo) -> object:
    return _call_for_application(
        hook,
        application,
        state=event.state,
        sequence_id=event.sequence_id,
        application_graph=application.graph,
        parent_pointer=application.forked_from,
        spawning_parent_pointer=application.spawned_by,
    )


def _call_started(hook: Hook, event: events.CallStarted, application: ApplicationInfo) -> object:
    return _call_for_application(hook, application, state=event.state, method=event.method)


def _call_ended(hook: Hook, event: events.CallEnded, application: ApplicationInfo) -> object:
    return _call_for_application(
        hook, application, state=event.state, method=event.method, exception=event.error
    )


def _updated(hook: Hook, event: events.StateUpdated, application: ApplicationInfo) -> object:
    return _call_for_application(
        hook,
        application,
        state=event.state,
        previous_state=event.previous_state,
        sequence_id=event.sequence_id,
    )


def _call_for_step(hook: Hook, step: StepInfo, **details: Any) -> object:
    app_id, partition_key = step.application[:2]
    return hook(app_id=app_id, partition_key=partition_key, sequence_id=step.sequence_id, **details)


def _step_started(hook: Hook, event: StepStarted, step: StepInfo) -> object:
    inputs = dict(step.inputs)
    return _call_for_step(hook, step, action=step.plan.action, state=step.state, inputs=inputs)


def _step_ended(
    hook: Hook, event: StepFinished | StepFailed | events.StepSuspended, step: StepInfo
) -> object:
    return _call_for_step(
        hook,
        step,
        action=step.plan.action,
        previous_state=step.state,
        state=event.state if type(event) is StepFinished else step.state,
        result=event.result if type(event) is StepFinished else None,
        exception=event.error if type(event) is StepFailed else None,
    )


def _attempt_failed(hook: Hook, event: events.AttemptFailed, step: StepInfo) -> object:
    return _call_for_step(
        hook,
        step,
        action=step.plan.action,
        attempt=event.attempt,
        exception=event.error,
        delay=event.delay,
    )


def _stream_started(hook: Hook, event: events.StreamStarted, step: StepInfo) -> object:
    return _call_for_step(hook, step, action=step.plan.name)


def _item(hook: Hook, event: Item, step: StepInfo) -> object:
    stream, application = step.stream, step.application
    assert stream is not None
    return hook(  # directly, as this is called for each token
        app_id=application.app_id,
        partition_key=application.partition_key,
        sequence_id=event.sequence_id,
        action=event.action,
        item=event.item,
        item_index=stream.items - 1,
        stream_initialize_time=stream.started_at,
        first_stream_item_start_time=stream.first_item_at,
    )


def _stream_ended(hook: Hook, event: events.StreamEnded, step: StepInfo) -> object:
    return _call_for_step(hook, step, action=step.plan.name, exception=event.error)


def _call_for_span(hook: Hook, step: StepInfo, **details: Any) -> object:
    return _call_for_application(
        hook,
        step.application,
        action=step.plan.name,
        action_sequence_id=step.sequence_id,
        **details,
    )


def _span_started(hook: Hook, event: events.SpanStarted, step: StepInfo) -> object:
    return _call_for_span(hook, step, span=event.span, span_dependencies=event.dependencies)


def _span_ended(hook: Hook, event: events.SpanEnded, step: StepInfo) -> object:
    return _call_for_span(
        hook, step, span=event.span, span_dependencies=event.dependencies, exception=event.error
    )


def _attributes(hook: Hook, event: events.AttributesLogged, step: StepInfo) -> object:
    return _call_for_span(hook, step, span=event.span, attributes=event.attributes, tags=event.tags)


HOOK_CALLS: Mapping[str, tuple[Callable[[Hook, Any, Any], object], tuple[type, ...]]] = {
    "post_application_create": (_created, (events.ApplicationCreated,)),
    "pre_run_execute_call": (_call_started, (events.CallStarted,)),
    "post_run_execute_call": (_call_ended, (events.CallEnded,)),
    "post_update_state": (_updated, (events.StateUpdated,)),
    "pre_run_step": (_step_started, (StepStarted,)),
    "post_run_step": (_step_ended, (StepFinished, StepFailed, events.StepSuspended)),
    "post_failed_attempt": (_attempt_failed, (events.AttemptFailed,)),
    "pre_start_stream": (_stream_started, (events.StreamStarted,)),
    "post_stream_item": (_item, (Item,)),
    "post_end_stream": (_stream_ended, (events.StreamEnded,)),
    "pre_start_span": (_span_started, (events.SpanStarted,)),
    "post_end_span": (_span_ended, (events.SpanEnded,)),
    "do_log_attributes": (_attributes, (events.AttributesLogged,)),
}
"""By the name of a hook: what calls it, and for which events."""
