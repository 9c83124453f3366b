"""Closes the ways in which pydantic changes an instance without going through its ``__dict__``.

The guards go on the user's class itself, so that frozen instances keep their exact type.
Instances that did not come from a State behave as before.
"""

from functools import cached_property
from typing import Any

from typedburr.values.frozen import DraftFields, FrozenFields, refuse

_guarded: set[type] = set()


def guard_model(model: type[Any]) -> None:
    if model in _guarded:
        return
    config, fields = model.model_config, model.__pydantic_fields__
    fixed = {name for name, field in fields.items() if field.frozen or config.get("frozen")}
    checked = fields.keys() - fixed if config.get("validate_assignment") else set()
    _guard(model, "__delattr__", set())
    if fixed or checked or config.get("extra") == "allow":
        _guard(model, "__setattr__", checked)
    _guarded.add(model)


def _guard(model: type[Any], method: str, deferred: set[str]) -> None:
    """In a draft, the ``deferred`` fields are validated when the step commits, and only then."""
    original = vars(model).get(method)

    def guarded(self: Any, name: str, *value: object) -> None:
        fields = self.__dict__
        if type(fields) is FrozenFields and not _is_cache(type(self), name):
            if not value or name not in type(self).__pydantic_fields__:
                refuse(fields)
            fields[name] = value[0]
        elif type(fields) is DraftFields and name in deferred:
            fields[name] = value[0]
            self.__pydantic_fields_set__.add(name)
        elif original is None:
            getattr(super(model, self), method)(name, *value)
        else:
            original(self, name, *value)

    setattr(model, method, guarded)


def _is_cache(model: type[Any], name: str) -> bool:
    """Declared private attributes pass here too: the dict that holds them is frozen itself."""
    return name.startswith("_") or isinstance(getattr(model, name, None), cached_property)
