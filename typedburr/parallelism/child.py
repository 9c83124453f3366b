"""``Child``: one child application, run from its start or from where it had got to."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from typedburr.application.calls import MODES, Call
from typedburr.application.children import ChildrenWaiting
from typedburr.application.context import Services
from typedburr.application.cursor import Cursor
from typedburr.application.resuming import Resumption
from typedburr.application.standing import Standing
from typedburr.application.starting import Start, started
from typedburr.application.waits import NO_WAITS
from typedburr.codec.coding import deferring
from typedburr.drivers import Routine, Wait
from typedburr.errors import (
    ConflictError,
    GraphError,
    InputError,
    SerializationError,
    StateTypeError,
    StorageError,
)
from typedburr.identity import ParentPointer, Path
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.lifecycle.dispatch import logger
from typedburr.migrations.children import advise_for_child
from typedburr.migrations.migration import Migrations
from typedburr.parallelism import adapters, answers
from typedburr.parallelism.graphs import RunnableGraph
from typedburr.parallelism.loops import LoopBridge
from typedburr.parallelism.pools import Pool
from typedburr.parallelism.relaying import Events, forwarded
from typedburr.state import State
from typedburr.state.access import moved_to
from typedburr.storage.persister_session import PersisterSession
from typedburr.storage.session import BEFORE_THE_FIRST, Checkpoint, Progress, Session
from typedburr.wording import quoted

_NO_HALTS: frozenset[str] = frozenset()
_PAUSE = 0.25
"""Seconds between tries at a claim."""


class Inheritance(NamedTuple):
    """What a child passes on to children of its own, as ``Call.inherited``."""

    is_first_attempt: bool
    """Whether no step above it has been run before, so that no record can be theirs."""
    loop: LoopBridge | None = None
    pool: Pool | None = None
    holds_a_worker: bool = False
    """Whether it, or one of its parents, occupies a thread of that pool."""


class Work(NamedTuple):
    """What is stored with a child's records, as ``Progress.work``."""

    key: str
    """Stands for the parent's step and the child's place in it."""
    fingerprint: str
    """Of its graph, first state and inputs. Empty if one of them could change unseen."""
    first_number: int = 0
    """That of its first step. It is above 0 if the id has served other work before."""

    def __str__(self) -> str:
        return f"{self.key} {self.fingerprint} {self.first_number}"

    @classmethod
    def of(cls, progress: Progress) -> "Work":
        key, fingerprint, number = (progress.work or "  0").split(" ")
        return cls(key, fingerprint, int(number))


@dataclass(slots=True)
class Child:
    """All that a child needs in order to run, on any thread or in another process."""

    runnable: RunnableGraph
    state: State[Any]
    inputs: Mapping[str, Any]
    app_id: str
    parent: ParentPointer
    path: Path
    services: Services
    work: Work
    migrations: Migrations
    """Its own, whose number is that of its parent's."""
    inheritance: Inheritance
    was_waited_for: bool
    """Whether its parent's step has stopped for an answer since it started. It then goes on."""
    has_first_state: bool
    """If not, ``state`` only gives its typing, and it has to have a record."""
    answers: Mapping[str, State[Any]]
    reports_events: bool
    events: Events | None
    """Where its events go. Without one they are yielded."""
    place: Start | None
    """Where it has got to, once it has run."""

    @property
    def index(self) -> int:
        return self.path[-1][1]

    @property
    def is_stored(self) -> bool:
        saver = self.services.state_persister
        return hasattr(saver, "save") and hasattr(saver, "load")

    @property
    def info(self) -> ApplicationInfo:
        ids, graph = (self.app_id, self.parent.partition_key), self.runnable.checked.graph
        return ApplicationInfo(*ids, graph, self.parent, None, self.path, self.migrations)

    def run(self, *, can_wait: bool) -> Routine[State[Any]]:
        """Its final state, or ``ChildrenWaiting`` with the name of each request's function."""
        application = self.info
        graph = application.graph
        start, session = yield from self.start(can_wait)
        if start.standing.waits.requests:
            start = start._replace(standing=self._answered(start.standing))
        standing, self.place = start.standing, start
        if standing.decide(graph) is not None and not standing.waits.block():
            standing = yield from self._run_from(start, application, session, can_wait)
        if standing.waits.requests:
            raise ChildrenWaiting(standing.waits.open, answers.askers_of(standing))
        return standing.state

    def _run_from(
        self, start: Start, application: ApplicationInfo, session: Session | None, can_wait: bool
    ) -> Routine[Standing]:
        hooks = self._hooks(can_wait)
        engine = yield from started(
            application, start, self.services, hooks, session, can_wait=can_wait
        )
        cursor = engine.cursor
        if start.sequence_id is not None:
            cursor.first_number = Work.of(start.progress).first_number
        if session is not None and session.can_claim and start.stored_up_to is not None:
            yield from self._claim(cursor, session, can_wait)
        mode = MODES[("a" if can_wait else "") + ("events" if self.reports_events else "run")]
        call = Call(*mode, self.inputs, _NO_HALTS, _NO_HALTS, None, self.inheritance, self.events)
        run = engine.run(call)
        try:
            yield from run if self.events is None else forwarded(run, self.events, can_wait)
        finally:
            number = cursor.sequence_id
            self.place = Start(cursor.standing, number, start.progress, stored_up_to=number)
        return cursor.standing

    def _claim(self, cursor: Cursor, session: Session, can_wait: bool) -> Routine[None]:
        """Its parent is ours, so a claim on it is that of a worker that died on another machine."""
        deadline = time.monotonic() + self.services.state_persister.backing_store.lease + _PAUSE
        while True:
            try:
                return (yield from cursor.claim(session, can_wait=can_wait))
            except ConflictError:
                if time.monotonic() > deadline:
                    raise
            if can_wait:
                yield Wait(asyncio.sleep(_PAUSE))
            else:
                time.sleep(_PAUSE)

    def _hooks(self, can_wait: bool) -> list[object]:
        services = self.services
        hooks = [each for each in (services.tracker, *services.child_hooks) if each is not None]
        if (saver := services.state_persister) is not None and not hasattr(saver, "save"):
            hooks.insert(0, saver)
        if can_wait:
            return hooks
        return [adapters.blocking_hooks(each, self.inheritance.loop) for each in hooks]

    def start(self, can_wait: bool) -> Routine[tuple[Start, Session | None]]:
        """Where it starts, and the session that saves it."""
        saver, loader = self.services.state_persister, self.services.state_initializer
        saver = saver if hasattr(saver, "save") else None
        if self.place is not None:
            return self._kept(self.place), self._session(None, saver, can_wait)
        if saver is None and loader is None:
            return self._afresh(None), None
        if self.was_waited_for and self.is_stored:
            loader = saver
        session = self._session(loader, saver, can_wait)
        assert session is not None
        stored = (
            None if loader is None else (yield from self._load(session, loader is saver, can_wait))
        )
        if stored is not None and self._may_go_on_from(stored):
            try:
                start = self._resumed(stored, self.info, loader, session)
                return start, None if saver is None else session
            except (StateTypeError, SerializationError, GraphError) as error:
                if self.was_waited_for:  # any other child can as well run again
                    advise_for_child(error, self.path)
                    raise
        if loader is not saver and self.is_stored:
            session = self._session(saver, saver, can_wait)
            assert session is not None
            stored = yield from self._load(session, True, can_wait)
        # A session that has loaded a record would store only what the next step changes in it.
        return self._afresh(stored), self._session(None, saver, can_wait)

    def _session(self, loader: Any, saver: Any, can_wait: bool) -> Session | None:
        if loader is None and saver is None:
            return None
        if not can_wait:
            is_one, loop = loader is saver, self.inheritance.loop
            saver = adapters.blocking_persister(saver, loop)
            loader = saver if is_one else adapters.blocking_persister(loader, loop)
        ids = self.parent.partition_key, self.app_id
        return PersisterSession(loader, saver, ids, may_block=not can_wait)

    def _load(
        self, session: Session, is_savers: bool, can_wait: bool
    ) -> Routine[Checkpoint | None]:
        try:
            own = ParentPointer(self.app_id, self.parent.partition_key, None)
            with deferring():
                return (yield from session.load(own, can_wait=can_wait))
        except SerializationError:
            if is_savers:
                raise
            return None  # a tracker has kept a placeholder

    def _may_go_on_from(self, stored: Checkpoint) -> bool:
        earlier = Work.of(stored.progress)
        if earlier.key != self.work.key or self.inheritance.is_first_attempt:
            return False
        return self.was_waited_for or "" != earlier.fingerprint == self.work.fingerprint

    def _resumed(
        self, stored: Checkpoint, application: ApplicationInfo, loader: Any, session: Session
    ) -> Start:
        defaults: State[Any] = State({}, self.state.typing_system)
        resumption = Resumption(loader, True, defaults, self.runnable.entrypoint, None, {})
        start = resumption.start(stored, defaults, application, session)
        if self.was_waited_for:
            return start
        # Its requests were never shown, or the parent has withdrawn them.
        return start._replace(standing=start.standing.but(waits=NO_WAITS))

    def _kept(self, place: Start) -> Start:
        """``tasks`` may have made the graph anew, with other bound values."""
        if (plan := place.standing.plan) is None:
            return place
        graph = self.runnable.checked.graph
        plan = graph.plans[graph.get_action(plan.name).name]
        return place._replace(standing=place.standing.but(plan=plan))

    def _afresh(self, stored: Checkpoint | None) -> Start:
        """Its steps are numbered on from any that its id has."""
        if not self.has_first_state:
            remedy = "restore it from a backup, or send the parent to this step anew"
            raise StorageError(
                f"The record of the child {quoted(self.app_id)} is gone", remedy=remedy
            )
        last = None if stored is None else stored.sequence_id
        number = None if last == BEFORE_THE_FIRST else last
        work, state = self.work, self.state
        if number is not None:
            work, state = work._replace(first_number=number + 1), moved_to(state, (None, number))
        progress = Progress(version=self.migrations.version, incarnation=work.key, work=str(work))
        if stored is not None:  # a session writes over no request that it has not been told of
            progress = replace(progress, waits=stored.progress.waits)
        return Start(Standing(state), number, progress, stored_up_to=last)

    def _answered(self, standing: Standing) -> Standing:
        waits, plan = standing.waits, standing.plan
        assert plan is not None
        given = {each.id: self.answers[each.id] for each in waits.open if each.id in self.answers}
        try:
            if plan.waits:
                given = {key: State(answers.delivered(plan, each)) for key, each in given.items()}
        except InputError as error:
            logger.warning("Action %r asks again, as its answer is invalid: %s", plan.name, error)
            return standing.but(waits=NO_WAITS)
        return standing.but(waits=replace(waits, answers={**waits.answers, **given}))
