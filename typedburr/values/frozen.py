"""Containers that refuse to change, yet pass for the builtins they derive from."""

import copy
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, NoReturn

from typedburr.errors import StateMutationError

ATOMS: frozenset[type] = frozenset({str, int, float, bool, type(None), bytes, complex})

_new_list, _extend, _joined = list.__new__, list.extend, list.__add__
_new_dict, _update = dict.__new__, dict.update

_MUTATORS: dict[type, str] = {
    list: "append clear extend insert pop remove reverse sort "
    "__setitem__ __delitem__ __iadd__ __imul__",
    dict: "clear pop popitem setdefault update __setitem__ __delitem__ __ior__",
    OrderedDict: "move_to_end",
    set: "add clear discard pop remove update difference_update intersection_update "
    "symmetric_difference_update __ior__ __iand__ __isub__ __ixor__",
}


class InPlaceChange(StateMutationError):
    """Raised by a frozen value, which does not know the key that it is stored under."""

    __slots__ = ("target",)  # a slot, so that pickle leaves the state's value behind

    def __init__(self, problem: str, target: object = None) -> None:
        super().__init__(problem, remedy=spelling("key", target))
        self.target = target


def spelling(key: str, value: object) -> str:
    """How to change ``value``, which is stored under ``key``, without touching it."""
    ways = f"state.update({key}=changed_copy)"
    if isinstance(value, list):
        ways = f"state.append({key}=item), state.extend({key}=items) or {ways}"
    return (
        f"return {ways}; copy.deepcopy(value) makes a copy to edit. In the model style, list "
        "the field in writes. A client or other live object belongs in .bind() or inputs"
    )


def refuse(target: object, *_args: object, **_kwargs: object) -> NoReturn:
    kind = (target.model if type(target) is FrozenFields else ordinary_type(target)).__name__
    raise InPlaceChange(f"A {kind} in a State cannot be changed in place", target)


class StandIn:
    """One of our subclasses of a container. Whatever is made from it is of the ordinary type."""

    __slots__ = ()
    ordinary: ClassVar[type[Any]]

    def __init_subclass__(cls) -> None:
        """Keep a user's own class from hearing of this subclass."""

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        # Libraries rebuild a container with type(value)(items).
        return cls.ordinary(*args, **kwargs)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        from typedburr.values.copying import shallow_copy

        return copy.copy, (shallow_copy(self),)

    def __repr__(self) -> str:
        return repr(copy.copy(self))


class Frozen(StandIn):
    """A container that cannot change, and holds only values that cannot."""

    __slots__ = ()
    storable: ClassVar[bool] = True
    """False for one that is part of something else, and is copied on its way into a State."""

    def __init_subclass__(cls) -> None:
        for name in _mutators(cls):
            if name not in vars(cls):
                setattr(cls, name, refuse)


def _mutators(cls: type) -> list[str]:
    names = [names for base, names in _MUTATORS.items() if issubclass(cls, base)]
    return " ".join(["__init__", *names]).split()


class FrozenList(Frozen, list[Any]):
    __slots__ = ()
    ordinary = list


class FrozenDict(Frozen, dict[Any, Any]):
    __slots__ = ()
    ordinary = dict


class FrozenSet(Frozen, set[Any]):
    __slots__ = ()
    ordinary = set


class FrozenFields(Frozen, dict[str, Any]):
    """The ``__dict__`` of a frozen pydantic model, or its private attributes."""

    __slots__ = ("model",)
    ordinary = dict
    storable = False
    model: type[Any]

    def __setitem__(self, name: str, value: object) -> None:
        from typedburr.values.copying import same

        model = self.model
        if name not in model.__pydantic_fields__ and name not in model.__private_attributes__:
            dict.__setitem__(self, name, value)  # a cached_property keeps its result here
        # pydantic reruns a model's validators when it is nested in another, and many assign.
        elif name not in self or not same(self[name], value):
            refuse(self)


class DraftFields(dict[str, Any]):
    """The same for an editable copy of a frozen model."""

    __slots__ = ()

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return dict, (self.copy(),)


def ordinary_type(value: object) -> type:
    """The type that ``value`` has for its user."""
    return value.ordinary if isinstance(value, StandIn) else value.__class__


def frozen_list(items: list[Any], more: list[Any] | None = None) -> FrozenList:
    """A frozen list of items that are frozen already."""
    frozen = _new_list(FrozenList)
    # To extend by an exact list, and only once, is much the faster.
    _extend(frozen, items if type(items) is list and not more else _joined(items, more or []))
    return frozen


def frozen_dict(entries: dict[Any, Any]) -> FrozenDict:
    """A frozen dict of values that are frozen already."""
    frozen = _new_dict(FrozenDict)
    _update(frozen, entries)
    return frozen


@cache
def frozen_subclass(ordinary: type, base: type) -> type[Any]:
    """The frozen twin of ``ordinary``, which is or derives from the built-in ``base``."""
    members: dict[str, object] = {"ordinary": ordinary, "__slots__": ()}
    members.update(__setattr__=refuse, __delattr__=refuse)
    if issubclass(ordinary, defaultdict):
        members["__missing__"] = _default_without_storing
    bases = [Frozen, ordinary]
    if ordinary is not base:  # what the subclass's own methods reach by super()
        refusals = {"__slots__": (), **dict.fromkeys(_mutators(base), refuse)}
        bases.append(type("Backstop", (base,), refusals))
    make: Callable[..., type[Any]] = type(ordinary)
    return make(ordinary.__name__, tuple(bases), members)


def _default_without_storing(mapping: defaultdict[Any, Any], key: object) -> object:
    from typedburr.values.copying import freeze

    if mapping.default_factory is None:
        raise KeyError(key)
    return freeze(mapping.default_factory())
