"""``Cursor``: an application's place, and the only way to move it."""

from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import Any

from typedburr.application.context import ApplicationContext, Services
from typedburr.application.fingerprints import fingerprints
from typedburr.application.standing import Standing
from typedburr.application.waits import Waits, new_request
from typedburr.drivers import Routine, Wait
from typedburr.errors import SerializationError
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.lifecycle.dispatch import Subscribers
from typedburr.lifecycle.events import Recorded
from typedburr.state import State
from typedburr.state.access import note_version, position_of
from typedburr.storage.session import (
    AT_THE_ENTRYPOINT,
    BEFORE_THE_FIRST,
    AppStatus,
    Commit,
    Progress,
    Session,
)


class Cursor:
    """A move is stored first, then made, and then announced: it never gets ahead of the store."""

    def __init__(
        self,
        application: ApplicationInfo,
        services: Services,
        subscribers: Subscribers,
        session: Session | None,
        progress: Progress,
        standing: Standing,
        sequence_id: int | None,
    ) -> None:
        """``progress`` gives the parts that every later record repeats, such as the version."""
        self.application = application
        self.services = services
        self.subscribers = subscribers
        self.session = session
        self.standing = standing
        self.sequence_id = sequence_id
        """The number of the last step that was started, even if it failed."""
        self.keeps_records = session is not None or subscribers.recorded is not None
        self.is_unsaved = False
        """Whether an update is to be saved with the next record, as an async persister has it."""
        self.first_number = 0
        """Above 0 for a child that has started again under an id that has steps."""
        self._lasting = progress
        self.version = progress.version
        if self.version:
            note_version(standing.state, self.version)

    @property
    def next_number(self) -> int:
        return 0 if self.sequence_id is None else self.sequence_id + 1

    def prepared(self, standing: Standing) -> Standing:
        """With its next action decided where that is to be stored, and its request opened."""
        graph = self.application.graph
        if self.version:  # for whoever serializes the State by hand
            note_version(standing.state, self.version)
        if self.keeps_records or graph.has_waits:
            standing.decide_early(graph)
        plan = standing.plan
        if plan is None or not plan.waits or standing.waits.requests or not standing.is_ready():
            return standing
        request = new_request(plan, standing.state, self.application.path, self.next_number)
        return standing.but(waits=Waits((request,), fingerprints=fingerprints(request.state)))

    def progress(self, standing: Standing, status: AppStatus, next_action: str | None) -> Progress:
        is_rerouted = standing.plan is not None and standing.resume_by == standing.plan.name
        waits = self._stored_waits(standing) if standing.waits.requests or is_rerouted else {}
        lasting = self._lasting
        return Progress(
            status, next_action, lasting.version, lasting.incarnation, waits, lasting.work
        )

    def claim(self, session: Session, *, can_wait: bool) -> Routine[None]:
        standing = self.standing
        progress = self.progress(standing, "running", resume_at(standing))
        incarnation = yield from session.claim(standing.state, progress, can_wait=can_wait)
        # A child's comes from its parent's step, and one id may serve several of those.
        if incarnation != progress.incarnation and not self.application.path:
            self._lasting = replace(self._lasting, incarnation=incarnation)

    def move(self, standing: Standing, commit: Commit | None, *, can_wait: bool) -> Routine[None]:
        if commit is not None and self.session is not None:
            is_put_off = commit.is_update and not can_wait and self.session.is_async
            if not is_put_off:
                yield from self.session.commit(commit, can_wait=can_wait)
            self.is_unsaved = is_put_off
        self.standing = standing

    def announce(self, commit: Commit | None, *, can_wait: bool) -> Routine[None]:
        if commit is not None and (channel := self.subscribers.recorded):
            event = Recorded(commit, self.standing.waits.open)
            if pending := channel.publish(event, self.application, can_wait=can_wait):
                yield Wait(pending)

    def update(self, standing: Standing, *, can_wait: bool) -> Routine[None]:
        """Make a move that is no step, such as to a new state."""
        commit = self.update_record(standing)
        yield from self.move(standing, commit, can_wait=can_wait)
        yield from self.announce(commit, can_wait=can_wait)

    def update_waits(self, standing: Standing, *, can_wait: bool) -> Routine[None]:
        """Open a request, or answer one.

        For a persister of the user's own that takes a number, as a step does. Its table may allow
        one row for each, and then also refuses the second of two answers.
        """
        commit, session, number = self.update_record(standing), self.session, self.sequence_id
        if commit is not None and session is not None and not session.can_claim:
            number = commit.sequence_id = self.next_number
        yield from self.move(standing, commit, can_wait=can_wait)
        self.sequence_id = number
        yield from self.announce(commit, can_wait=can_wait)

    def update_record(self, standing: Standing) -> Commit | None:
        """It is filed under the last number that was used."""
        if not self.keeps_records:
            return None
        number = BEFORE_THE_FIRST if self.sequence_id is None else self.sequence_id
        state, previous = standing.state, self.standing.state
        position = position_of(state)[0] or AT_THE_ENTRYPOINT
        progress = self.progress(standing, status_at_rest(standing), resume_at(standing))
        return Commit(number, position, "completed", state, previous, True, progress)

    def context(
        self, standing: Standing, sequence_id: int | None, **step: Any
    ) -> ApplicationContext:
        app_id, partition_key = self.application[:2]
        return ApplicationContext(
            app_id,
            partition_key,
            sequence_id,
            error=standing.error,
            **self.services._asdict(),
            **step,
        )

    def step_key(self, state: State[Any], *visit: object) -> str:
        """It goes by the last completed step, as each attempt at the next has a new number."""
        completed, first = position_of(state)[1], self.first_number
        completed = None if completed is None or completed < first else completed - first
        parts = *self.application[:2], self._lasting.incarnation, completed, *visit
        return sha256(ascii(parts).encode()).hexdigest()[:32]

    def _stored_waits(self, standing: Standing) -> dict[str, Any]:
        waits, path = standing.waits, self.application.path
        route: dict[str, Any] = {"by_error_edge": True} if standing.resume_by else {}
        if isinstance(standing.error, TimeoutError):
            route["timeout"] = True
        if self.session is not None:
            return waits.to_json(path, self.session.serde_kwargs) | route
        with suppress(SerializationError):  # a tracker never fails a run
            return waits.to_json(path, {}) | route
        return {}


def resume_at(standing: Standing) -> str | None:
    """The action to store as the next.

    An exception is not stored. So the way to an error edge's target is by the failed action again,
    unless that would ask a person twice.
    """
    if standing.resume_by is not None and not standing.waits.requests:
        return standing.resume_by
    return standing.plan.name if standing.plan else None


def status_at_rest(standing: Standing) -> AppStatus:
    """That of an application that no call is running, and whose last step did not fail."""
    if standing.waits.requests and not standing.waits.answers:
        return "waiting"
    return "finished" if standing.is_decided and standing.plan is None else "halted"
