"""What is known of a value where two paths meet, or after unknown code has had it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress, count
from operator import is_not
from typing import Any, TypeGuard, TypeVar

from typedburr.analysis.facts import UNKNOWN_SHAPE
from typedburr.analysis.interpreter.values import (
    MOST_TRACKED,
    NOTHING,
    UNKNOWN,
    Builder,
    Choice,
    Entries,
    Held,
    Items,
    Lazy,
    ModelValue,
    Mutable,
    StateValue,
    Value,
    constants,
    is_none,
    new_identity,
)

_MOST_OPTIONS = 8
_RECENT = 32
_KEPT_OVER_NONE = (StateValue, ModelValue, Items, Entries, Builder)

T = TypeVar("T")


def is_changeable(value: Value) -> TypeGuard[Mutable]:
    """Whether it is a list, a set or a dict."""
    return type(value) is Entries or (type(value) is Items and value.kind != "tuple")


def with_identity(value: Mutable, identity: object) -> Mutable:
    return value if value.identity is identity else replace(value, identity=identity)


def opened(value: Value) -> Value:
    """``value`` after code that we cannot see may have changed it."""
    if type(value) is Items and value.kind != "tuple":
        return Items(value.kind, rest=UNKNOWN, identity=value.identity)
    if type(value) is Entries:
        return Entries(rest=UNKNOWN, identity=value.identity)
    if type(value) is Builder:
        return replace(value, complete=False)
    if type(value) is ModelValue:
        return replace(value, state=anything_written(value.state))
    return value


def anything_written(state: StateValue) -> StateValue:
    return replace(state, sets_unknown=True, writes_unknown=True)


class Joiner:
    def __init__(self, force: Callable[[Value], Value], lose: Callable[[Value], None]) -> None:
        """``lose`` is told of each value that the result no longer stands for."""
        self._force = force
        self._lose = lose
        self.aliases: dict[object, list[Mutable]] = {}
        """For a list's or a dict's identity, others that are the same object on some path."""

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
        if type(a) is Lazy and isinstance(b, _KEPT_OVER_NONE):
            a = self._force(a)
        if type(b) is Lazy and isinstance(a, _KEPT_OVER_NONE):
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
        if type(a) is type(b) and type(a) in _SAME_KIND and not _is_pair_and_list(a, b):
            return _SAME_KIND[type(a)](self, a, b)
        for kept, other in ((a, b), (b, a)):
            if isinstance(kept, _KEPT_OVER_NONE) and is_none(other):
                return kept  # None has no use that could be mistaken for the other's
        for kind in (StateValue, Items, Held, Entries):
            for kept, other in ((a, b), (b, a)):
                if type(kept) is kind and (vague := _or_else(kept)) is not None:
                    self._lose(other)
                    return vague
        self._lose(a)
        self._lose(b)
        return UNKNOWN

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
        rest = self._rest(a.rest, b.rest)
        unsure = [entry for entry in entries if not entry.certain]
        if len(unsure) > MOST_TRACKED:
            for entry in unsure[: -MOST_TRACKED // 2]:
                self._lose(entry.value)
            entries = [entry for entry in entries if entry.certain] + unsure[-MOST_TRACKED // 2 :]
            rest = UNKNOWN
        return Entries(tuple(entries), rest, max(a.depth, b.depth))

    def _states(self, a: StateValue, b: StateValue) -> StateValue:
        own = b if b.origin == "action" else a
        mixed = a.origin != b.origin
        return StateValue(
            own.origin,
            a.model if a.model is b.model else None,
            a.seen | b.seen,
            a.writes | b.writes,
            a.sets_unknown or b.sets_unknown or mixed,
            a.writes_unknown or b.writes_unknown,
            a.doubtful or b.doubtful,
            a.surely_seen & b.surely_seen,
            a.unsure | b.unsure | (a.writes ^ b.writes),
        )

    def _models(self, a: ModelValue, b: ModelValue) -> Value:
        role = a.role if a.role == b.role else "deep copy"
        return ModelValue(self._states(a.state, b.state), role)

    def _held(self, a: Held, b: Held) -> Value:
        if a.key != b.key:
            self._lose(b)
        if a.shape == b.shape or a.shape.kind == "other":
            return a
        return replace(a, shape=b.shape if b.shape.kind == "other" else UNKNOWN_SHAPE)

    def _builders(self, a: Builder, b: Builder) -> Value:
        shared, *rests = a.parts.parting(b.parts)
        unsure = _union(*[[part._replace(certain=False) for part in rest] for rest in rests])
        joined = replace(a, parts=shared.plus(unsure), complete=a.complete and b.complete)
        if a.identity == b.identity:
            return joined
        self._lose(a)
        self._lose(b)
        return replace(joined, identity=new_identity())


_SAME_KIND: dict[type, Callable[[Joiner, Any, Any], Value]] = {
    Items: Joiner._items,
    Entries: Joiner._entries,
    StateValue: Joiner._states,
    ModelValue: Joiner._models,
    Held: Joiner._held,
    Builder: Joiner._builders,
}


def _or_else(value: Value) -> Value | None:
    """``value``, or on another path something unknown."""
    if type(value) is StateValue:
        return _doubted(value)
    if type(value) is Entries:
        entries = tuple(entry._replace(certain=False) for entry in value.entries)
        return Entries(entries, UNKNOWN, value.depth, identity=new_identity())
    if _carries_state(value):
        return replace(value, items=tuple(map(_item_or_else, value.items)))
    return value if type(value) is Held else None


def _item_or_else(item: Value) -> Value:
    if _is_model_copy(item):
        return replace(item, state=_doubted(item.state))
    return _or_else(item) or UNKNOWN


def _doubted(state: StateValue) -> StateValue:
    return replace(anything_written(state), doubtful=True)


def _carries_state(value: Value) -> TypeGuard[Items]:
    """Whether it is a tuple such as ``(result, state)``, which a stream's items must not hide."""
    if not (type(value) is Items and value.kind == "tuple" and value.is_exact):
        return False
    return any(type(item) is StateValue or _is_model_copy(item) for item in value.items)


def _is_model_copy(value: Value) -> TypeGuard[ModelValue]:
    return type(value) is ModelValue and value.role in ("copy", "deep copy")


def _is_pair_and_list(a: Value, b: Value) -> bool:
    return (_carries_state(a) and is_changeable(b)) or (is_changeable(a) and _carries_state(b))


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
