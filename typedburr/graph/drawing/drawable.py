"""What a picture needs to know of a graph, and of an action that holds another."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from typedburr.actions.plan import Plan
from typedburr.graph.conditions import Condition


class Drawable(Protocol):
    @property
    def plans(self) -> Mapping[str, Plan]: ...

    @property
    def edges(self) -> Sequence[tuple[str, str, Condition]]: ...


class HoldsGraph:
    """The base of an action that is drawn as a box around a graph of its own."""

    graph: Drawable
    entrypoint: str
    halt_after: Sequence[str]
    read_as: Mapping[str, str]
    """The keys that it reads, each with the name that it has inside."""
    written_from: Mapping[str, str]
    """The same for the keys that it writes."""
