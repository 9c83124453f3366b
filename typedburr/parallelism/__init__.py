"""Actions that run other graphs as child applications: one in place, or many side by side.

For each attempt at such a step, a ``Spawner`` turns tasks into ``Child`` objects, which have all
that they need to run anywhere. A sub-graph runs its one child itself. A parallel action hands its
children to a ``FanOut``, which has ``Workers`` run them and gives their final states to ``reduce``.
Their events reach ``app.events()`` through a bounded ``Mailbox``. If some wait for an answer, the
parent's step ends without a result, and is run again after the answer. The ``Roster`` sees to it
that the same children are made, and each then goes on from its own record.
"""

from typedburr.parallelism.action import TaskBasedParallelAction
from typedburr.parallelism.functional import map_reduce_action
from typedburr.parallelism.graphs import RunnableGraph, SubgraphType
from typedburr.parallelism.maps import MapActions, MapActionsAndStates, MapStates
from typedburr.parallelism.tasks import SubGraphTask

__all__ = [
    "MapActions",
    "MapActionsAndStates",
    "MapStates",
    "RunnableGraph",
    "SubGraphTask",
    "SubgraphType",
    "TaskBasedParallelAction",
    "map_reduce_action",
]
