"""Conditions, transitions, and the graph that they make of actions."""

from typedburr.graph.builder import GraphBuilder
from typedburr.graph.conditions import Condition, default, expr, lmda, when
from typedburr.graph.core import ApplicationGraph, Graph, Transition
from typedburr.graph.failures import ErrorCondition, on_error

__all__ = [
    "ApplicationGraph",
    "Condition",
    "ErrorCondition",
    "Graph",
    "GraphBuilder",
    "Transition",
    "default",
    "expr",
    "lmda",
    "on_error",
    "when",
]
