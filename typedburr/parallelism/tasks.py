"""``SubGraphTask``: one child."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from typedburr.application import ApplicationContext
from typedburr.parallelism import children
from typedburr.parallelism.adapters import CASCADE
from typedburr.parallelism.graphs import RunnableGraph
from typedburr.parallelism.spawning import Settled, Spawner
from typedburr.state import State


@dataclass
class SubGraphTask:
    """A graph to run from ``state``, given those of ``inputs`` that its actions take.

    By default the id is made for it. Each adapter is the parent's, another, or ``None``.
    """

    graph: RunnableGraph
    inputs: Mapping[str, Any]
    state: State[Any]
    application_id: str | None = None
    tracker: Any = CASCADE
    state_persister: Any = CASCADE
    state_initializer: Any = CASCADE

    _settled: Settled | None = field(default=None, init=False, repr=False, compare=False)
    """Set in the copy that a ``Spawner`` has made ready to run."""

    def run(self, parent_context: ApplicationContext) -> State[Any]:
        """Run the child in this thread, or go on with it, and give its final state."""
        return children.run(self._ready(parent_context), parent_context)

    async def arun(self, parent_context: ApplicationContext) -> State[Any]:
        """``run``, for sync and async actions."""
        return await children.arun(self._ready(parent_context), parent_context)

    def _ready(self, parent: ApplicationContext) -> "SubGraphTask":
        if self._settled:
            return self
        return Spawner(self.state, parent, {}).settle(self, uuid.uuid4().hex)
