"""Conditions, transitions, and the graph that they make of actions."""

from typedburr.graph.builder import GraphBuilder
from typedburr.graph.conditions import Condition, default, expr, lmda, when
from typedburr.graph.core import ApplicationGraph, Graph, Transition

__all__ = [
    "ApplicationGraph",
    "Condition",
    "Graph",
    "GraphBuilder",
    "Transition",
    "default",
    "expr",
    "lmda",
    "when",
]
