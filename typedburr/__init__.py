"""State machines whose contracts are checked before they run, and enforced while they do."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
    from typedburr.events import Request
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
    from typedburr.migrations import Migration
    from typedburr.models.typing_system import PydanticTypingSystem
    from typedburr.parallelism.subgraphs import subgraph
    from typedburr.state import State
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
    "Migration",
    "PydanticTypingSystem",
    "Reducer",
    "Request",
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
    "subgraph",
    "when",
]

_HOMES = (
    "typedburr.actions",
    "typedburr.application",
    "typedburr.events",
    "typedburr.graph",
    "typedburr.migrations",
    "typedburr.state",
    "typedburr.models.typing_system",
    "typedburr.state.typing_system",
)

if not TYPE_CHECKING:  # a type checker would let any name pass

    def __getattr__(name):
        """The run time is loaded on first use, so that the linter and the plugin do without it."""
        homes = ["typedburr.parallelism.subgraphs"] if name == "subgraph" else _HOMES
        for module in map(import_module, homes):
            globals().update({key: vars(module)[key] for key in __all__ if key in vars(module)})
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
