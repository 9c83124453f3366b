"""What a picture shows, in no language yet."""

import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import NamedTuple

from typedburr.actions.plan import Plan
from typedburr.graph.conditions import Condition, default
from typedburr.graph.drawing.drawable import Drawable, HoldsGraph
from typedburr.graph.failures import ErrorCondition

Lines = tuple[str, ...]
Attributes = Mapping[str, object]

DIRECTIONS = ("TB", "BT", "LR", "RL")
FILL, BORDER, INK, MUTED, ALARM = "#eef3fc", "#5878b4", "#1b2433", "#566175", "#c4372f"
WAITING_FILL, WAITING_BORDER = "#fdf3dc", "#b98417"
_WIDTH = 60
_MOST_LINES = 12
_ROLES = "answer", "inputs", "requires", "reads", "writes", "halts after"
_UNPRINTABLE = frozenset({"Cc", "Cs", "Zl", "Zp"})


class Kind(Enum):
    DEFAULT = "default"
    CONDITIONAL = "conditional"
    ERROR = "error"


class Box(NamedTuple):
    name: str
    title: Lines
    details: Lines
    waits: bool
    inner: "Sketch | None"
    """The graph that a sub-graph's box holds."""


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


class Sketcher(NamedTuple):
    shows_conditions: bool
    shows_contracts: bool

    def sketch(self, graph: Drawable, entrypoint: str | None) -> Sketch:
        arrows = [
            Arrow(source, target, _kind(test), _label(test) if self.shows_conditions else ())
            for source, target, test in graph.edges
        ]
        return Sketch(list(map(self._box, graph.plans.values())), arrows, entrypoint)

    def _box(self, plan: Plan) -> Box:
        action, inner = plan.action, None
        roles: dict[str, Iterable[str]] = {}
        if isinstance(action, HoldsGraph):
            inner = self.sketch(action.graph, action.entrypoint)
            roles["halts after"] = action.halt_after
            reads, writes = _renamed(action.read_as, "as"), _renamed(action.written_from, "from")
        else:
            roles["answer" if plan.waits else "inputs"] = plan.parameters.names
            reads, writes = list(plan.contract.reads), list(plan.contract.writes)
        if self.shows_contracts:
            roles.update(requires=plan.requires, writes=writes)
            roles["reads"] = [key for key in reads if key not in plan.requires]
        listings = [f"{role}: {', '.join(roles[role])}" for role in _ROLES if roles.get(role)]
        texts = ["waits for an answer", *listings] if plan.waits else listings
        details = tuple(line for text in texts for line in _lines(text))
        return Box(plan.name, _lines(plan.name), details, plan.waits, inner)


def _renamed(keys: Mapping[str, str], word: str) -> list[str]:
    return [key if key == inside else f"{key} {word} {inside}" for key, inside in keys.items()]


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
