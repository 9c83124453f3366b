"""``subgraph``: a whole graph as one action, with a state of its own."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from typedburr.actions import Action, Retry
from typedburr.actions.base import ResultDict
from typedburr.actions.declaration import checked_keys
from typedburr.actions.parameters import Parameters
from typedburr.application import ApplicationContext
from typedburr.application.context import Services
from typedburr.application.standing import Standing
from typedburr.application.step import Step
from typedburr.drivers import Routine, awaited_result_of, result_of
from typedburr.errors import GraphError
from typedburr.graph import Graph
from typedburr.graph.drawing.drawable import HoldsGraph
from typedburr.identity import ParentPointer
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.migrations.children import Kinship
from typedburr.models.typing_system import PydanticTypingSystem
from typedburr.parallelism.child import Inheritance
from typedburr.parallelism.graphs import RunnableGraph
from typedburr.parallelism.parents import ParentAction
from typedburr.parallelism.relaying import Events, supervised
from typedburr.parallelism.spawning import Spawner
from typedburr.parallelism.states import own_state
from typedburr.parallelism.tasks import only_child
from typedburr.state import State
from typedburr.state.access import values_of
from typedburr.state.typing_system import UNTYPED, TypingSystem
from typedburr.values.kinds import may_change
from typedburr.values.pydantic_models import declared_fields
from typedburr.wording import kind_in_words, near_match, quoted

if TYPE_CHECKING:
    from pydantic import BaseModel

KeyMap = Mapping[str, str] | Collection[str]
"""The parent's keys, each with the child's name for it. A list keeps the names."""
Outcome = tuple[ResultDict, State[Any]]


class SubGraph(ParentAction, HoldsGraph):
    def __init__(
        self, runnable: RunnableGraph, typing: TypingSystem[Any], reads: KeyMap, writes: KeyMap
    ) -> None:
        self.runnable, self.typing = runnable, typing
        self.graph, self.entrypoint = runnable.graph, runnable.entrypoint
        self.halt_after = runnable.halt_after
        fields = {} if typing is UNTYPED else declared_fields(typing.state_type())
        self.made_by_factories = [name for name in fields if fields[name].default_factory]
        """Such a default, as an id or the time, differs in each attempt at the same work."""
        self.read_as, self.written_from = _as_map(reads, "reads"), _as_map(writes, "writes")
        self.reads, self.writes = list(self.read_as), list(self.written_from)

    def is_async(self) -> bool:
        return self.runnable.checked.is_async

    def run_and_update(self, state: State[Any], /, **inputs: Any) -> Any:
        spawner = Spawner.of_context(ApplicationContext.get(), inputs)
        run = self._run(state, spawner, self.is_async())
        return awaited_result_of(run) if self.is_async() else result_of(run)

    def _parameters_(self) -> Parameters:
        """All are optional, as the child may never reach the action that needs one."""
        each_actions = self.runnable.checked.parameters
        names = dict.fromkeys(name for each in each_actions for name in each.names)
        return Parameters(optional=tuple(names), takes_any=any(e.takes_any for e in each_actions))

    def _kinship_(self, name: str) -> Kinship:
        keys = {own: key for each in (self.written_from, self.read_as) for key, own in each.items()}
        return Kinship(name, keys, actions=self.graph.plans, fields=self.typing.field_names())

    def _stored_child_(
        self, parent: ApplicationInfo, services: Services, standing: Standing, can_wait: bool
    ) -> Routine[tuple[ApplicationInfo, Standing]]:
        assert standing.plan is not None
        name, pointer = standing.plan.name, ParentPointer(parent.app_id, parent.partition_key, None)
        spawner = Spawner(
            *(pointer, name, "", services, Inheritance(False), {}, parent.path),
            migrations=parent.migrations,
            waits=standing.waits,
            kinship=self._kinship_(name),
        )
        child = spawner.spawn(self.runnable, State({}, self.typing), {})
        start, _ = yield from child.start(can_wait)
        return child.info, start.standing

    def _run_children_(self, state: State[Any], step: Step) -> Routine[Outcome]:
        if step.plan.timeout is None:
            return self._attempt(state, step, step.call.mailbox)
        return supervised(step, partial(self._attempt, state, step))

    def _attempt(self, state: State[Any], step: Step, events: Events | None) -> Routine[Outcome]:
        return self._run(state, Spawner.of_step(step, step.inputs, events), step.call.can_wait)

    def _run(self, state: State[Any], spawner: Spawner, can_wait: bool) -> Routine[Outcome]:
        seen = values_of(state)
        given = {own: seen[key] for key, own in self.read_as.items() if key in seen}
        initial = own_state(given, self.typing, state.typing_system, self.read_as)
        made_anew = [key for key in self.made_by_factories if key not in given]
        child = spawner.spawn(self.runnable, initial, spawner.inputs, uncompared=made_anew)
        final = values_of((yield from only_child(child, spawner, can_wait)))
        written = {key: final[own] for key, own in self.written_from.items() if own in final}
        changed = {
            key: value
            for key, value in written.items()
            if key not in seen or seen[key] is not value or may_change(value)
        }
        return {}, state.update(**changed)


def _as_map(keys: KeyMap, role: str) -> dict[str, str]:
    outer = checked_keys(keys, role, "subgraph")
    inner = keys.values() if isinstance(keys, Mapping) else outer
    return {
        key: checked_keys([own], role, "subgraph")[0] for key, own in zip(outer, inner, strict=True)
    }


def subgraph(
    graph: Graph,
    entrypoint: str,
    *,
    model: "type[BaseModel] | None" = None,
    reads: KeyMap = (),
    writes: KeyMap = (),
    requires: Collection[str] = (),
    halt_after: Collection[str] = (),
    tags: Collection[str] = (),
    retry: Retry | None = None,
) -> Action:
    """An action that runs ``graph`` from ``entrypoint`` to its end, or to ``halt_after``.

    The child's state starts with the defaults of ``model``, and the keys in ``reads``. Both
    ``reads`` and ``writes`` map the parent's key to the child's; a list keeps the names.
    ``requires`` names keys of the parent's that must have a value.
    """
    if not isinstance(graph, Graph):
        problem = f"subgraph() takes a Graph, not {kind_in_words(graph)}"
        raise GraphError(problem, remedy="call .build() on a GraphBuilder first")
    halts = [halt_after] if isinstance(halt_after, str) else list(halt_after)
    typing: TypingSystem[Any] = UNTYPED if model is None else PydanticTypingSystem(model)
    made = SubGraph(RunnableGraph(graph, entrypoint, halts), typing, reads, writes)
    made.runnable.checked.check_against(typing)
    if problems := _problems_with_keys(made):
        raise GraphError.of(problems)
    vars(made).update(requires=requires, tags=tags, retry=retry)
    return made


def _problems_with_keys(made: SubGraph) -> list[GraphError]:
    given, fields = list(made.read_as.values()), made.typing.field_names()
    problems = [
        GraphError(
            f"The sub-graph reads several keys as {quoted(own)}",
            key=own,
            remedy="give each a name of its own",
        )
        for own in dict.fromkeys(given)
        if given.count(own) > 1
    ]
    if fields is None:
        plans = made.graph.plans.values()
        known = {*given, *(key for plan in plans for key in plan.contract.writes)}
        lack = "it is neither given nor written by any of its actions"
    else:
        known, lack = set(fields), f"that is not a field of {made.typing.state_type().__name__}"
    for own in dict.fromkeys([*given, *made.written_from.values()]):
        if own not in known:
            problems.append(
                GraphError(
                    f"The sub-graph has no key {quoted(own)}: {lack}",
                    key=own,
                    suggestion=near_match(own, known),
                    remedy='reads and writes are {"parent\'s key": "child\'s key"}',
                )
            )
    return problems
