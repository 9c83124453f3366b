"""What is known of a value where two paths meet, or after unknown code has had it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress, count
from operator import is_not
from typing import TypeGuard, TypeVar

from typedburr.analysis.interpreter.core.base_value import MAYBE_NONE, NOTHING, UNKNOWN, Value
from typedburr.analysis.interpreter.core.frames import Store
from typedburr.analysis.interpreter.core.values import (
    MOST_TRACKED,
    Choice,
    Entries,
    Items,
    Lazy,
    Mutable,
    OneOf,
    Place,
    Reached,
    constants,
    either_rest,
    is_none,
    may_be_none,
    new_identity,
)

_MOST_OPTIONS = 8
_MOST_CANDIDATES = 4
_RECENT = 32

ESCAPED = Value()
"""In a store: the result of a call that was put off, which unknown code has had since."""

T = TypeVar("T")


def is_changeable(value: Value) -> TypeGuard[Mutable]:
    """Whether it is a list, a set or a dict."""
    return type(value) is Entries or (type(value) is Items and value.kind != "tuple")


def with_identity(value: Mutable, identity: object) -> Mutable:
    return value if value.identity is identity else replace(value, identity=identity)


def contents(value: Value, store: Store) -> Value:
    """``value`` with the contents that it has in ``store``."""
    if not isinstance(value, Mutable):
        return value
    now: Value = store.get(value.identity, value)
    return value.after_unknown_code() if now is ESCAPED else now


class Joiner:
    def __init__(self, force: Callable[[Value], Value], lose: Callable[[Value], None]) -> None:
        """``lose`` is told of each value that the result no longer stands for."""
        self._force = force
        self._lose = lose
        self.aliases: dict[object, list[Mutable]] = {}
        """For a list's or a dict's identity, others that are the same object on some path."""
        self.keeps_none = False
        """Whether ``None`` and an unknown value make ``MAYBE_NONE``."""
        self.keeps_options = True
        """Whether values that may be applications make a ``OneOf``."""

    def all(self, values: Iterable[Value]) -> Value:
        joined = NOTHING
        for value in values:
            joined = self(joined, value)
        return UNKNOWN if joined is NOTHING else joined

    def __call__(self, a: Value, b: Value) -> Value:
        if a is b or b is NOTHING:
            return a
        if a is NOTHING:
            return b
        if type(a) is Lazy and b.absorbs_none:
            a = self._force(a)
        if type(b) is Lazy and a.absorbs_none:
            b = self._force(b)
        joined = self._contents(a, b)
        sources = [each for each in (a, b) if is_changeable(each)]
        if not is_changeable(joined) or not sources:
            return joined
        if len(sources) == 2 and sources[0].identity == sources[1].identity:
            return with_identity(joined, sources[0].identity)
        return self.alias(joined, sources)

    def alias(self, contents: Mutable, sources: list[Mutable]) -> Mutable:
        """A new object that stands for whichever of ``sources`` the path has."""
        either = with_identity(contents, new_identity())
        self.aliases[either.identity] = sources
        for source in sources:
            self.aliases.setdefault(source.identity, []).append(either)
        return either

    def _contents(self, a: Value, b: Value) -> Value:
        if a == b:
            return a
        first, second = constants(a), constants(b)
        if first and second:
            options = _union(first, second)
            return Choice(options) if len(options) <= _MOST_OPTIONS else UNKNOWN
        if self.keeps_none and (may_be_none(a) or may_be_none(b)):
            if not (a.accumulates or b.accumulates):
                self._lose(a)
                self._lose(b)
                return MAYBE_NONE
        if type(a) is Items and type(b) is Items and not _is_pair_and_list(a, b):
            return self._items(a, b)
        if type(a) is Entries and type(b) is Entries:
            return self._entries(a, b)
        if type(a) is type(b) and (both := a.joined(b, self._lose)) is not None:
            return both
        orders = [(a, b), (b, a)] if a.join_rank >= b.join_rank else [(b, a), (a, b)]
        for kept, other in orders:
            if kept.absorbs_none and is_none(other):
                return kept
            if kept.join_rank and (vague := kept.or_unknown()) is not None:
                self._lose(other)
                return vague
        self._lose(a)
        self._lose(b)
        return _one_of(a, b) if self.keeps_options else UNKNOWN

    def _rest(self, a: Value | None, b: Value | None) -> Value | None:
        return a or b if a is None or b is None else self(a, b)

    def _items(self, a: Items, b: Items) -> Value:
        depth = max(a.depth, b.depth)
        same_length = a.is_exact and b.is_exact and len(a.items) == len(b.items)
        if same_length and a.kind == b.kind == "tuple":
            return Items("tuple", tuple(map(self, a.items, b.items)), site=a.site, depth=depth)
        shared = _shared_length(a.items, b.items)
        perhaps = _union_of_grown(a.items[shared:] + a.perhaps, b.items[shared:] + b.perhaps)
        rest = self._rest(a.rest, b.rest)
        return Items(a.kind, a.items[:shared], perhaps, rest, a.site, depth)

    def _entries(self, a: Entries, b: Entries) -> Value:
        others = {entry.key: entry for entry in b.entries}
        entries = []
        for entry in a.entries:
            other = others.pop(entry.key, None)
            if other is entry:
                entries.append(entry)
                continue
            value = entry.value if other is None else self(entry.value, other.value)
            certain = entry.certain and other is not None and other.certain
            entries.append(entry._replace(value=value, certain=certain))
        entries += [entry._replace(certain=False) for entry in others.values()]
        rest = either_rest(a.rest, b.rest) or self._rest(a.rest, b.rest)
        unsure = [entry for entry in entries if not entry.certain]
        if len(unsure) > MOST_TRACKED:
            for entry in unsure[: -MOST_TRACKED // 2]:
                self._lose(entry.value)
            entries = [entry for entry in entries if entry.certain] + unsure[-MOST_TRACKED // 2 :]
            rest = UNKNOWN
        return Entries(tuple(entries), rest, max(a.depth, b.depth))


def _one_of(a: Value, b: Value) -> Value:
    places: set[Place] = set()
    values: set[Value] = set()
    for each in (a, b):
        if type(each) is OneOf:
            places |= each.places
            values |= each.values
        elif isinstance(each, (Lazy, Reached)) or each.is_tracked:
            values.add(each)
        elif not is_none(each):
            return UNKNOWN
    is_few = 0 < len(places) + len(values) <= _MOST_CANDIDATES
    return OneOf(frozenset(places), frozenset(values)) if is_few else UNKNOWN


def _is_pair_and_list(a: Items, b: Items) -> bool:
    return (a.is_marked_tuple and is_changeable(b)) or (is_changeable(a) and b.is_marked_tuple)


def _shared_length(a: tuple[object, ...], b: tuple[object, ...]) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((i for i, (x, y) in pairs if x is not y and x != y), min(len(a), len(b)))


def _union(a: Iterable[T], b: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys([*a, *b]))


def _union_of_grown(a: tuple[T, ...], b: tuple[T, ...]) -> tuple[T, ...]:
    """A list may grow in thousands of branches, so only its recent items are hashed again."""
    same = next(compress(count(), map(is_not, a, b)), min(len(a), len(b)))
    settled = max(0, same - _RECENT)
    return a[:settled] + _union(a[settled:], b[settled:])
