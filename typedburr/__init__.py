"""State machines whose contracts are checked before they run, and enforced while they do."""

from typedburr.actions import (
    Action,
    ActionFunction,
    AsyncStreamingAction,
    Function,
    Input,
    Reducer,
    Result,
    Retry,
    SingleStepAction,
    SingleStepStreamingAction,
    StreamingAction,
    action,
    streaming_action,
)
from typedburr.application import (
    Application,
    ApplicationBuilder,
    ApplicationContext,
    AsyncStreamingResultContainer,
    StreamingResultContainer,
)
from typedburr.graph import (
    ApplicationGraph,
    Condition,
    Graph,
    GraphBuilder,
    default,
    expr,
    lmda,
    on_error,
    when,
)
from typedburr.state import State
from typedburr.state.models.typing_system import PydanticTypingSystem
from typedburr.state.typing_system import TypingSystem

__version__ = "0.1.0"

__all__ = [
    "Action",
    "ActionFunction",
    "Application",
    "ApplicationBuilder",
    "ApplicationContext",
    "ApplicationGraph",
    "AsyncStreamingAction",
    "AsyncStreamingResultContainer",
    "Condition",
    "Function",
    "Graph",
    "GraphBuilder",
    "Input",
    "PydanticTypingSystem",
    "Reducer",
    "Result",
    "Retry",
    "SingleStepAction",
    "SingleStepStreamingAction",
    "State",
    "StreamingAction",
    "StreamingResultContainer",
    "TypingSystem",
    "action",
    "default",
    "expr",
    "lmda",
    "on_error",
    "streaming_action",
    "when",
]
