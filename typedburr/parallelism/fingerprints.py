"""Digests that show whether a child is given the same work as in an earlier attempt.

Data is described by its contents, and so gives the same digest in any process. A client, which is
an object that holds a lock, a socket or the like, has to be the same object as well.
"""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import blake2b
from itertools import chain
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from typedburr.actions.functions import FunctionAction
from typedburr.graph import Graph
from typedburr.state import State
from typedburr.state.access import values_of
from typedburr.values.attributes import cache_names
from typedburr.values.frozen import FrozenDict, FrozenFields
from typedburr.values.kinds import kind_for, ordinary_type, parts
from typedburr.values.measures import holds_references
from typedburr.values.pydantic_models import is_model_type

_SCALARS = frozenset({str, bytes, int, float, bool, complex, type(None), type(...)})
_REMEMBERING = (FrozenDict, FrozenFields)
"""The messages of a long history are described once, and not for each child that is given it."""
_identities: WeakKeyDictionary[object, str] = WeakKeyDictionary()


class _Opaque(Exception):
    """There is no looking into the value."""


def digest(*described: object) -> str:
    return blake2b(ascii(described).encode(), digest_size=12).hexdigest()


def fingerprint(value: object, *, tells_clients_apart: bool = True) -> str | None:
    """``None`` if ``value`` could change without this changing."""
    try:
        return digest(_Describer(tells_clients_apart).describe(value))
    except Exception:  # also from the user's __reduce__, or a dict that a running child changes
        return None


class _Describer:
    def __init__(self, tells_clients_apart: bool) -> None:
        self._tells_clients_apart = tells_clients_apart
        self._seen: dict[int, tuple[object, object]] = {}
        """By id: each object, which keeps the id its own, and its description."""
        self._takes_identities = True

    def describe(self, value: Any) -> object:
        if type(value) in _SCALARS:
            return value
        keeper: Any = value if type(value) is FrozenDict else getattr(value, "__dict__", None)
        remembers = type(keeper) in _REMEMBERING
        if remembers and (known := getattr(keeper, "fingerprint", None)):
            return known
        if id(value) not in self._seen:
            self._seen[id(value)] = value, ["contains itself"]
            try:
                self._seen[id(value)] = value, (found := [digest(self._contents(value))])
            except _Opaque:
                del self._seen[id(value)]
                raise
            if remembers and not holds_references(value):
                keeper.fingerprint = found
        return self._seen[id(value)][1]

    def _each(self, *values: object) -> list[object]:
        return [self.describe(value) for value in values]

    def _contents(self, value: Any) -> object:
        if isinstance(value, (set, frozenset)):  # their order differs from process to process
            return "set", sorted(map(ascii, self._each(*value)))
        if isinstance(value, State):
            return self._each(dict(sorted(values_of(value).items())))
        if isinstance(value, Graph):
            return self._each(value.actions, value.edges)
        if isinstance(value, FunctionAction):
            return self._each(value.name, value.fn, value.bound)
        if kind_for(value) is not None:
            return self._each(ordinary_type(value), *parts(value))
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, CodeType):
            return self._each(value.co_code, value.co_consts, value.co_names)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, ModuleType):
            return value.__name__
        return self._object(dict(value) if type(value) is MappingProxyType else value)

    def _function(self, function: FunctionType) -> object:
        """One at the top of a module goes by its name, so that mending a bug repeats no child."""
        held = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # the name is not bound yet
                held.append(cell.cell_contents)
        if "<" in function.__code__.co_qualname:
            held += function.__code__, function.__defaults__, function.__kwdefaults__
        return function.__module__, function.__qualname__, self._each(*held)

    def _class(self, cls: type) -> object:
        name = cls.__module__, cls.__qualname__
        if "<" not in cls.__qualname__ or is_model_type(cls):
            return name
        members = {
            key: getattr(each, "fget", getattr(each, "__func__", each))
            for key, each in vars(cls).items()
            if isinstance(each, FunctionType) or not key.startswith(("__", "_abc_"))
        }
        return name, self._each(cls.__bases__, members)

    def _object(self, value: Any) -> object:
        """By what pickle would store of it."""
        if type(value) is object:  # a sentinel
            raise _Opaque
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:
            if isinstance(value, Iterator):
                raise _Opaque from None
            return self._identity(value), self._attributes(value, getattr(value, "__dict__", {}))
        if isinstance(reduced, str):  # its name, which a cached local function only claims to have
            inner = self.describe(getattr(value, "__wrapped__", None))
            return getattr(value, "__module__", None), reduced, inner
        make, arguments, state, *items = chain(reduced, [None])
        made = self._each(make, arguments, *(list(each or ()) for each in items[:2]))
        if type(state) is dict and hasattr(value, "__dict__"):
            return made, self._attributes(value, state)
        return made, self.describe(state)

    def _attributes(self, value: object, attributes: Mapping[str, Any]) -> object:
        """A client's private attributes that hold its connections change as it is used."""
        described, is_client = [], False
        takes_identities, caches = self._takes_identities, cache_names(type(value))
        for name, each in attributes.items():
            if name not in caches:
                self._takes_identities = takes_identities and not str(name).startswith("_")
                try:
                    described.append((name, self.describe(each)))
                except _Opaque:
                    if self._takes_identities is takes_identities:
                        raise
                    is_client = True
                finally:
                    self._takes_identities = takes_identities
        return described, is_client and self._identity(value)

    def _identity(self, value: object) -> str:
        if self._takes_identities:
            with suppress(TypeError):  # it has no hash, or no weak references
                identity = _identities.setdefault(value, uuid.uuid4().hex)
                return identity if self._tells_clients_apart else ""
        raise _Opaque
