"""State machines whose contracts are checked before they run, and enforced while they do."""

from typedburr.actions import (
    Action,
    ActionFunction,
    Function,
    Input,
    Reducer,
    Result,
    SingleStepAction,
    action,
)
from typedburr.application import Application, ApplicationBuilder, ApplicationContext
from typedburr.graph import (
    ApplicationGraph,
    Condition,
    Graph,
    GraphBuilder,
    default,
    expr,
    lmda,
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
    "Condition",
    "Function",
    "Graph",
    "GraphBuilder",
    "Input",
    "PydanticTypingSystem",
    "Reducer",
    "Result",
    "SingleStepAction",
    "State",
    "TypingSystem",
    "action",
    "default",
    "expr",
    "lmda",
    "when",
]
