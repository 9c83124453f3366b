"""Random nested types of every kind, with values and edits for them. A seed fixes all three."""

import dataclasses
import random
from collections import OrderedDict, defaultdict, deque
from functools import partial
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, create_model
from pydantic.dataclasses import dataclass as pydantic_dataclass
from typing_extensions import TypedDict

TEXT = 1000
"""The length of a leaf. Beside that, a record's own bytes are few."""

Leaf = Annotated[str, AfterValidator(lambda text: text + "!")]

SEQUENCES = [list, deque, tuple]
MAPPINGS = [dict, OrderedDict, defaultdict]
RECORDS = ["model", "dataclass", "frozen", "slots", "pydantic", "typed dict", "named tuple"]


class Type(NamedTuple):
    kind: Any
    annotation: Any
    inner: "tuple[Type, ...]" = ()


class Tree:
    """The type ``root``, and ``model`` with one field of it. The classes are this module's."""

    def __init__(self, seed):
        self.random, self._seed, self._classes = random.Random(seed), seed, 0
        self.root = self._type(3)
        self.model = self._published(partial(create_model, tree=(self.root.annotation, ...)))

    def _published(self, make):
        self._classes += 1
        name = f"Class_{self._seed}_{self._classes}"
        cls = globals()[name] = make(name)
        cls.__module__ = __name__
        return cls

    def _type(self, depth):
        if depth == 0:
            flat = [Type(set, set[Leaf]), Type(frozenset, frozenset[Leaf]), Type(bytearray, Any)]
            return self.random.choice([Type(str, Leaf)] * 5 + flat)
        kind = self.random.choice(SEQUENCES * 2 + MAPPINGS + RECORDS)
        if kind in RECORDS:
            inner = self._type(depth - 1), self._type(depth - 1)
            return Type(kind, self._published(partial(_record, kind, *inner)), inner)
        item = self._type(depth - 1)
        if kind is defaultdict and item.kind is not list:  # pydantic has to infer its factory
            kind = dict
        arguments = (str, item.annotation) if kind in MAPPINGS else (item.annotation,)
        return Type(kind, kind[(*arguments, ...) if kind is tuple else arguments], (item,))


def _record(kind, first, second, name):
    fields = {"a": first.annotation, "b": second.annotation}
    if kind == "model":
        return create_model(name, **{key: (each, ...) for key, each in fields.items()})
    if kind == "typed dict":
        return TypedDict(name, fields)
    if kind == "named tuple":
        return NamedTuple(name, fields.items())
    if kind == "pydantic":
        return pydantic_dataclass(type(name, (), {"__annotations__": fields}))
    options = {kind: True} if kind != "dataclass" else {}
    return dataclasses.make_dataclass(name, fields.items(), **options)


class Editor:
    """Makes values and edits. Two with one seed do the same, to a State's value and to its twin."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self.moved = 0
        """The bytes that were added or removed."""
        self.to_validate = []
        """The new leaves that are in no instance of a class, which pydantic takes as valid."""

    def value(self, of, size=4, in_instance=False):
        if of.kind in (str, bytearray):
            text = self._random.randbytes(TEXT // 2).hex()
            self.moved += TEXT
            if of.kind is str and not in_instance:
                self.to_validate.append(text)
            return text if of.kind is str else bytearray(text, "ascii")
        if of.kind in RECORDS:
            in_instance = in_instance or _is_instance(of)
            a, b = (self.value(each, size, in_instance) for each in of.inner)
            return of.annotation(a=a, b=b)
        item = of.inner[0] if of.inner else Type(str, Leaf)
        items = [self.value(item, size, in_instance) for _ in range(size)]
        if of.kind not in MAPPINGS:
            return of.kind(items)
        entries = {self._key(): each for each in items}
        return defaultdict(list, entries) if of.kind is defaultdict else of.kind(entries)

    def _key(self):
        return self._random.randbytes(4).hex()

    def edited(self, of, value, *, in_place, in_instance=False):
        """``value`` after one edit somewhere inside. With ``in_place``, records count as edited
        where they lie, as in the model style; otherwise they are new instances."""
        deeper = partial(self.edited, in_place=in_place, in_instance=in_instance)
        new = partial(self.value, size=1, in_instance=in_instance)
        if of.kind is str:
            self.moved += TEXT
            return new(of)
        if of.kind is bytearray:
            value += b"more"
            return value
        if of.kind in (set, frozenset):
            self.moved += TEXT
            value -= set(sorted(value)[:1])
            value |= {new(Type(str, Leaf))}
            return value
        if of.kind in RECORDS:
            return self._edited_record(of, value, in_place, in_instance)
        [item] = of.inner
        if of.kind is tuple:
            return tuple(deeper(Type(list, None, of.inner), list(value)))
        places = list(value) if of.kind in MAPPINGS else range(len(value))
        how = self._random.choice(["inside"] * 4 + ["add", "add", "remove", "move"])
        place = self._random.choice(places) if places else None
        if how == "add" or len(places) < 2:
            if of.kind in MAPPINGS:
                value[self._key()] = new(item)
            else:
                value.insert(self._random.choice([0, place or 0, len(value)]), new(item))
        elif how == "inside":
            value[place] = deeper(item, value[place])
        else:
            taken = value[place]
            del value[place]
            if how == "remove":
                self.moved += len(repr(taken))
            elif of.kind in MAPPINGS:
                value[place] = taken
            else:
                value.append(taken)
        return value

    def _edited_record(self, of, value, in_place, in_instance):
        name, inner = self._random.choice(list(zip("ab", of.inner, strict=True)))
        in_instance = in_instance or of.kind == "frozen" or (_is_instance(of) and not in_place)
        old = value[name] if of.kind == "typed dict" else getattr(value, name)
        new = self.edited(inner, old, in_place=in_place, in_instance=in_instance)
        if new is old:
            return value
        if of.kind == "named tuple":
            return value._replace(**{name: new})
        if of.kind == "frozen":
            return dataclasses.replace(value, **{name: new})
        (value.__setitem__ if of.kind == "typed dict" else value.__setattr__)(name, new)
        return value


def _is_instance(of):
    return of.kind not in ("typed dict", "named tuple")


def outline(value):
    """JSON data that is equal only for values of the same classes and contents."""
    if isinstance(value, (str, bytearray)):
        return value if isinstance(value, str) else ["bytearray", value.decode()]
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        parts = [value.a, value.b]
    elif isinstance(value, dict):
        parts = [part for entry in value.items() for part in entry]
    else:
        parts = sorted(value) if isinstance(value, (set, frozenset)) else value
    classes = (each for each in type(value).__mro__ if each.__module__[:9] != "typedburr")
    return [next(classes).__name__, *map(outline, parts)]
