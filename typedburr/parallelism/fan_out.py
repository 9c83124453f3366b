"""``FanOut``: the children of one run of a parallel action, drawn lazily and handed on in order."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from types import GeneratorType
from typing import Any

from typedburr.application import ApplicationContext
from typedburr.application.children import ChildrenWaiting
from typedburr.drivers import Abandoned, Routine, Wait
from typedburr.errors import ActionError, add_note
from typedburr.parallelism.child import Child
from typedburr.parallelism.jobs import Job
from typedburr.parallelism.labels import Labels
from typedburr.parallelism.sources import each, each_async
from typedburr.parallelism.spawning import Spawner
from typedburr.parallelism.states import InitialStates
from typedburr.parallelism.tasks import SubGraphTask, child_for
from typedburr.parallelism.workers import Running, Workers
from typedburr.state import State
from typedburr.wording import kind_in_words, quoted

_LOOK_AHEAD = 2
"""So many times the concurrency may be started ahead of ``reduce``."""
_OVERTAKE = 8
"""Or so many times, while the oldest child keeps it waiting and the workers would be idle."""
_END = object()


class FanOut:
    def __init__(
        self,
        tasks: object,
        spawner: Spawner,
        states: InitialStates,
        context: ApplicationContext,
        concurrency: int | None,
        can_wait: bool,
    ) -> None:
        self.has_started = False
        """Whether anything has asked for a state."""
        self.suspension: BaseException | None = None
        self._tasks: Any = each_async(tasks) if can_wait else each(tasks)
        self._spawner = spawner
        self._states = states
        self._context = context
        self._can_wait = can_wait
        self._workers = Workers(spawner, concurrency, can_wait)
        self._labels = Labels(spawner.roster)
        self._reordered: Iterator[object] | None = None
        self._next = 0
        """The index of the child whose state is handed on next."""
        self._ready: dict[int, State[Any] | ChildrenWaiting] = {}
        self._failures: list[tuple[int, Child, BaseException]] = []
        self._is_exhausted = self._has_waiting = self._has_stopped = False

    def next_state(self) -> Routine[State[Any] | None]:
        """``None`` after the last. Before it raises or gives that, all children have stopped."""
        self.has_started = True
        if self._has_stopped:
            return None
        try:
            if (state := (yield from self._advance())) is not None:
                return state
        except BaseException:
            yield from self.stop()
            raise
        yield from self.stop()
        if self._failures:
            index, child, error = min(self._failures)  # by index, so that timing has the least say
            name, app_id = quoted(child.runnable.entrypoint), quoted(child.app_id)
            add_note(error, f"Raised in child {index} ({name}, app {app_id})")
            raise error
        if self._has_waiting:
            self.suspension = self._spawner.suspension()
            raise self.suspension
        return None

    def stop(self) -> Routine[None]:
        if self._has_stopped:
            return
        self._has_stopped = True
        stopped: list[Running] = []
        try:
            yield from self._workers.stop(stopped)
        finally:
            if isinstance(self._tasks, GeneratorType):
                self._tasks.close()
            else:
                yield Wait(self._tasks.aclose())
            reports = [self._take_in(running) for running in stopped]
        with suppress(Abandoned):
            for events in reports:
                yield from self._pass_on(events)

    def _advance(self) -> Routine[State[Any] | None]:
        """Once a child waits, its siblings run on, and no further state is handed on."""
        workers, ready = self._workers, self._ready
        while True:
            for running in workers.finished():
                if events := self._take_in(running):
                    yield from self._pass_on(events)
            ahead, is_ready = self._spawner.count - self._next, self._next in ready
            if self._failures or (self._is_exhausted and not ahead):
                return None
            has_room = ahead < (_LOOK_AHEAD if is_ready else _OVERTAKE) * workers.limit
            if has_room and not self._is_exhausted and len(workers.unfinished) < workers.limit:
                self._start((yield from self._next_task()))
            elif not is_ready:
                yield from workers.wait()
            else:
                outcome = ready.pop(self._next)
                self._next += 1
                if isinstance(outcome, ChildrenWaiting):
                    self._has_waiting = True
                    self._spawner.roster.add_requests(outcome)
                elif not self._has_waiting:
                    return outcome

    def _next_task(self) -> Routine[object]:
        """After a wait all are drawn first, so that no child goes on with another's task."""
        roster = self._spawner.roster
        if "labels" not in roster.note:
            return (yield from self._draw())
        if self._reordered is None:
            tasks = []
            while (task := (yield from self._draw())) is not _END:
                tasks.append(task)
            self._spawner.check_count(len(tasks))
            self._reordered = iter(self._labels.in_order(tasks, roster.note["labels"]))
        return next(self._reordered, _END)

    def _draw(self) -> Routine[object]:
        try:
            if isinstance(self._tasks, GeneratorType):
                return next(self._tasks, _END)
            return (yield Wait(anext(self._tasks, _END)))
        except KeyError as error:
            if self._spawner.roster.note:
                add_note(error, "After an answer the tasks are made again: pass their clients")
            raise

    def _start(self, task: object) -> None:
        if task is _END:
            self._is_exhausted = True
            return self._spawner.check_count(self._spawner.count)
        if not isinstance(task, SubGraphTask):
            problem = f"tasks() gave {kind_in_words(task)}"
            raise ActionError(problem, remedy="yield a SubGraphTask for each child")
        index = self._spawner.count
        try:
            child = child_for(task, self._spawner, self._states)
            if self._spawner.roster.may_wait:
                self._spawner.roster.add_label(index, self._labels.of(task))
            return self._workers.start(Job.of(child, task, self._context))
        except Exception as error:
            add_note(error, f"Raised when child {index} was to start")
            raise

    def _take_in(self, running: Running) -> list[Any]:
        """Returns the events that it brings from another process."""
        child = running.job.child
        outcome, child.place, events = running.outcome()
        self._spawner.roster.remember(child)
        if isinstance(outcome, ChildrenWaiting) or not isinstance(outcome, BaseException):
            self._ready[child.index] = outcome
        elif not running.was_cancelled:
            # We have cancelled its own children, or the consumer of its events has gone.
            is_our_doing = isinstance(outcome, (asyncio.CancelledError, Abandoned))
            if not (self._has_stopped and is_our_doing):
                self._failures.append((child.index, child, outcome))
        return events

    def _pass_on(self, events: list[Any]) -> Routine[None]:
        for event in events:
            assert self._spawner.events is not None
            if pending := self._spawner.events.put(event, self._can_wait):
                yield Wait(pending)
