"""``Spawner``: makes the children of one attempt at a step."""

import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from typedburr.application import ApplicationContext
from typedburr.application.children import ActionWithChildren
from typedburr.application.context import Services
from typedburr.application.step import Step
from typedburr.application.waits import NO_WAITS, Waits
from typedburr.errors import InputError
from typedburr.identity import ParentPointer, Path
from typedburr.migrations.children import Kinship, of_child
from typedburr.migrations.migration import Migrations
from typedburr.parallelism.adapters import CASCADE, services_for
from typedburr.parallelism.child import Child, Inheritance, Work
from typedburr.parallelism.fingerprints import digest, fingerprint
from typedburr.parallelism.graphs import RunnableGraph
from typedburr.parallelism.relaying import Events
from typedburr.parallelism.roster import Memory, Roster
from typedburr.state import State
from typedburr.state.access import position_of, values_of
from typedburr.wording import quoted


@dataclass
class Spawner:
    parent: ParentPointer
    action: str
    key: str
    """The same for each attempt at the step."""
    services: Services
    inheritance: Inheritance
    inputs: Mapping[str, Any]
    path: Path = ()
    migrations: Migrations = field(default_factory=Migrations)
    waits: Waits = NO_WAITS
    memory: Memory | None = None
    reports_events: bool = False
    events: Events | None = None
    can_suspend: bool = False
    parents_keys: Collection[str] = ()
    kinship: Kinship | None = None

    def __post_init__(self) -> None:
        self.roster = Roster(self.inputs, self.waits.note, self.memory)
        self.key = self.roster.note.get("key", self.key)
        self.count = 0
        self._answers = dict(self.waits.answers)
        self._chosen_ids: set[str] = set()
        self._fingerprints: dict[str | None, tuple[object, str | None]] = {}

    @classmethod
    def of_step(cls, step: Step, inputs: Mapping[str, Any], events: Events | None) -> "Spawner":
        cursor, application, standing = step.cursor, step.application, step.standing
        services, completed = cursor.services, position_of(step.state)[1]
        inheritance = step.call.inherited or Inheritance(services.state_initializer is None)
        if step.plan.retry or step.sequence_id != (0 if completed is None else completed + 1):
            inheritance = inheritance._replace(is_first_attempt=False)
        if cursor.session is not None and cursor.session.can_claim and not application.path:
            inheritance = inheritance._replace(is_first_attempt=False)  # no namesake has its key
        return cls(
            ParentPointer(application.app_id, application.partition_key, step.sequence_id),
            step.plan.name,
            step.key,
            _passed_on(services),
            inheritance,
            inputs,
            application.path,
            application.migrations,
            standing.waits,
            standing.children,
            step.call.reports_events,
            events,
            can_suspend=True,
            parents_keys=values_of(step.state),
            kinship=cast(ActionWithChildren, step.plan.action)._kinship_(step.plan.name),
        )

    @classmethod
    def of_context(cls, context: ApplicationContext | None, inputs: Mapping[str, Any]) -> "Spawner":
        """For children that the user's own code runs. They are new each time, and cannot wait."""
        context = context or ApplicationContext(uuid.uuid4().hex, None, None)
        shared = {
            name: getattr(context, name) for name in Services._fields if hasattr(context, name)
        }
        parent = ParentPointer(context.app_id, context.partition_key, context.sequence_id)
        services = _passed_on(Services(**shared))
        name = context.action_name or ""
        return cls(parent, name, uuid.uuid4().hex, services, Inheritance(True), inputs)

    def spawn(
        self,
        runnable: RunnableGraph,
        state: State[Any],
        inputs: Mapping[str, Any],
        app_id: str | None = None,
        adapters: tuple[Any, Any, Any] = (CASCADE, CASCADE, CASCADE),
        *,
        uncompared: Collection[str] = (),
    ) -> Child:
        """The next child. ``adapters`` are its tracker, persister and initializer.

        The keys in ``uncompared`` have no say in whether an earlier attempt's child is reused.
        """
        index, self.count, roster = self.count, self.count + 1, self.roster
        services = services_for(self.services, *adapters)
        inputs = runnable.checked.taken_of(roster.renewed(inputs) if roster.note else inputs)
        roster.add(runnable, state)
        recorders = services.tracker, services.state_persister, services.state_initializer
        is_recorded = recorders != (None, None, None)
        if app_id is not None:
            self._reserve(app_id, is_recorded)
        key = f"{self.key[:24]}-{index}"
        inheritance = self.inheritance
        if adapters[2] not in (CASCADE, None):
            inheritance = inheritance._replace(is_first_attempt=False)
        work = self._fingerprint(runnable, state, inputs, uncompared) if is_recorded else ""
        return Child(
            runnable,
            state,
            inputs,
            app_id or key,
            self.parent,
            (*self.path, (self.action, index)),
            services,
            Work(key, work),
            self._migrations_of(runnable, state, index),
            inheritance,
            index < roster.started_before,
            roster.has_first_states,
            self._answers,
            self.reports_events,
            self.events,
            roster.places.get(index),
        )

    def suspension(self) -> BaseException:
        return self.roster.suspension(self.key if self.can_suspend else None, self.count)

    def check_count(self, count: int) -> None:
        """Once the tasks have run out. A child that is left out would lose its answer."""
        if count < self.roster.started_before:
            raise InputError(
                f"Action {quoted(self.action)} has {count} children now, but had "
                f"{self.roster.started_before} when it stopped for an answer",
                action=self.action,
                remedy="have it make the same tasks, finished ones too, and pass any client again",
            )

    def _migrations_of(self, runnable: RunnableGraph, state: State[Any], index: int) -> Migrations:
        """A child that nobody waited for is reused only if it was given the same values, so a
        migration can have changed only those that it wrote."""
        if self.kinship is None or not self.migrations.steps:
            return self.migrations
        changed = self.roster.note.get("migrated", [])
        if index >= self.roster.started_before:
            given = {self.kinship.parents_keys.get(key, key) for key in state}
            changed = [key for key in self.parents_keys if key not in given]
        fields = state.typing_system.field_names()
        kinship = self.kinship._replace(
            changed_keys=changed, actions=list(runnable.graph.plans), fields=fields and list(fields)
        )
        return of_child(self.migrations, kinship)

    def _fingerprint(
        self,
        runnable: RunnableGraph,
        state: State[Any],
        inputs: Mapping[str, Any],
        uncompared: Collection[str],
    ) -> str:
        given: dict[str | None, object] = {None: runnable}
        values = values_of(state)
        given.update((f"state {key}", values[key]) for key in sorted(values.keys() - uncompared))
        given.update((f"input {name}", inputs[name]) for name in sorted(inputs))
        known = self._fingerprints
        for name, value in given.items():  # most are the same objects for each child
            if name not in known or known[name][0] is not value:
                known[name] = value, fingerprint(value)
        found = [known[name][1] for name in given]
        return "" if None in found else digest(list(given), found, state.typing_system.state_type())

    def _reserve(self, app_id: object, is_recorded: bool) -> None:
        if not (isinstance(app_id, str) and app_id):
            remedy = "pass a string that is not empty, or leave it out"
            raise InputError("application_id is not an id", key="application_id", remedy=remedy)
        if is_recorded and (app_id in self._chosen_ids or app_id == self.parent.app_id):
            raise InputError(
                f"The application_id {quoted(app_id)} is that of another task, or of the parent",
                key="application_id",
                remedy="give each task its own, or leave it out",
            )
        if is_recorded:
            self._chosen_ids.add(app_id)


def _passed_on(services: Services) -> Services:
    """A task chooses its own tracker, so the parent's must not follow it as a hook."""
    if not services.child_hooks:
        return services
    hooks = tuple(each for each in services.child_hooks if each is not services.tracker)
    return services._replace(child_hooks=hooks)
