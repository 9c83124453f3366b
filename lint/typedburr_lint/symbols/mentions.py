"""The mentions of keys and actions in one module, as plain data."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from typedburr.analysis.facts import Site
from typedburr.analysis.reports.data import Position, Span


class Place(NamedTuple):
    path: str
    span: Span

    def covers(self, path: str, position: Position) -> bool:
        return self.path == path and self.span.start <= position <= self.span.end


class Word(NamedTuple):
    """A name as one of two kinds of thing: "key" or "action"."""

    kind: str
    text: str


class Owner(NamedTuple):
    """What gives a word its meaning, by where that is defined."""

    kind: str
    """"action", "graph", "field", or "member" for an action as part of a graph that is reused."""
    path: str
    line: int
    offset: int


def owner_at(kind: str, site: Site) -> Owner:
    return Owner(kind, site.source.path, site.line, site.node.col_offset)


class Role(Enum):
    FIELD = auto()
    READ = auto()
    WRITE = auto()
    REQUIREMENT = auto()
    CONDITION = auto()
    INITIAL = auto()
    """In an application's initial state."""
    DEFINITION = auto()
    """The function or class of an action, whatever that is called."""
    REGISTRATION = auto()
    SOURCE = auto()
    TARGET = auto()
    ENTRYPOINT = auto()
    OTHER = auto()


class Mention(NamedTuple):
    word: Word
    role: Role
    place: Place
    spelling: Place | None
    """Where the name itself is written: here, or in a constant. ``None`` if it is computed."""
    owners: tuple[Owner, ...]
    detail: str = ""
    """For a hover: a field's declaration, who uses a key, a contract, or an edge."""


class Counts(Enum):
    """When an obstacle stops a rename."""

    ALWAYS = auto()
    WITH_A_TWIN = auto()
    """If another word is spelt alike, and may mean the same."""
    WITHOUT_A_GRAPH = auto()
    """A graph has its own obstacles, and may know more, as of the actions that a factory makes."""


class Obstacle(NamedTuple):
    """Code that may use any word of this kind which belongs to one of the owners."""

    kind: str
    place: Place
    owners: tuple[Owner, ...]
    reason: str
    counts: Counts = Counts.ALWAYS


@dataclass
class Mentions:
    by_word: dict[Word, list[Mention]] = field(default_factory=lambda: defaultdict(list))
    links: dict[Word, set[tuple[Owner, ...]]] = field(default_factory=lambda: defaultdict(set))
    """Owners to which the word means the same, as a key does to a graph and to its action."""
    obstacles: list[Obstacle] = field(default_factory=list)
