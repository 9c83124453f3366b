"""Containers that refuse to change, yet pass for the builtins they derive from."""

from typing import Any, ClassVar

from typedburr.values.attributes import is_cache
from typedburr.values.comparing import same
from typedburr.values.kinds import StandIn, kind_of
from typedburr.values.refusals import refusal, refusing
from typedburr.values.yaml_support import dump_as_ordinary

_new_list, _extend, _joined = list.__new__, list.extend, list.__add__
_new_dict, _update = dict.__new__, dict.update

dump_as_ordinary(StandIn)


class Frozen(StandIn):
    """A container that cannot change, and holds only values that cannot."""

    __slots__ = ()
    storable: ClassVar[bool] = True
    """False for one that is part of something else, and is copied on its way into a State."""

    def __init_subclass__(cls) -> None:
        for name in mutators(cls.ordinary):
            if name not in vars(cls):
                setattr(cls, name, refusing(name))


def mutators(cls: type) -> list[str]:
    """The built-in methods that change an instance of ``cls`` in place."""
    kind = kind_of(cls)
    names = ["__init__", *kind.mutators.split()] if kind else []
    return [name for name in names if hasattr(cls, name)]


class FrozenList(Frozen, list[Any]):
    __slots__ = ("measure", "seal")
    ordinary = list
    measure: int
    """Set by ``measures`` when it is first asked for, as on the other frozen containers."""
    seal: list[Any]
    """The items again, to find out and undo what a C function such as ``heappush`` has done."""


class FrozenDict(Frozen, dict[Any, Any]):
    __slots__ = ("fingerprint", "measure")
    ordinary = dict
    measure: int
    fingerprint: list[str]
    """Set when it is first given to a child that is stored."""


class FrozenSet(Frozen, set[Any]):
    __slots__ = ("measure",)
    ordinary = set
    measure: int


class FrozenFields(Frozen, dict[str, Any]):
    """The ``__dict__`` of a frozen model or dataclass, or a model's private attributes."""

    __slots__ = ("fingerprint", "measure", "owner")
    ordinary = dict
    storable = False
    measure: int
    fingerprint: list[str]
    owner: type[Any]
    """The class of the instance."""

    def __setitem__(self, name: str, value: object) -> None:
        if is_cache(self.owner, name):
            dict.__setitem__(self, name, value)
        # pydantic reruns a model's validators when it is nested in another, and many assign.
        elif name not in self or not same(self[name], value):
            raise refusal(self, self.owner)


class DraftFields(StandIn, dict[str, Any]):
    """The ``__dict__`` of an editable copy of a frozen model."""

    __slots__ = ()
    ordinary = dict


def frozen_list(items: list[Any], more: list[Any] | None = None) -> FrozenList:
    """A frozen list of items that are frozen already. A plain ``items`` is kept, not copied."""
    frozen = _new_list(FrozenList)
    # To extend by an exact list, and only once, is much the faster.
    frozen.seal = seal = items if type(items) is list and not more else _joined(items, more or [])
    _extend(frozen, seal)
    return frozen


def frozen_dict(entries: dict[Any, Any]) -> FrozenDict:
    """A frozen dict of values that are frozen already."""
    frozen = _new_dict(FrozenDict)
    _update(frozen, entries)
    return frozen
