"""The path that an interpreter is on, and how it joins others where they meet."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress, pairwise
from operator import is_not
from typing import Any, NamedTuple

from typedburr.analysis.interpreter.core.base_value import NOTHING, UNKNOWN, Value
from typedburr.analysis.interpreter.core.frames import Memory, Store
from typedburr.analysis.interpreter.core.joins import (
    ESCAPED,
    Joiner,
    contents,
    is_changeable,
    with_identity,
)
from typedburr.analysis.interpreter.core.values import Choice, Const, Mutable

NOTED = "noted"
"""In the store: the set of what the models have noted on every path that leads here."""

MAYBE_DEAD = "maybe dead"
"""In the store: each test and outcome that the path took, though a caller may have ruled it out."""

_COMPARISONS_PER_UNIT = 50


class Loop(NamedTuple):
    """The stores at the ``break`` and ``continue`` statements of one pass."""

    breaks: list[Store]
    continues: list[Store]


class TryBlock(NamedTuple):
    failed: Store
    """The join of the stores that an exception may leave behind."""
    latest: Store
    """The last store that was joined into it."""


class Narrowing(NamedTuple):
    """A variable that lost what was uncertain about it, under a test that was seen before."""

    key: object
    before: Value
    after: Value


@dataclass(slots=True)
class Tests:
    """The ``if`` tests that could not be decided, and how they bear on each other."""

    are_independent: bool = True
    """Whether those so far can go either way, each regardless of the others."""
    inputs: dict[Value, ast.AST] = field(default_factory=dict)
    """The inputs that they have looked at, and where."""
    dependents: dict[object, set[object]] = field(default_factory=dict)
    """For what a test asked, the keys of the store that depend on the answer."""
    narrowings: dict[ast.AST, list[Narrowing]] = field(default_factory=dict)
    maybe_dead: dict[ast.AST, set[bool]] = field(default_factory=dict)
    """For each test, the outcomes that its helper's caller may have ruled out."""


class PathState(Memory):
    __slots__ = (
        "_join",
        "_spend",
        "alive",
        "catching",
        "derivations",
        "expecting_errors",
        "failures",
        "loops",
        "originals",
        "tests",
        "try_blocks",
    )

    def __init__(self, join: Joiner, spend: Callable[[int], None]) -> None:
        super().__init__({NOTED: frozenset(), MAYBE_DEAD: frozenset()})
        self._join, self._spend = join, spend
        self.alive = True
        """False from a ``return``, ``raise``, ``break`` or ``continue`` until paths meet again."""
        self.originals: dict[object, Value] = {}
        """By its identity, what each changed object was before its first change."""
        self.loops: list[Loop] = []
        self.try_blocks: list[TryBlock] = []
        self.catching = 0
        """How many blocks are open that may catch a ``KeyError``."""
        self.expecting_errors = 0
        """How many are open in which one of our errors is expected, and so not reported."""
        self.failures: list[frozenset[str]] = []
        """What was ``NOTED`` at each ``raise``."""
        self.derivations = 0
        """How many times one tracked object has been made from another."""
        self.tests = Tests()

    @property
    def is_quiet(self) -> bool:
        """Whether a mistake here may be meant, or may never be reached."""
        return bool(self.expecting_errors or self.store[MAYBE_DEAD])

    def put(self, old: Mutable, new: Value) -> Value:
        """Give the object ``old`` the contents of ``new``, leaving its aliases as they are."""
        if old.identity not in self.store:
            self.originals[old.identity] = old
        if isinstance(new, Mutable):
            new = with_identity(new, old.identity)
        self.store[old.identity] = new
        return new

    def forget_data(self) -> None:
        """Keep of the constants and containers only what no further code could make untrue."""
        for key, value in list(self.store.items()):
            if type(value) is Const or type(value) is Choice:
                self.store[key] = UNKNOWN
            elif isinstance(value, Mutable) and not value.accumulates:
                now = contents(value, self.store)
                if (after := now.after_unknown_code()) != now:
                    self.put(value, after)

    def forget_accumulated(self, keys: list[object]) -> bool:
        """The same for the values under ``keys`` that accumulate. Says whether there are any."""
        values = {key: self.store[key] for key in keys}
        growing = [
            key for key, each in values.items() if isinstance(each, Value) and each.accumulates
        ]
        self.store.update({key: values[key].after_unknown_code() for key in growing})
        return bool(growing)

    def fail(self) -> None:
        """End the path with an exception."""
        self.failures.append(self.store[NOTED])
        self.alive = False

    def here(self) -> Store | None:
        """The store of the path that has been followed so far, unless it has ended."""
        return self.store if self.alive else None

    def go_on_from(self, *stores: Store | None) -> None:
        """Continue from where these paths meet. It takes the first store over."""
        live = [store for store in stores if store is not None]
        self.alive = bool(live)
        if live:
            self.store = live[0]
            for previous, store in pairwise(live):
                self.merge(self.store, store, previous)

    def differing(self, a: Store, b: Store) -> list[object]:
        """The keys at which joining ``b`` into ``a`` has anything to do."""
        keys = list(compress(b, map(is_not, b.values(), map(a.get, b))))
        return keys + [key for key in a.keys() - b.keys() if key in self.originals]

    def merge(self, into: Store, other: Store, merged: Store | None = None) -> list[object]:
        """Join ``other`` into the store ``into``, and say which of its entries changed.

        What it shares with a store that was ``merged`` before needs no joining again.
        """
        keys = self.differing(merged or into, other)
        self._spend(len(keys) + len(other) // _COMPARISONS_PER_UNIT)
        joined = [(key, self._join_entry(key, into, other)) for key in keys]
        changed = []
        for key, value in joined:
            before = into.get(key, self.originals.get(key, NOTHING))
            if before is not NOTHING and contents(before, into) != value:
                changed.append(key)
        into.update(joined)
        return changed

    def _join_entry(self, key: object, a: Store, b: Store) -> Any:
        if key is NOTED or key is MAYBE_DEAD:
            return a[key] & b[key]
        original = self.originals.get(key, NOTHING)
        first, second = a.get(key, original), b.get(key, original)
        if first is ESCAPED or second is ESCAPED:
            return ESCAPED
        if type(key) is not tuple:
            value = self._join(first, second)
            return with_identity(value, key) if isinstance(value, Mutable) else value
        if isinstance(first, Mutable) and isinstance(second, Mutable):
            if first.identity == second.identity:
                return first
        value = self._join(contents(first, a), contents(second, b))
        if (first is NOTHING or second is NOTHING) and is_changeable(value):
            return self._join.alias(value, [value])  # on the other path it may not even exist
        return value
