"""What ``initialize_from`` loads, and where an application then starts."""

from dataclasses import dataclass, replace
from typing import Any

from typedburr.actions.plan import Plan
from typedburr.analysis.conditions import POSITION_KEYS
from typedburr.application.standing import Standing
from typedburr.application.starting import Start
from typedburr.application.stored_waits import WaitsReader, without_requests
from typedburr.application.upgrades import renamed_position, with_new_names
from typedburr.codec.coding import deferring
from typedburr.drivers import Routine
from typedburr.errors import GraphError, InputError, StorageError
from typedburr.graph import ApplicationGraph
from typedburr.identity import ParentPointer
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.migrations.migration import Migrations
from typedburr.migrations.upgrading import upgraded
from typedburr.state import State, admission
from typedburr.state.access import as_stored, deleted_keys_of, position_of, values_of
from typedburr.state.admission import admit
from typedburr.state.core import Position
from typedburr.state.deltas import Values
from typedburr.storage.session import (
    AT_THE_ENTRYPOINT,
    BEFORE_THE_FIRST,
    Checkpoint,
    Loader,
    Progress,
    Session,
)
from typedburr.values.comparing import same
from typedburr.wording import near_match, quoted


@dataclass(frozen=True)
class Resumption:
    """The arguments of ``initialize_from``."""

    loader: Loader
    at_next_action: bool
    default_state: object
    entrypoint: str
    fork: ParentPointer | None
    overrides: Values

    def load(
        self, session: Session, own: ParentPointer, *, can_wait: bool
    ) -> Routine[Checkpoint | None]:
        """The record to go on from. A fork's has no requests, and the parent as ``forked_from``."""
        wanted = self.fork or own
        if self.fork and replace(wanted, sequence_id=own.sequence_id) == own:
            remedy = "give the fork an app id of its own"
            raise InputError(f"App {quoted(own.app_id)} would fork from itself", remedy=remedy)
        with deferring():
            found = yield from session.load(wanted, can_wait=can_wait)
            if found is None and wanted.partition_key is None and own.partition_key is not None:
                # A fork that names no partition may mean its own.
                wanted = replace(wanted, partition_key=own.partition_key)
                found = yield from session.load(wanted, can_wait=can_wait)
        if found is None and (self.fork or own.sequence_id is not None):
            raise _absent(wanted, "fork from" if self.fork else "rewind to")
        if found is None or self.fork is None:
            return found
        theirs = found.progress
        route = without_requests(theirs.waits)
        progress = Progress(next_action=theirs.next_action, version=theirs.version, waits=route)
        parent = replace(wanted, sequence_id=found.sequence_id)
        return replace(found, progress=progress, forked_from=parent)

    def start(
        self,
        stored: Checkpoint,
        defaults: State[Any],
        application: ApplicationInfo,
        session: Session,
    ) -> Start:
        """``defaults`` is the State that the application would start with, were none stored."""
        pending = application.migrations.since(stored.progress.version)
        stored = with_new_names(stored, pending)
        if not stored.edited.isdisjoint(POSITION_KEYS):  # it has been sent elsewhere
            stored = replace(stored, progress=replace(stored.progress, next_action=None, waits={}))
        prior, completed = _position_after(stored, pending)
        position = prior if self.at_next_action else None, completed
        loaded, changed = stored.state, list[str]()
        if stored.deleted != deleted_keys_of(loaded):
            loaded = as_stored(loaded, stored.deleted, None)

        def admitted(state: State[Any]) -> State[Any]:
            after = admit(admission.resumed(state, defaults, self.overrides), position)
            if self.overrides or stored.edited:
                changed[:] = *stored.edited, *_differences(state, after, self.overrides)
            return after

        state, migrated = upgraded(
            loaded, pending, defaults.typing_system, admitted, self.overrides
        )
        standing = Standing(state)
        if self.at_next_action:
            reader = WaitsReader(application.path, session.serde_kwargs, pending, migrated, loaded)
            standing = at_next_action(stored, state, changed, application.graph, reader)
        return Start(
            standing,
            None if stored.sequence_id == BEFORE_THE_FIRST else stored.sequence_id,
            stored.progress,
            stored_up_to=None if self.fork else stored.sequence_id,
            deleted=stored.deleted,
            is_new_fork=self.fork is not None,
        )


def at_next_action(
    stored: Checkpoint,
    state: State[Any],
    overridden: list[str],
    graph: ApplicationGraph,
    reader: WaitsReader,
) -> Standing:
    """At the action that is stored as the next, with its requests and answers.

    Values that are ``overridden`` count as an update, except that a failed step still runs again.
    """
    progress, has_failed = stored.progress, stored.status != "completed"
    name = progress.next_action or (stored.position if has_failed else None)
    plan = None if name is None else _plan(graph, name)
    if plan is None or (has_failed and _needs_its_error(plan, stored, graph)):
        if (prior := position_of(state)[0]) is not None:
            _plan(graph, prior)
        return Standing(state)
    standing = Standing(state).going_to(plan)
    if progress.waits:
        standing = standing.but(waits=reader.read(progress.waits, plan, state))
    if progress.waits.get("by_error_edge"):
        error = TimeoutError("The time ran out") if progress.waits.get("timeout") else None
        standing = standing.but(resume_by=plan.name, error=error)
    if not overridden:
        return standing
    updated = standing.after_update(state, overridden, graph)
    return updated.going_to(plan) if has_failed and not updated.waits.requests else updated


def _differences(before: State[Any], after: State[Any], written: Values) -> list[str]:
    """The ``written`` keys that have changed, and those that a validator has changed with them."""
    old, new = values_of(before), values_of(after)
    return [k for k in new if (not same(old[k], new[k]) if k in old else k in written)]


def _position_after(stored: Checkpoint, pending: Migrations) -> Position:
    prior, completed = renamed_position(stored.state, pending)
    if stored.status == "completed":
        prior = None if stored.position == AT_THE_ENTRYPOINT else stored.position
        if completed is None and prior is not None:  # a store that keeps no position
            completed = stored.sequence_id
    return prior, completed


def _needs_its_error(plan: Plan, stored: Checkpoint, graph: ApplicationGraph) -> bool:
    """If an error edge's target has failed, the action before it runs, to raise the error anew."""
    handlers = (target for exits in graph.error_exits.values() for _, target in exits)
    takes_context = "__context" in dict(plan.parameters.injected)
    is_failed_one = plan.name == stored.position and not stored.progress.waits
    return is_failed_one and takes_context and plan in handlers


def _plan(graph: ApplicationGraph, name: str) -> Plan:
    if name not in graph.plans:
        raise GraphError(
            f"The stored state is at action {quoted(name)}, which the graph does not have",
            action=name,
            suggestion=near_match(name, graph.plans),
            remedy="name the action that takes its place, with "
            f'with_migrations(Migration(actions={{{quoted(name)}: "..."}})); '
            "or restore it, or pass resume_at_next_action=False",
        )
    return graph.plans[name]


def _absent(wanted: ParentPointer, purpose: str) -> StorageError:
    what = "app" if wanted.sequence_id is None else f"step {wanted.sequence_id} of app"
    return StorageError(
        f"There is no {what} {quoted(wanted.app_id)} to {purpose}",
        remedy="check the partition key, and see list_app_ids() and history() for what is stored",
    )
