"""The names of our API and of Burr's that the analysis knows. This file imports nothing."""

ACTION_DECORATORS = frozenset(
    "action streaming_action pydantic_action pydantic_streaming_action".split()
)
PARALLEL_ACTIONS = frozenset(
    "TaskBasedParallelAction MapStates MapActions MapActionsAndStates".split()
)
ACTION_CLASSES = PARALLEL_ACTIONS | frozenset(
    "Action SingleStepAction StreamingAction AsyncStreamingAction SingleStepStreamingAction".split()
)
API_NAMES = (ACTION_DECORATORS | ACTION_CLASSES) | frozenset(
    "Application ApplicationBuilder Condition GraphBuilder Input Migration PydanticTypingSystem "
    "Result RunnableGraph State SubGraphTask default expr lmda map_reduce_action on_error "
    "safe_expr subgraph when".split()
)

SYNC_METHODS = frozenset("step run iterate stream_result stream_iterate events".split())
RUNNING_METHODS = SYNC_METHODS | {f"a{name}" for name in SYNC_METHODS}
UPDATING_METHODS = frozenset({"update_state", "aupdate_state"})
ANSWERING_METHODS = frozenset({"answer", "aanswer"})

WRITE_VERBS = {
    "update": "writes",
    "append": "appends to",
    "extend": "extends",
    "increment": "increments",
}
"""The methods of a State that write keys, and how a message says so."""
DERIVING = frozenset({*WRITE_VERBS, "wipe", "merge", "subset", "apply_operation"})
"""The methods of a State whose only effect is the State that they return."""


def is_api(module: str) -> bool:
    """Whether ``module`` is ours or Burr's. The examples that Burr ships are user code."""
    return module.partition(".")[0] in ("typedburr", "burr") and ".examples" not in module
