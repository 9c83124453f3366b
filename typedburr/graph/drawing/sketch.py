"""What a picture shows, in no language yet."""

import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from typedburr.actions.plan import Plan
from typedburr.graph.conditions import Condition, default
from typedburr.graph.failures import ErrorCondition

if TYPE_CHECKING:
    from typedburr.graph.core import Graph

Lines = tuple[str, ...]
Attributes = Mapping[str, object]

DIRECTIONS = ("TB", "BT", "LR", "RL")
FILL, BORDER, INK, MUTED, ALARM = "#eef3fc", "#5878b4", "#1b2433", "#566175", "#c4372f"
_WIDTH = 60
_MOST_LINES = 12
_UNPRINTABLE = frozenset({"Cc", "Cs", "Zl", "Zp"})


class Kind(Enum):
    DEFAULT = "default"
    CONDITIONAL = "conditional"
    ERROR = "error"


class Box(NamedTuple):
    name: str
    title: Lines
    details: Lines


class Arrow(NamedTuple):
    source: str
    target: str
    kind: Kind
    label: Lines


class Style(NamedTuple):
    """The user's own Graphviz attributes."""

    graph_attr: Attributes = {}
    node_attr: Attributes = {}
    edge_attr: Attributes = {}


class Sketch(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    entrypoint: str | None
    style: Style


def sketch_of(graph: "Graph", conditions: bool, contracts: bool, style: Style) -> Sketch:
    boxes = [_box(plan, contracts) for plan in graph._plans.values()]
    arrows = [
        Arrow(source, target, _kind(test), _label(test) if conditions else ())
        for source, target, test in graph._edges
    ]
    first = getattr(graph, "entrypoint", None)
    return Sketch(boxes, arrows, None if first is None else first.name, style)


def _box(plan: Plan, contracts: bool) -> Box:
    roles: dict[str, Iterable[str]] = {"inputs": plan.parameters.names}
    if contracts:
        roles.update(reads=plan.contract.reads, writes=plan.contract.writes)
    listings = [f"{role}: {', '.join(keys)}" for role, keys in roles.items() if keys]
    return Box(plan.name, _lines(plan.name), tuple(x for text in listings for x in _lines(text)))


def _kind(condition: Condition) -> Kind:
    if isinstance(condition, ErrorCondition):
        return Kind.ERROR
    return Kind.DEFAULT if condition is default else Kind.CONDITIONAL


def _label(condition: Condition) -> Lines:
    """Cut short, since ``when(key__in=...)`` may name thousands of values."""
    lines = () if condition is default else _lines(condition.name)
    return (*lines[:_MOST_LINES], "…") if len(lines) > _MOST_LINES else lines


def _lines(text: str) -> Lines:
    """``text`` in lines that fit a picture, none of them blank."""
    return tuple(
        line
        for paragraph in text.split("\n")
        for line in textwrap.wrap(printable(paragraph).strip(), _WIDTH, break_on_hyphens=False)
    )


def printable(text: str) -> str:
    """``text`` with Python's escapes in the place of what XML or UTF-8 cannot hold."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in _UNPRINTABLE or c in "\ufffe\uffff" else c
        for c in text
    )
