"""Frozen models and dataclasses, which keep their exact class.

Such an instance has ``FrozenFields`` for its ``__dict__``. A guard on the class itself closes the
ways of changing it that go past that. Instances that did not come from a State behave as before.
"""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from itertools import repeat
from typing import Any

from typedburr.values.attributes import is_cache
from typedburr.values.classes import per_class
from typedburr.values.comparing import same
from typedburr.values.frozen import DraftFields, FrozenFields
from typedburr.values.pydantic_models import (
    allows_extra,
    checked_on_assignment,
    declared_fields,
    extra_of,
    fields_set_of,
    is_model_type,
    private_of,
)
from typedburr.values.refusals import refusal

_ABSENT = object()

_frozen_without_dict: set[int] = set()
"""The ids of the frozen dataclasses that have only slots, and so no room for a mark."""


def frozen_fields(cls: type[Any], entries: dict[str, Any]) -> FrozenFields:
    """The ``__dict__`` for a frozen instance of ``cls``, of values that are frozen already."""
    _guard(cls)
    fields = dict.__new__(FrozenFields)
    fields.owner = cls
    dict.update(fields, entries)
    return fields


def many_frozen_fields(cls: type[Any], entries: Sequence[dict[str, Any]]) -> list[Any]:
    """``frozen_fields`` for each of ``entries``, with no Python code run for a single one."""
    _guard(cls)
    fields = list(map(dict.__new__, repeat(FrozenFields, len(entries))))
    deque(map(setattr, fields, repeat("owner"), repeat(cls)), maxlen=0)
    deque(map(dict.update, fields, entries), maxlen=0)
    return fields


def freeze_dataclass(instance: Any) -> Any:
    """Freeze a new instance in place. Its fields are frozen already."""
    cls = type(instance)
    if cls.__dictoffset__:
        object.__setattr__(instance, "__dict__", frozen_fields(cls, instance.__dict__))
    else:
        _guard(cls)
        _frozen_without_dict.add(id(instance))
    return instance


def is_frozen_record(instance: object) -> bool:
    if type(instance).__dictoffset__:
        return type(instance.__dict__) is FrozenFields
    return id(instance) in _frozen_without_dict


def _forget(
    instance: object, discard: Callable[[int], None] = _frozen_without_dict.discard
) -> None:
    discard(id(instance))  # bound above, as the module may be gone when Python exits


@per_class
def _guard(cls: type[Any]) -> None:
    _wrap(cls, "__delattr__")
    if not is_model_type(cls):
        _wrap(cls, "__setattr__", checked_on_assignment(cls) if cls.__dictoffset__ else ())
        if not cls.__dictoffset__:
            cls.__del__ = _forget
        return
    config, fields = cls.model_config, declared_fields(cls)
    fixed = config.get("frozen") or any(field.frozen for field in fields.values())
    checked = checked_on_assignment(cls)
    if fixed or checked or allows_extra(cls):  # else pydantic assigns through the __dict__
        _wrap(cls, "__setattr__", checked)


def _wrap(cls: type[Any], method: str, deferred: Collection[str] = ()) -> None:
    """In a draft, the ``deferred`` fields are validated when the step commits, and only then."""
    original = vars(cls).get(method)
    if getattr(original, "__module__", None) == __name__:  # it came from another process
        return

    def guarded(self: Any, name: str, *value: object) -> None:
        if is_frozen_record(self) and not _passes_frozen(self, name):
            _refuse_change(self, name, *value)
        elif name in deferred and type(self.__dict__) is DraftFields:
            self.__dict__[name] = value[0]
            if is_model_type(cls):
                fields_set_of(self).add(name)
        elif original is None:
            getattr(super(cls, self), method)(name, *value)
        else:
            original(self, name, *value)

    setattr(cls, method, guarded)


def _passes_frozen(instance: Any, name: str) -> bool:
    """A cache is no part of the value, and a property's setter meets the guard in its turn."""
    cls = type(instance)
    return is_cache(cls, name) or isinstance(getattr(cls, name, None), property)


def _refuse_change(instance: Any, name: str, value: object = _ABSENT) -> None:
    """Without a ``value``, the attribute is being deleted."""
    if is_model_type(type(instance)):
        held = {**instance.__dict__, **(extra_of(instance) or {}), **(private_of(instance) or {})}
        current = held.get(name, _ABSENT)
    else:
        current = getattr(instance, name, _ABSENT)
    if value is _ABSENT or not same(current, value):
        raise refusal(instance)
