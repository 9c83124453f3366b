"""Actions that run sub-applications side by side, and fold their final states."""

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
