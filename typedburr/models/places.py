"""Validating just those parts of a field's value that the old value did not have.

A ``Place`` is a node of the field's schema: the field itself, its items, a key of those. Where the
node is a container, it validates the new items alone and puts the container together again.
"""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import compress, repeat
from operator import is_not
from sys import maxsize
from typing import Any, NamedTuple

from pydantic_core import SchemaValidator, ValidationError

from typedburr.models.schema import FieldSchemas, Traits
from typedburr.state.deltas import Values
from typedburr.values.comparing import same, same_parts
from typedburr.values.copying import build_frozen
from typedburr.values.drafts import Drafts, Sources
from typedburr.values.frozen import FrozenDict, FrozenList, frozen_list
from typedburr.values.iterators import without_iterators
from typedburr.values.kinds import ATOMS, Kind, Shape, kind_for, ordinary_type
from typedburr.values.matching import changed_items
from typedburr.values.refreezing import Refreezer
from typedburr.values.schemas import Schema, function_of, is_pydantics_own, named_fields

NEW: Any = object()
"""In the place of an old value, where there is none."""

_ANY: Schema = {"type": "any"}
_SHAPES: dict[str, Shape] = {
    **dict.fromkeys(("list", "deque", "tuple", "named-tuple"), "list"),
    **dict.fromkeys(("set", "frozenset"), "set"),
    **dict.fromkeys(("dict", "ordered-dict", "counter", "typed-dict"), "dict"),
}
_SCALARS = {cls.__name__: cls for cls in (bool, int, float, str)}
_PASSED_AS_IS = frozenset("any none bool int float str bytes literal model dataclass".split())
"""The types of schema that return a valid value itself."""
_UNFORESEEABLE = ("any", "function", "union", "tagged-union", "json", "lax", "chain", "is-instance")
"""How the types of schema start whose values may be of any kind."""
_REBUILT = (FrozenList, list), (FrozenDict, dict)
"""pydantic makes a new container even if each part has passed as it is."""


class Visit(NamedTuple):
    """Where in a value a place is being applied."""

    data: Values
    """What validators get as ``info.data``."""
    path: tuple[Any, ...] = ()

    def into(self, step: object) -> "Visit":
        return Visit(self.data, (*self.path, step))


class Place:
    def __init__(
        self, schemas: FieldSchemas, field: str, node: Schema, config: Any, depth: int = 0
    ) -> None:
        self._schemas, self._field, self._config, self._depth = schemas, field, config, depth
        self._traits = schemas.traits[field]
        self._whole = node
        node = schemas.resolve(node)
        while node["type"] in ("default", "nullable"):
            node = schemas.resolve(node["schema"])
        self.node = node
        self._core = core = _container_in(node, schemas)
        self._lengths = range(core.get("min_length", 0), core.get("max_length", maxsize) + 1)
        self._parts: dict[object, Place] = {}

    def validated(self, old: Any, new: Any, visit: Visit, *, grown: bool = False) -> Any:
        """``new`` as it is to be stored. ``grown``: it is the list ``old`` and further items."""
        if Traits.ITERABLES in self._traits and isinstance(new, Iterator):
            new = without_iterators(new)  # so that the items it has from ``old`` are recognized
        valid = self.by_parts(old, new, visit, grown)
        return self.in_full(new, visit) if valid is NEW else valid

    @property
    def plain_type(self) -> type | None:
        """The scalar type that this place has, unless it also has a constraint or a setting."""
        is_bare = self.node.keys() <= {"type", "metadata", "strict"}
        is_set_up = any(name.startswith(("str_", "allow_inf")) for name in self._config or ())
        return _SCALARS.get(self.node["type"]) if is_bare and not is_set_up else None

    def takes_list(self, length: int) -> bool:
        """Whether a list of that length is valid if its items are."""
        return self._core["type"] in ("list", "any") and length in self._lengths

    def passes_as_they_are(self, items: list[Any]) -> bool:
        """Whether pydantic returns each of a list's ``items`` itself. None is made into a model."""
        place = self._item
        for item in items:
            if type(item) not in ATOMS and type(item) is not place.node.get("cls"):
                return False
            if place.validator.validate_python(item) is not item:
                return False
        return True

    @cached_property
    def validator(self) -> SchemaValidator:
        """Of the whole value. It is quick, but gives a validator no ``info``."""
        return self._schemas.validator(self._field, self._whole, self._config)

    def by_parts(self, old: Any, new: Any, visit: Visit, grown: bool = False) -> Any:
        """``NEW`` if the value has to be validated in full."""
        node, before, after = self.node, kind_for(old), kind_for(new)
        if node["type"] == "any":
            return new
        if before is None or after is None or before.shape == "record":
            return NEW
        if node["type"] == "function-before":  # the field's own validator gets the whole value
            given = self._function.in_full(new, visit, lazy=True)
            return self._part("inner", node["schema"]).validated(old, given, visit)
        if node["type"] == "function-after":
            valid = self._part("inner", node["schema"]).validated(old, new, visit, grown=grown)
            return self._function.in_full(valid, visit, lazy=True)
        if node["type"] in ("union", "tagged-union"):
            return self._by_choice(old, new, visit, grown)
        shape = _SHAPES.get(self._core["type"])
        if shape is None or not _are_alike(shape, before.shape, after.shape):
            return NEW
        if len(new) not in self._lengths:
            return NEW
        if grown and self._core["type"] == "list":
            return self._grown(old, new, visit)
        if self._named is not None:
            return self._by_name(old, new, after, visit)
        if self._is_quicker_whole or (empty := self._empty_like(new, after, visit)) is None:
            return NEW
        items = self._new_items(before.items(old), after.items(new), visit)
        if items is None and ordinary_type(empty) is ordinary_type(new):
            return new
        valid = _like(empty, after.items(new) if items is None else items)
        return valid if len(valid) in self._lengths else NEW

    def _grown(self, old: FrozenList, new: FrozenList, visit: Visit) -> FrozenList:
        added = dict(enumerate(new[len(old) :], len(old)))
        valid = self._item.each_of(added, {}, visit)
        return frozen_list(old, list(valid.values())) if _differ(added, valid) else new

    def _new_items(self, old: Any, new: Any, visit: Visit) -> Any:
        """The plain list or dict ``new`` once it is validated; ``None`` if that changes nothing."""
        if type(new) is list:
            return self._item.in_list(old, new, visit)
        keys = self._part("key", self._core.get("keys_schema", _ANY), inside=True)
        names = keys.in_list(list(old), list(new), visit)
        changed = _changed_entries(old, new)
        valid = self._item.each_of(changed, old, visit)
        if names is None and not _differ(changed, valid):
            return None
        return dict(zip(names or new, (new | valid).values(), strict=True))

    def in_list(self, old: list[Any], new: list[Any], visit: Visit) -> list[Any] | None:
        """``_new_items`` for a list, whose items are at this place."""
        origins = changed_items(old, new, by_value=Traits.ALTERS in self._traits)
        changed = {index: new[index] for index in origins}
        earlier = {index: old[at] for index, at in origins.items() if at is not None}
        valid = self.each_of(changed, earlier, visit)
        if not _differ(changed, valid):
            return None
        return [valid.get(index, item) for index, item in enumerate(new)]

    def _by_name(self, old: Any, new: Any, kind: Kind, visit: Visit) -> Any:
        """A TypedDict, or a tuple with a type for each position."""
        named = self._named or {}
        if type(old) is not type(new) or ordinary_type(new) not in (
            dict,
            tuple,
            self._core.get("cls"),
        ):
            return NEW
        before, after = (
            dict(each if kind.shape == "dict" else enumerate(each)) for each in (old, new)
        )
        changed = _changed_entries(before, after)
        dropped = (named.get(name) for name in before.keys() - after.keys())
        if not changed.keys() <= named.keys() or not all(map(_may_be_absent, dropped)):
            return NEW
        for name, value in changed.items():
            part = self._part(name, named[name]["schema"], inside=True)
            after |= part.each_of({name: value}, before, visit)
        items = after if kind.shape == "dict" else list(after.values())
        return build_frozen(ordinary_type(new), items, kind.attributes(new))

    def _by_choice(self, old: Any, new: Any, visit: Visit, grown: bool) -> Any:
        """A union goes by parts if the old and the new value can only be of the same choice."""
        choices = self.node["choices"]
        places = [
            self._part(index, each[0] if isinstance(each, tuple) else each)
            for index, each in enumerate(choices.values() if isinstance(choices, dict) else choices)
        ]
        fitting = [[place for place in places if place.may_hold(each)] for each in (old, new)]
        if len(fitting[0]) == 1 and fitting[0] == fitting[1]:
            with suppress(ValidationError):  # another choice may convert it, or else say why not
                return fitting[0][0].by_parts(old, new, visit, grown)
        return NEW

    def may_hold(self, container: Any) -> bool:
        """Whether a valid value at this place could look like ``container``."""
        core, kind = self._core, kind_for(container)
        if core["type"] not in _SHAPES:
            return str(core["type"]).startswith(_UNFORESEEABLE)
        if kind is None or kind.shape != _SHAPES[core["type"]]:
            return False
        for name, field in named_fields(core).items() if kind.shape == "dict" else ():
            if name not in container:
                if field.get("required", True):
                    return False
            elif field["schema"]["type"] == "literal":
                if not any(same(container[name], each) for each in field["schema"]["expected"]):
                    return False
        return True

    def each_of(
        self, values: dict[Any, Any], earlier: dict[Any, Any], visit: Visit
    ) -> dict[Any, Any]:
        """Validate ``values``, which lie at this place in the container that ``visit`` is at."""
        valid, fresh = values.copy(), {}
        for step, new in values.items():
            old = earlier.get(step, NEW)
            if old is NEW:
                fresh[step] = new
            elif same(old, new):
                valid[step] = old
            elif (outcome := self.by_parts(old, new, visit.into(step))) is not NEW:
                valid[step] = outcome
            else:
                fresh[step] = new
        return valid | self._run(fresh, visit) if fresh else valid

    def in_full(self, value: Any, visit: Visit, *, lazy: bool = False) -> Any:
        *outer, step = visit.path or (None,)
        return self._run({step: value}, Visit(visit.data, tuple(outer)), lazy=lazy)[step]

    def _run(self, values: dict[Any, Any], visit: Visit, *, lazy: bool = False) -> dict[Any, Any]:
        """Have pydantic validate ``values``. They are put in dicts along the path, so that its
        errors have their real places."""
        sources, given = Sources(), self._without_iterators(values)
        if Traits.CALLS in self._traits:
            given = Drafts(sources, lazy=lazy).convert_values(given.copy())
        for step in reversed(visit.path):
            given = {step: given}
        data = visit.data.copy()
        outcome: Any = self._assigner.validate_assignment(
            data, self._field, given if self._depth else given[None]
        )
        valid = outcome[0][self._field] if self._depth else {None: outcome[0][self._field]}
        for step in visit.path:
            valid = valid[step]
        refreezer = Refreezer(sources)
        for step, new in valid.items():
            if (type(values[step]), type(new)) in _REBUILT and same_parts(values[step], new):
                valid[step] = values[step]
            elif type(new) not in ATOMS:
                valid[step] = refreezer.convert_field(new, self._field)
        sources.release()
        return self._without_iterators(valid)

    def _without_iterators(self, values: dict[Any, Any]) -> dict[Any, Any]:
        if Traits.ITERABLES not in self._traits:
            return values
        return {step: without_iterators(value) for step, value in values.items()}

    def _empty_like(self, new: Any, kind: Kind, visit: Visit) -> Any:
        """What this place makes of the container itself, as a tuple of a list; or ``None``."""
        cls = ordinary_type(new)
        if self.node is self._core and self._core["type"] == cls.__name__ and not kind.settings:
            return new
        empty = kind.build(cls, {} if kind.shape == "dict" else [], kind.attributes(new))
        with suppress(ValidationError):
            return self._any_length.in_full(empty, visit)
        return None

    def _part(self, name: object, node: Schema, *, inside: bool = False) -> "Place":
        """The place of a schema in this one, which is for the same value or for one ``inside``."""
        if name not in self._parts:
            config = self._core.get("config", self._config) if inside else self._config
            depth = self._depth + inside
            self._parts[name] = Place(self._schemas, self._field, node, config, depth)
        return self._parts[name]

    @cached_property
    def _item(self) -> "Place":
        item = self._core.get("items_schema") or self._core.get("values_schema") or _ANY
        return self._part("item", item[0] if isinstance(item, list) else item, inside=True)

    @cached_property
    def _function(self) -> "Place":
        """This node's function, without the schema that it wraps."""
        return self._part("function", _unreferenced(self.node) | {"schema": _ANY})

    @cached_property
    def _any_length(self) -> "Place":
        node = {k: v for k, v in _unreferenced(self.node).items() if k != "min_length"}
        return self._part("empty", node)

    @cached_property
    def _named(self) -> dict[Any, Schema] | None:
        """The fields, by key or position, unless all items are of one type."""
        core = self._core
        if core["type"] == "typed-dict":
            return named_fields(core)
        if core["type"] == "named-tuple":
            return dict(enumerate(named_fields(core).values()))
        if core["type"] != "tuple" or (
            core.get("variadic_item_index"),
            len(core["items_schema"]),
        ) == (0, 1):
            return None
        is_fixed = core.get("variadic_item_index") is None
        return dict(enumerate({"schema": each} for each in core["items_schema"] if is_fixed))

    @cached_property
    def _is_quicker_whole(self) -> bool:
        """pydantic goes through plain items sooner than they could be matched, and to no effect."""
        return Traits.ALTERS not in self._traits and self._item.node["type"] in _PASSED_AS_IS

    @cached_property
    def _assigner(self) -> SchemaValidator:
        node = self._whole
        for _ in range(self._depth):
            node = {"type": "dict", "values_schema": node}
        return self._schemas.assigner(self._field, node, self._config)


def _container_in(node: Schema, schemas: FieldSchemas) -> Schema:
    """The schema inside those by which pydantic implements a Sequence, a defaultdict and such."""
    inner = node
    while True:
        if inner["type"] in ("json-or-python", "lax-or-strict"):
            inner = schemas.resolve(inner.get("json_schema") or inner["lax_schema"])
        elif inner["type"] == "function-wrap" and is_pydantics_own(inner):
            inner = schemas.resolve(inner["schema"])
        # Older versions of pydantic build these three kinds by calling their classes.
        elif inner["type"] == "function-after" and function_of(inner) in (OrderedDict, Counter):
            inner = schemas.resolve(inner["schema"])
        elif inner["type"] == "call" and hasattr(inner["function"], "_fields"):
            fields = inner["arguments_schema"]["arguments_schema"]
            return {"type": "named-tuple", "cls": inner["function"], "fields": fields}
        else:
            return inner if inner["type"] in _SHAPES else node


def _unreferenced(node: Schema) -> Schema:
    return {name: part for name, part in node.items() if name != "ref"}


def _are_alike(wanted: Shape, old: Shape, new: Shape) -> bool:
    return old == new == wanted or (wanted == "list" and {old, new} <= {"list", "set"})


def _may_be_absent(field: Schema | None) -> bool:
    return field is None or not (
        field.get("required", True) or field["schema"]["type"] == "default"
    )


def _changed_entries(old: dict[Any, Any], new: dict[Any, Any]) -> dict[Any, Any]:
    before = map(old.get, new, repeat(NEW))
    return dict(compress(new.items(), map(is_not, new.values(), before)))


def _differ(given: dict[Any, Any], valid: dict[Any, Any]) -> bool:
    return any(map(is_not, given.values(), valid.values()))


def _like(container: Any, items: Any) -> Any:
    """A frozen container of the same class and settings."""
    kind = kind_for(container)
    assert kind is not None
    return build_frozen(ordinary_type(container), items, kind.attributes(container))
