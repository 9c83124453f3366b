"""``subgraph``: a whole graph as one action, with a state of its own."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from typedburr.actions import Action, Retry, SingleStepAction
from typedburr.application import ApplicationContext
from typedburr.graph import Graph
from typedburr.models.typing_system import PydanticTypingSystem
from typedburr.parallelism.graphs import RunnableGraph
from typedburr.parallelism.spawning import Spawner
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.state import State

if TYPE_CHECKING:
    from pydantic import BaseModel

KeyMap = Mapping[str, str] | Collection[str]
"""The parent's keys, each with the child's name for it. A list keeps the names."""


class SubGraph(SingleStepAction):
    def __init__(
        self, graph: RunnableGraph, model: "type[BaseModel] | None", reads: KeyMap, writes: KeyMap
    ) -> None:
        self.graph, self.model = graph, model
        self.read_as, self.written_from = _as_map(reads), _as_map(writes)
        self.reads, self.writes = list(self.read_as), list(self.written_from)

    def run_and_update(self, state: State[Any], /, **inputs: Any) -> Any:
        context = ApplicationContext.get()
        assert context is not None
        values = {own: state[key] for key, own in self.read_as.items() if key in state}
        initial = State(values, PydanticTypingSystem(self.model) if self.model else None)
        task = Spawner(initial, context, inputs).settle(
            SubGraphTask(self.graph, inputs, initial), 0
        )
        final = task.run(context)
        return {}, state.merge({key: final[own] for key, own in self.written_from.items()})


def _as_map(keys: KeyMap) -> dict[str, str]:
    return dict(keys) if isinstance(keys, Mapping) else {key: key for key in keys}


def subgraph(
    graph: Graph,
    entrypoint: str,
    *,
    model: "type[BaseModel] | None" = None,
    reads: KeyMap = (),
    writes: KeyMap = (),
    halt_after: Collection[str] = (),
    tags: Collection[str] = (),
    retry: Retry | None = None,
) -> Action:
    """An action that runs ``graph`` from ``entrypoint`` to its end, or to ``halt_after``.

    The child's state starts with the defaults of ``model``, and the keys in ``reads``.
    """
    made = SubGraph(RunnableGraph(graph, entrypoint, list(halt_after)), model, reads, writes)
    vars(made).update(tags=tags, retry=retry)
    return made
