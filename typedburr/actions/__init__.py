"""Actions: the steps of an application, each with the keys it reads and writes."""

from typedburr.actions.base import Action, Function, Reducer, SingleStepAction
from typedburr.actions.builtin import Input, Result
from typedburr.actions.decorator import ActionFunction, action

__all__ = [
    "Action",
    "ActionFunction",
    "Function",
    "Input",
    "Reducer",
    "Result",
    "SingleStepAction",
    "action",
]
