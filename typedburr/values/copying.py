"""Freezing and thawing whole values, at any depth.

A part that occurs many times is visited once, so heavy sharing costs no more than it looks.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import compress, count, repeat
from operator import is_
from typing import Any, ClassVar

from typedburr.errors import StateTypeError
from typedburr.values.attributes import Attributes, without_caches
from typedburr.values.classes import per_class
from typedburr.values.frozen import (
    Frozen,
    FrozenDict,
    FrozenList,
    FrozenSet,
    frozen_dict,
    frozen_list,
    mutators,
)
from typedburr.values.guards import freeze_dataclass, frozen_fields
from typedburr.values.kinds import (
    ATOMS,
    DATACLASS,
    DICT,
    LIST,
    MODEL,
    Kind,
    has_fields_dict,
    kind_for,
    kind_of,
    ordinary_type,
)
from typedburr.values.measures import height, is_frozen, known_measures
from typedburr.values.pydantic_models import (
    assemble_model,
    declared_fields,
    extra_of,
    fields_set_of,
    is_lazy_type,
    private_of,
)
from typedburr.values.refusals import refusal, refusing

MAX_DEPTH = 100
SETTLED: frozenset[type] = ATOMS.union([FrozenList, FrozenDict, FrozenSet])
"""Types whose instances go into a State as they are."""
FEW = 8
"""So few values are looked at sooner one by one than all together."""
_UNFINISHED = object()


class Walk:
    """A way to copy one level of a value: what becomes of its parts, and whether it is frozen."""

    __slots__ = ()
    frozen: ClassVar[bool] = False

    def convert(self, value: Any) -> Any:
        """What takes the place of a part that is no atom."""
        raise NotImplementedError

    def convert_items(self, items: list[Any]) -> list[Any]:
        """Convert a plain list's items, in place."""
        if not ATOMS.issuperset(map(type, items)):
            for index, item in enumerate(items):
                if type(item) not in ATOMS:
                    items[index] = self.convert(item)
        return items

    def convert_values(self, entries: dict[Any, Any]) -> dict[Any, Any]:
        """Convert a plain dict's values, in place."""
        if len(entries) < FEW or not ATOMS.issuperset(map(type, entries.values())):
            for key, item in entries.items():
                if type(item) not in ATOMS:
                    entries[key] = self.convert(item)
        return entries

    def convert_private(self, value: Any) -> Any:
        """The same for the value of a model's private attribute."""
        return self.convert(value)

    def record_fields(self, cls: type[Any], entries: dict[str, Any]) -> dict[str, Any]:
        """A new ``__dict__`` for the copy of a record. ``entries`` is not used again."""
        return entries

    def copy(self, value: Any, kind: Kind) -> Any:
        # Lists, dicts and models are the bulk of a history, and go the short way.
        cls = type(value)
        if kind is LIST and (cls is list or ordinary_type(value) is list):
            items = self.convert_items(list.copy(value))
            return frozen_list(items) if self.frozen else items
        if kind is DICT and (cls is dict or ordinary_type(value) is dict):
            entries = self.convert_values(
                DICT.items(value) if cls is not FrozenDict else value.copy()
            )
            return frozen_dict(entries) if self.frozen else entries
        if kind is MODEL:
            return self._copy_model(value)
        items, attributes = self._converted_items(value, kind), kind.attributes(value)
        for name in attributes.keys() - kind.settings:
            attributes[name] = self.convert(attributes[name])
        if kind is DATACLASS and not self.frozen and has_fields_dict(cls):
            copy = object.__new__(cls)
            object.__setattr__(copy, "__dict__", self.record_fields(cls, items | attributes))
            return copy
        if kind.mutators or kind is DATACLASS:
            return (build_frozen if self.frozen else kind.build)(
                ordinary_type(value), items, attributes
            )
        unchanged = not attributes and all(map(is_, items, kind.items(value)))
        return value if unchanged else kind.build(cls, items, attributes)

    def _converted_items(self, value: Any, kind: Kind) -> Any:
        items = kind.items(value)
        if kind.shape == "set" and not ATOMS.issuperset(map(type, items)):
            # A member that hashes by identity has to stay itself, or nobody would find it again.
            pairs = zip(self.convert_items(items.copy()), items, strict=True)
            return [copy if hash(copy) == hash(member) else member for copy, member in pairs]
        if kind.shape == "list":
            return self.convert_items(items)
        return self.convert_values(items) if type(items) is dict else items

    def _copy_model(self, value: Any) -> Any:
        model, entries = value.__class__, dict.copy(value.__dict__)
        if len(entries) > len(declared_fields(model)):
            entries = without_caches(model, entries)
        extra, private = extra_of(value), private_of(value)
        if extra is not None:
            extra = self.convert_values(DICT.items(extra))
            extra = frozen_dict(extra) if self.frozen else extra
        if private is not None:
            private = {name: self.convert_private(held) for name, held in private.items()}
            private = self.record_fields(model, private)
        fields = self.record_fields(model, self.convert_values(entries))
        return assemble_model(model, fields, fields_set_of(value), private, extra)


class _Loop(StateTypeError):
    """A value was met again on the way into it."""


class DeepWalk(Walk):
    """Copies all the way down."""

    __slots__ = ("_copies", "_originals", "_path")

    def __init__(self) -> None:
        self._copies: dict[int, Any] = {}
        self._originals: list[Any] = []
        """Kept alive, so that their ids are not used again."""
        self._path: list[Any] = []
        """The containers that are being copied, outermost first."""

    @property
    def depth(self) -> int:
        return len(self._path)

    def convert(self, value: Any) -> Any:
        cls = type(value)
        kind = DICT if cls is dict else LIST if cls is list else kind_for(value)
        return self.convert_leaf(value) if kind is None else self._copy_once(value, kind)

    def convert_leaf(self, value: Any) -> Any:
        """What takes the place of a constant, or of an object that is held by reference."""
        return value

    def convert_private(self, value: Any) -> Any:
        return self._unless_it_loops(value, self.convert)

    def _unless_it_loops(self, value: Any, convert: Callable[[Any], Any]) -> Any:
        """A value that leads back to where it is, as a link to a parent does, is left alone."""
        depth = len(self._path)
        with suppress(_Loop):
            return convert(value)
        while len(self._path) > depth:
            del self._copies[id(self._path.pop())]
        return value

    def _copy_once(self, value: Any, kind: Kind) -> Any:
        copy = self._copies.get(identity := id(value))
        if copy is None:
            if self.frozen and len(self._path) >= MAX_DEPTH:
                raise _too_deep()
            self._copies[identity] = _UNFINISHED
            self._path.append(value)
            copy = self._copies[identity] = self.copy(value, kind)
            self._originals.append(self._path.pop())
        elif copy is _UNFINISHED:
            if not self.frozen:  # only what a State holds by reference can lead back to itself
                return value
            raise _Loop("A value contains itself", remedy="refer to its parts by id")
        return copy


class _Thawer(DeepWalk):
    __slots__ = ()

    def convert_private(self, value: Any) -> Any:
        return (
            value if kind_of(type(value)) is MODEL and not is_frozen(value) else self.convert(value)
        )


class Freezer(DeepWalk):
    __slots__ = ()
    frozen = True

    def record_fields(self, cls: type[Any], entries: dict[str, Any]) -> dict[str, Any]:
        return frozen_fields(cls, entries)

    def convert_field(self, value: Any, key: str | None) -> Any:
        """``convert``, with errors naming the state's key."""
        try:
            return self.convert(value)
        except _Loop as loop:
            error = StateTypeError(loop.args[0], remedy=loop.remedy)
        except StateTypeError as failure:
            error = failure
        error.name_key(key)
        raise error

    def convert(self, value: Any) -> Any:
        cls = type(value)
        if cls is dict or cls is list:
            return self._copy_once(value, DICT if cls is dict else LIST)
        if cls in ATOMS:
            return value
        if is_frozen(value):
            if self._path:
                self.check_room(height(value))
            return value
        kind = kind_for(value)
        if kind is DATACLASS and _compares_by_identity(cls):  # as the nodes of a graph are
            held = self._unless_it_loops(value, partial(self._copy_once, kind=kind))
            self._copies.setdefault(id(value), held)
            return held
        return self.convert_leaf(value) if kind is None else self._copy_once(value, kind)

    def convert_items(self, items: list[Any]) -> list[Any]:
        if len(items) < FEW:
            return super().convert_items(items)
        if not ATOMS.issuperset(types := set(map(type, items))):
            for index in compress(count(), self._unknown(items, types)):
                items[index] = self.convert(items[index])
        return items

    def convert_values(self, entries: dict[Any, Any]) -> dict[Any, Any]:
        if len(entries) < FEW:
            return super().convert_values(entries)
        if not ATOMS.issuperset(types := set(map(type, entries.values()))):
            for key in compress(entries, self._unknown(entries.values(), types)):
                entries[key] = self.convert(entries[key])
        return entries

    def _unknown(self, items: Any, types: set[type]) -> Any:
        """For each item, whether it needs a look: one that has been measured is frozen."""
        known = list(known_measures(items, types))
        self.check_room(max(filter(None, set(known)), default=0) // 2)
        return map(is_, known, repeat(None))

    def check_room(self, levels: int) -> None:
        """Nesting can build up step by step, around parts that are frozen already."""
        if len(self._path) + levels > MAX_DEPTH:
            raise _too_deep()

    def convert_leaf(self, value: Any) -> Any:
        """What pydantic made of an ``Iterable[...]`` can be read once, so it is read here."""
        if not is_lazy_type(type(value)):
            return value
        if id(value) not in self._copies:
            items = _read_out(value)
            self._copies[id(value)] = self.convert(items)
            self._originals.append(value)
            if self._path:
                _put_back(self._path[-1], value, items)
        return self._copies[id(value)]


def _compares_by_identity(cls: type) -> bool:
    return not any("__eq__" in vars(base) for base in cls.__mro__[:-1])


def _too_deep() -> StateTypeError:
    return StateTypeError(
        f"A value is nested more than {MAX_DEPTH} levels deep",
        remedy="flatten it, or refer to its parts by id",
    )


def _read_out(lazy: Any) -> list[Any]:
    items: list[Any] = []
    with suppress(ValueError):  # pydantic's error quotes the item, so it is not linked
        for item in lazy:
            items.append(item)
        return items
    raise StateTypeError(
        f"Item {len(items)} of an Iterable does not fit its type",
        remedy="write a value that the model accepts, or change the model",
    )


def _put_back(owner: Any, lazy: Any, items: list[Any]) -> None:
    """The caller's own value would be left with an empty iterator, so it gets the items."""
    if isinstance(owner, list):
        owner[:] = [items if item is lazy else item for item in owner]
    elif entries := owner if isinstance(owner, dict) else getattr(owner, "__dict__", None):
        entries.update({key: items for key, item in entries.items() if item is lazy})


def freeze(value: Any, key: str | None = None) -> Any:
    """``value`` as a State holds it. Parts that are frozen already are shared."""
    if type(value) is dict and ATOMS.issuperset(map(type, value.values())):
        return frozen_dict(value)  # the usual message, with nothing in it to walk
    return value if type(value) in SETTLED else Freezer().convert_field(value, key)


def thaw(value: Any) -> Any:
    """An ordinary, editable copy of ``value``, all the way down."""
    return value if type(value) in ATOMS else _Thawer().convert(value)


def build_frozen(cls: type[Any], items: Any, attributes: Attributes) -> Any:
    """What ``kind_of(cls).build`` makes, but frozen. The parts are frozen already."""
    if cls is list:
        return frozen_list(items)
    if cls is dict:
        return frozen_dict(items)
    kind = kind_of(cls)
    if kind is None:
        raise TypeError(f"{cls.__name__} is no container or record")
    if kind is MODEL:
        private, extra = attributes.get("private"), attributes.get("extra")
        items.update(attributes.get("loose", ()))
        return assemble_model(
            cls,
            frozen_fields(cls, items),
            attributes["fields_set"],
            None if private is None else frozen_fields(cls, private),
            None if extra is None else frozen_dict(extra),
        )
    if kind is DATACLASS:
        return freeze_dataclass(kind.build(cls, items, attributes))
    if kind.mutators:
        cls = FrozenSet if cls is set else _frozen_subclass(cls)
    return kind.build(cls, items, attributes)


@per_class
def _frozen_subclass(ordinary: type[Any]) -> type[Any]:
    members: dict[str, object] = {"ordinary": ordinary, "__slots__": ()}
    members.update({name: refusing(name) for name in ("__setattr__", "__delattr__")})
    if issubclass(ordinary, defaultdict):
        members["__missing__"] = _default_without_storing
    bases = [Frozen, ordinary]
    kind = kind_of(ordinary)
    if kind and ordinary is not kind.base:  # what the subclass's own methods reach by super()
        refusals = {"__slots__": (), **dict.fromkeys(mutators(kind.base), _refuse)}
        bases.append(type("Backstop", (kind.base,), refusals))
    make: Callable[..., type[Any]] = type(ordinary)
    return make(ordinary.__name__, tuple(bases), members)


def _refuse(target: object, *_args: object, **_kwargs: object) -> None:
    raise refusal(target)


def _default_without_storing(mapping: defaultdict[Any, Any], key: object) -> object:
    if mapping.default_factory is None:
        raise KeyError(key)
    return freeze(mapping.default_factory())


def added_items(old: object, new: object) -> list[Any] | None:
    """The items that make the list ``old`` into ``new``, if it has changed only by growing."""
    if type(old) is FrozenList and type(new) is FrozenList and len(new) >= len(old):
        if all(map(is_, old, new)):
            return new[len(old) :]
    return None
