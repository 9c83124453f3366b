"""What an interpreter has seen, as typed events. Those of our API are in ``framework.events``."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import ClassVar, TypeVar

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.values import Function, LibraryCall, Place


class Event:
    __slots__ = ()
    is_provisional: ClassVar[bool] = False
    """Whether it rests on something not having happened yet, as an earlier pass of a loop may."""


FORK = Event()
"""Paths part here."""


@dataclass(slots=True)
class FunctionDefined(Event):
    function: Function


@dataclass(slots=True)
class ClassDefined(Event):
    cls: Class


@dataclass(slots=True)
class Instantiated(Event):
    cls: Class


@dataclass(slots=True)
class LibraryCalled(Event):
    call: LibraryCall


@dataclass(slots=True)
class NotFollowed(Event):
    """Code that may have done anything to the tracked objects."""

    site: Site
    reason: str


@dataclass(slots=True)
class PlaceFilled(Event):
    place: Place
    value: Value
    statement: ast.AST | None


@dataclass(slots=True)
class TruthTested(Event):
    """``and``, ``or`` or ``not`` on what may be a library's object."""

    site: Site
    operand: Value
    operands: list[Value]
    """All of the expression's, as far as it was evaluated."""


E = TypeVar("E", bound=Event)


class Recorder:
    __slots__ = ("events",)

    def __init__(self) -> None:
        self.events: list[Event] = []

    def of_type(self, kind: type[E], since: int = 0) -> list[E]:
        return [event for event in self.events[since:] if type(event) is kind]

    def mark(self) -> int:
        """The present place in the record, to come back to."""
        return len(self.events)

    def rewind(self, mark: int) -> None:
        """Drop what a trial pass of a loop has seen."""
        del self.events[mark:]

    def provisional_before_fork(self, mark: int) -> list[Event]:
        unforked = takewhile(lambda event: event is not FORK, self.events[mark:])
        return [event for event in unforked if event.is_provisional]

    def drop(self, mark: int, unwanted: Callable[[Event], bool]) -> None:
        self.events[mark:] = [event for event in self.events[mark:] if not unwanted(event)]

    def insert(self, mark: int, events: list[Event]) -> None:
        self.events[mark:mark] = events
