"""Turns the events of one application into the entries of a run."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from typedburr.codec.coding import Coding
from typedburr.codec.forms import KIND
from typedburr.errors import StreamClosedError
from typedburr.events import Item, Request, StepFailed, StepFinished, StepStarted
from typedburr.lifecycle import events
from typedburr.lifecycle.base import Handlers, OnAThread
from typedburr.lifecycle.context import ApplicationInfo, StepInfo
from typedburr.masking import Mask
from typedburr.masking.steps import given_to, learn_from
from typedburr.state.access import position_of, values_of
from typedburr.storage.records import to_json
from typedburr.storage.session import BEFORE_THE_FIRST, Commit, Progress
from typedburr.tracking.current_run import CurrentRun
from typedburr.tracking.journal import Journal, Standing
from typedburr.tracking.lane import Lane
from typedburr.tracking.notes import AGAIN, AS_IN_STATE, LibrarySpan, StepNote, encoded
from typedburr.tracking.outbox import Outbox
from typedburr.tracking.schema import Entry, EntryStatus, Note, Usage
from typedburr.tracking.usage import Call
from typedburr.values.comparing import same

_WORTH_SHARING = 100
"""The characters of JSON above which a repeated input is stored once."""
_MAY_HAVE_AN_ERROR = (events.AttemptFailed, events.SpanEnded, LibrarySpan)


class Recorder:
    def __init__(
        self, outbox: Outbox, coding: Coding, project: str, application: ApplicationInfo, mask: Mask
    ) -> None:
        self._run = CurrentRun(outbox, coding, project, application, mask)
        self._outbox, self._coding, self._mask = outbox, coding, mask
        self._depth = len(application.path)
        self._inputs: dict[str, tuple[str, str, int]] = {}
        """By name, the last large input as JSON, and the run and the entry that have it."""
        self._step: tuple[Entry, StepNote] | None = None
        self._recorded: events.Recorded | None = None
        """The record of the step that is about to end."""
        self._writing = threading.RLock()
        self._lane = Lane() if outbox.place.folder is None else None

    def handlers(self) -> Handlers:
        of_a_step: dict[type, Callable[[StepNote, Any], object]] = {
            events.AttemptFailed: self._attempt_failed,
            events.SpanStarted: _span_started,
            events.SpanEnded: _span_ended,
            events.AttributesLogged: self._attributes_logged,
            events.UsageRecorded: self._usage_recorded,
            LibrarySpan: self._library_span,
            events.StreamStarted: lambda note, _: note.open_stream(),
            Item: lambda note, _: note.count_item(),
            events.StreamEnded: lambda note, _: note.close_stream(),
        }
        writing: dict[type, Callable[[Any, Any], object]] = {
            events.ApplicationCreated: self._created,
            events.Recorded: self._on_record,
            events.CallEnded: self._call_ended,
            StepStarted: self._step_started,
            StepFinished: self._step_finished,
            StepFailed: self._step_failed,
            events.StepSuspended: lambda _, step: self._end_step(step, "waiting", {}),
        }
        return {kind: partial(self._write, each) for kind, each in writing.items()} | {
            kind: partial(self._harmlessly, self._add_to_step, add)
            for kind, add in of_a_step.items()
        }

    def _write(self, work: Callable[..., object], *arguments: object) -> OnAThread | None:
        if self._lane is not None:
            return self._lane.do(partial(self._harmlessly, work, *arguments))
        self._harmlessly(work, *arguments)
        return None

    def _harmlessly(self, work: Callable[..., object], *arguments: object) -> None:
        try:
            work(*arguments)
        except Exception as error:
            self._outbox.complain(error)

    # Between steps

    def _created(self, event: events.ApplicationCreated, _: ApplicationInfo) -> None:
        self._run.start(event.state, event.sequence_id, event.progress)

    def _call_ended(self, event: events.CallEnded, _: ApplicationInfo) -> None:
        journal = self._run.journal
        if journal is not None and self._step is None and journal.standing.status == "running":
            journal.stand(journal.standing._replace(status=event.status))

    def _on_record(self, event: events.Recorded, _: ApplicationInfo) -> None:
        if self._step is not None:
            self._recorded = event
            return
        commit = event.commit
        number = None if commit.sequence_id == BEFORE_THE_FIRST else commit.sequence_id
        self._run.add(commit.previous, number, partial(self._add_update, event))
        self._run.progress = commit.progress

    def _add_update(self, event: events.Recorded, journal: Journal) -> None:
        commit, title = event.commit, "update_state"
        if commit.state is commit.previous:
            if journal.standing.status != "waiting" and event.requests:
                self._add_wait(event, journal, commit)
                return
            title = "answered"
        entry = Entry("event", title, commit.sequence_id, position_of(commit.state)[0], time.time())
        journal.add(entry, {}, _standing(commit.progress), commit)
        if event.requests:
            self._add_wait(event, journal, None)

    def _add_wait(self, event: events.Recorded, journal: Journal, commit: Commit | None) -> None:
        standing, prior = _standing(event.commit.progress), position_of(event.commit.state)[0]
        entry = Entry(
            "waiting", standing.action or event.requests[0].action, None, prior, time.time()
        )
        journal.add(entry, self._requests(event.requests), standing, commit)

    def _requests(self, requests: Sequence[Request]) -> Note:
        """Without their ids, since whoever has one can answer."""

        def noted(request: Request) -> Note:
            note: Note = {"action": request.action, "path": request.path[self._depth :]}
            values = {"answer's schema": request.schema}
            return note | {"since": request.since.timestamp(), "values": self._encoded(values)}

        return {"requests": list(map(noted, requests))}

    # Steps

    def _step_started(self, event: StepStarted, step: StepInfo) -> None:
        self._step = self._recorded = None
        learn_from(step, self._mask)
        number = event.sequence_id - 1 if event.sequence_id else None
        self._run.add(step.state, number, partial(self._add_running_step, step))

    def _add_running_step(self, step: StepInfo, journal: Journal) -> None:
        name, prior = step.plan.name, position_of(step.state)[0]
        note = StepNote(self._mask, self._coding, self._new_inputs(given_to(step), journal))
        self._step = Entry("running", name, step.sequence_id, prior, time.time()), note
        self._save_step()
        note.start_clock()  # again: the time that it took to record this is not the step's

    def _save_step(self) -> None:
        """As far as it has come, so that it can be watched and outlives a crash."""
        with self._writing:
            if self._step is not None and self._run.journal is not None:
                entry, note = self._step[0], self._step[1].so_far()
                entry = entry._replace(retries=len(note.get("retries", ())))
                self._run.journal.add(entry, note, Standing("running", entry.title))

    def _step_finished(self, event: StepFinished, step: StepInfo) -> None:
        result, values = event.result, values_of(event.state)
        if not isinstance(result, Mapping):
            result = {} if result is None else {"result": result}
        # ``return result, state.update(**result)`` must not store a whole history each time.
        in_state = {name: AS_IN_STATE for name in result if _is_in(values, name, result[name])}
        others = self._encoded({name: result[name] for name in result if name not in in_state})
        noted = {str(name): in_state.get(name) or others[str(name)] for name in result}
        self._end_step(step, "completed", {"result": noted} if noted else {})

    def _step_failed(self, event: StepFailed, step: StepInfo) -> None:
        if self._step is not None:
            learn_from(step, self._mask, thoroughly=True)
            error = event.error
            was_stopped = isinstance(error, StreamClosedError) or not isinstance(error, Exception)
            ending = {"error": self._step[1].error(error, traced=True)}
            self._end_step(step, "unfinished" if was_stopped else "failed", ending)

    def _end_step(self, step: StepInfo, status: EntryStatus, ending: Note) -> None:
        with self._writing:
            under_way, self._step = self._step, None
        recorded, journal = self._recorded, self._run.journal
        if under_way is None or journal is None:
            return
        entry, note, seconds = under_way[0], under_way[1].so_far() | ending, under_way[1].elapsed()
        commit = recorded.commit if recorded else self._unsaved(step)
        if recorded and status == "waiting":
            note |= self._requests(recorded.requests)
        entry = entry._replace(status=status, seconds=seconds, retries=len(note.get("retries", ())))
        self._run.progress = commit.progress
        journal.add(entry, note, _standing(commit.progress), commit)
        if recorded and recorded.requests and status == "completed":
            self._add_wait(recorded, journal, None)

    def _unsaved(self, step: StepInfo) -> Commit:
        """The record of a step that the persister has refused."""
        name, state = step.plan.name, step.state
        progress = replace(self._run.progress or Progress(), status="failed", next_action=name)
        return Commit(step.sequence_id, name, "failed", state, state, False, progress)

    def _encoded(self, values: Mapping[Any, Any]) -> Note:
        return encoded(values, self._mask, self._coding) if values else {}

    def _new_inputs(self, given: Mapping[str, Any], journal: Journal) -> Note:
        inputs = self._encoded(given)
        for name, data in inputs.items():
            if len(text := to_json(data)) > _WORTH_SHARING:
                *last, entry = self._inputs.get(name, ("", "", 0))
                if last == [text, journal.run_id]:
                    inputs[name] = {KIND: AGAIN, "value": entry}
                else:
                    self._inputs[name] = text, journal.run_id, journal.totals.entries
        return inputs

    # What happens within a step

    def _add_to_step(
        self, add: Callable[[StepNote, Any], object], event: Any, step: StepInfo
    ) -> None:
        """Not if it has ended: a thread that it has left behind may go on."""
        if (under_way := self._step) and under_way[0].sequence_id == step.sequence_id:
            if isinstance(event, _MAY_HAVE_AN_ERROR) and event.error is not None:
                learn_from(step, self._mask, thoroughly=True)
            add(under_way[1], event)

    def _attempt_failed(self, note: StepNote, event: events.AttemptFailed) -> None:
        note.retry(event.attempt, event.error, event.delay)
        self._write(self._save_step)

    def _attributes_logged(self, note: StepNote, event: events.AttributesLogged) -> None:
        if note.log(event.span.uid if event.span else None, event.attributes):
            self._write(self._save_step)

    def _usage_recorded(self, note: StepNote, event: events.UsageRecorded) -> None:
        usage = Usage(event.input_tokens, event.output_tokens, event.cost or 0.0)
        note.add_call(Call(event.model, usage))
        self._write(self._save_step)

    def _library_span(self, note: StepNote, span: LibrarySpan) -> None:
        if not span.has_ended:
            note.open_span(span.id, span.parent, span.name)
            return
        error = span.error and {"type": span.error[0], "message": self._mask.text(span.error[1])}
        note.close_span(span.id, span.name, error)
        if span.attributes and note.log(span.id, span.attributes):
            self._write(self._save_step)


def _span_started(note: StepNote, event: events.SpanStarted) -> None:
    span = event.span
    note.open_span(span.uid, span.parent.uid if span.parent else None, span.name)


def _span_ended(note: StepNote, event: events.SpanEnded) -> None:
    error = None if event.error is None else note.error(event.error)
    note.close_span(event.span.uid, event.span.name, error)


def _standing(progress: Progress) -> Standing:
    return Standing(progress.status, progress.next_action)


def _is_in(values: Mapping[str, Any], name: Any, value: Any) -> bool:
    with suppress(Exception):
        return name in values and same(values[name], value)
    return False
