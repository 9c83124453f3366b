"""``Spawner``: makes the children of one attempt at a step, and keeps track of those that wait."""

import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, cast

from typedburr.application import ApplicationContext
from typedburr.application.children import ActionWithChildren, ChildrenWaiting
from typedburr.application.context import Services
from typedburr.application.starting import Start
from typedburr.application.step import Step
from typedburr.application.waits import NO_WAITS, Waits
from typedburr.errors import ActionError, InputError
from typedburr.events import Request
from typedburr.identity import ParentPointer, Path
from typedburr.migrations.children import Kinship, of_child
from typedburr.migrations.migration import Migrations
from typedburr.parallelism.adapters import CASCADE, services_for
from typedburr.parallelism.child import Child, Inheritance, Work
from typedburr.parallelism.fingerprints import digest, fingerprint
from typedburr.parallelism.graphs import RunnableGraph, SubgraphType
from typedburr.parallelism.inputs import restored_inputs, stored_inputs, watched
from typedburr.parallelism.relaying import Events
from typedburr.parallelism.states import blank_state, name_of_model
from typedburr.state import State
from typedburr.state.access import position_of, values_of
from typedburr.wording import quoted

SPARE_PLACES = 256
"""How many finished children to remember, in case a later one has a graph that waits."""
_ABSENT = object()


@dataclass
class Memory:
    """What a step that waits has in this process only, as ``Standing.children``."""

    inputs: Mapping[str, Any]
    """Those that its tasks were made from, clients and credentials included."""
    places: dict[int, Start] = field(default_factory=dict)
    """By index, for the children that no persister stores."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Memory, ({}, self.places)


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
        note = self.waits.note or {}
        self.key = note.get("key", self.key)  # a migration may have renamed the action
        self.started_before: int = note.get("children", 0)
        self._migrated: list[str] = note.get("migrated", [])
        self.count = 0
        self._spare_places = SPARE_PLACES
        self._expected: Iterable[RunnableGraph] = ()
        self._memory = Memory(self.inputs)
        if note:
            kept = self.memory or Memory({})
            earlier = kept.inputs or {**self.inputs, **restored_inputs(note.get("inputs", {}))}
            self._memory = Memory(earlier, kept.places)
        self._looked_up: set[str] = set()
        self._looked_up_for_the_graph: set[str] | None = None
        self._answers = dict(self.waits.answers)
        self._may_wait = self._has_forgotten = False
        self._requests: list[Request] = []
        self._askers: dict[str, str] = {}
        self._chosen_ids: set[str] = set()
        self._models: set[str | None] = set()
        self._needs_first_states = True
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

    def inputs_for_tasks(self) -> dict[str, Any]:
        """After a wait they are the earlier call's, so that the same children are made again."""
        return watched({**self.inputs, **self._memory.inputs}, self._looked_up)

    def blank_states(self) -> Iterator[State[Any]] | None:
        """For an action that has made its one graph, and is about to make first states: what to
        take in their place, if each child has a record to go on from after a wait."""
        self._spare_places, self._looked_up_for_the_graph = 0, set(self._looked_up)
        note, is_kept = self.waits.note or {}, len(self._memory.places) == self.started_before
        if "model" not in note or not (note["are_stored"] or is_kept):
            return None
        if (blank := blank_state(note["model"])) is None:
            return None
        self._needs_first_states = False
        return repeat(blank, self.started_before)

    def spawn(
        self,
        runnable: RunnableGraph,
        state: State[Any],
        inputs: Mapping[str, Any],
        app_id: str | None = None,
        adapters: tuple[Any, Any, Any] = (CASCADE, CASCADE, CASCADE),
    ) -> Child:
        """The next child. ``adapters`` are its tracker, persister and initializer."""
        index, self.count = self.count, self.count + 1
        services = services_for(self.services, *adapters)
        inputs = runnable.checked.taken_of(self._renewed(inputs) if self.started_before else inputs)
        self._may_wait |= runnable.checked.may_wait
        recorders = services.tracker, services.state_persister, services.state_initializer
        is_recorded = recorders != (None, None, None)
        if app_id is not None:
            self._reserve(app_id, is_recorded)
        if self._may_wait:
            self._models.add(name_of_model(state))
        key = f"{self.key[:24]}-{index}"
        inheritance = self.inheritance
        if adapters[2] not in (CASCADE, None):
            inheritance = inheritance._replace(is_first_attempt=False)
        return Child(
            runnable,
            state,
            inputs,
            app_id or key,
            self.parent,
            (*self.path, (self.action, index)),
            services,
            Work(key, self._fingerprint(runnable, state, inputs) if is_recorded else ""),
            self._migrations_of(runnable, state, index),
            inheritance,
            index < self.started_before,
            self._needs_first_states,
            self._answers,
            self.reports_events,
            self.events,
            self._memory.places.get(index),
        )

    def expect(self, graphs: Iterable[SubgraphType]) -> None:
        """All that its children will run, if that is known before the first starts."""
        self._expected = map(RunnableGraph.create, graphs)

    def remember(self, child: Child) -> None:
        """Once it has stopped. If a sibling waits, ``reduce`` will need its state again."""
        if child.place is None or child.is_stored:
            return
        index = child.path[-1][1]
        if index >= self._spare_places and not self._may_wait:
            self._may_wait = any(each.checked.may_wait for each in self._expected)
        if self._may_wait or self.started_before or index < self._spare_places:
            self._memory.places[index] = child.place
        else:
            self._has_forgotten = True

    def note_waiting(self, waiting: ChildrenWaiting) -> None:
        self._requests += waiting.requests
        self._askers |= {each.id: waiting.note[each.id] for each in waiting.requests}

    def suspension(self) -> BaseException:
        """What to raise once each child has finished or is waiting."""
        problem = f"Action {quoted(self._requests[0].action)} cannot wait for an answer here"
        if not self.can_suspend:
            return ActionError(problem, remedy="run it in a sub-graph or parallel action's step")
        if self._has_forgotten:
            problem += f": no result is kept after {SPARE_PLACES} children that cannot wait"
            remedy = "add a persister, or return the tasks or actions as a list"
            return ActionError(problem, remedy=remedy)
        note = {"key": self.key, "children": self.count, "askers": self._askers}
        note |= {"migrated": self._migrated} if self._migrated else {}
        if len(self._models) == 1 and None not in self._models:
            note |= {"model": self._models.pop(), "are_stored": not self._memory.places}
        needed = self._looked_up_for_the_graph
        if needed is None or not note.get("are_stored"):
            needed = self._looked_up
        if inputs := stored_inputs({**self.inputs, **self._memory.inputs}, needed):
            note["inputs"] = inputs
        return ChildrenWaiting(tuple(self._requests), note, self._memory)

    def check_count(self) -> None:
        """Once the tasks have run out. A child that is left out would lose its answer."""
        if self.count < self.started_before:
            raise InputError(
                f"Action {quoted(self.action)} has {self.count} children now, but had "
                f"{self.started_before} when it stopped for an answer",
                action=self.action,
                remedy="pass the inputs that its tasks are made from again",
            )

    def _migrations_of(self, runnable: RunnableGraph, state: State[Any], index: int) -> Migrations:
        """A child that nobody waited for is reused only if it was given the same values, so a
        migration can have changed only those that it wrote."""
        if self.kinship is None or not self.migrations.steps:
            return self.migrations
        changed = self._migrated
        if index >= self.started_before:
            given = {self.kinship.parents_keys.get(key, key) for key in state}
            changed = [key for key in self.parents_keys if key not in given]
        fields = state.typing_system.field_names()
        kinship = self.kinship._replace(
            changed_keys=changed, actions=list(runnable.graph.plans), fields=fields and list(fields)
        )
        return of_child(self.migrations, kinship)

    def _renewed(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """A child's later steps get this call's inputs, such as a new client."""
        earlier = self._memory.inputs
        return {
            name: self.inputs.get(name, value) if earlier.get(name, _ABSENT) is value else value
            for name, value in inputs.items()
        }

    def _fingerprint(
        self, runnable: RunnableGraph, state: State[Any], inputs: Mapping[str, Any]
    ) -> str:
        given: dict[str | None, object] = {None: runnable}
        given.update((f"state {key}", value) for key, value in sorted(values_of(state).items()))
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
