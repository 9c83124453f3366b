"""The one adapter for pydantic's internals. It imports pydantic only once a model is in hand."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

Model = type[Any]

_set = object.__setattr__

declared_fields: Callable[[Model], Mapping[str, "FieldInfo"]] = attrgetter("__pydantic_fields__")
"""A model's fields, by name."""
declared_private: Callable[[Model], Mapping[str, Any]] = attrgetter("__private_attributes__")
"""A model's private attributes, by name."""
is_root_model: Callable[[Model], bool] = attrgetter("__pydantic_root_model__")

fields_set_of: Callable[[Any], set[str]] = attrgetter("__pydantic_fields_set__")
"""The instance's own set of the fields that were given explicitly."""
extra_of: Callable[[Any], dict[str, Any] | None] = attrgetter("__pydantic_extra__")
private_of: Callable[[Any], dict[str, Any] | None] = attrgetter("__pydantic_private__")


def is_model_type(cls: type) -> bool:
    """Whether ``cls`` is a pydantic model."""
    return hasattr(cls, "__pydantic_fields_set__")


def allows_extra(cls: type[Any]) -> bool:
    """For a model, or for a dataclass or a TypedDict that has a pydantic configuration."""
    config = cls.model_config if is_model_type(cls) else getattr(cls, "__pydantic_config__", {})
    return bool(config.get("extra") == "allow")


def checked_on_assignment(cls: type[Any]) -> set[str]:
    """The fields of a model or a dataclass that pydantic validates as they are assigned."""
    if is_model_type(cls):
        config, is_frozen = cls.model_config, cls.model_config.get("frozen")
    else:
        config, is_frozen = getattr(cls, "__pydantic_config__", {}), cls.__dataclass_params__.frozen
    if is_frozen or not config.get("validate_assignment"):
        return set()
    fields = getattr(cls, "__pydantic_fields__", {})
    return {name for name, field in fields.items() if not field.frozen}


def has_post_init(model: Model) -> bool:
    """Whether the model has a ``model_post_init``. One with private attributes always has."""
    return model.__pydantic_post_init__ is not None


def model_validator_functions(cls: type[Any]) -> list[Callable[..., Any]]:
    """The ``@model_validator`` functions of a model or a pydantic dataclass."""
    decorators = getattr(cls, "__pydantic_decorators__", None)
    return [each.func for each in decorators.model_validators.values()] if decorators else []


def core_schema_of(cls: type[Any]) -> Any:
    """The core schema of a model or a pydantic dataclass; ``None`` for any other class."""
    return vars(cls).get("__pydantic_core_schema__")


def set_serializer(model: Model, serializer: object) -> None:
    """Replace what ``model_dump`` and its kin use."""
    model.__pydantic_serializer__ = serializer


def computed_fields(model: Model) -> Iterable[str]:
    names: Iterable[str] = model.__pydantic_computed_fields__
    return names


def generic_origin(cls: type) -> tuple[Model, tuple[Any, ...]] | None:
    """``(Box, (int,))`` for the model ``Box[int]``, which is a class of its own."""
    generic = getattr(cls, "__pydantic_generic_metadata__", None)
    return (generic["origin"], generic["args"]) if generic and generic["origin"] else None


def is_lazy_type(cls: type) -> bool:
    """Whether ``cls`` is what pydantic makes of an ``Iterable[...]``: it can be read only once."""
    lazy = cls.__name__ in ("ValidatorIterator", "SerializationIterator")
    return lazy and cls.__module__.startswith("pydantic_core")


def assemble_model(
    model: Model,
    fields: dict[str, Any],
    fields_set: Iterable[str],
    private: dict[str, Any] | None,
    extra: dict[str, Any] | None = None,
) -> Any:
    """An instance of ``model`` around these very dicts. None of the model's own code runs."""
    instance = object.__new__(model)
    _set(instance, "__dict__", fields)
    _set(instance, "__pydantic_fields_set__", set(fields_set))
    # A RootModel has no slots for these two, and would keep them among its fields.
    if not instance.__pydantic_root_model__:
        _set(instance, "__pydantic_extra__", extra)
    elif private is None:
        return instance
    _set(instance, "__pydantic_private__", private)
    return instance


def assemble_models(
    model: Model,
    fields: list[dict[str, Any]],
    fields_sets: Iterable[set[str]],
    privates: Iterable[dict[str, Any] | None],
    extras: Iterable[dict[str, Any] | None],
) -> list[Any]:
    """``assemble_model`` for many at once, unless they are root models."""
    instances = list(map(object.__new__, repeat(model, len(fields))))
    for slot, values in (
        ("__dict__", fields),
        ("__pydantic_fields_set__", map(set.copy, fields_sets)),
        ("__pydantic_private__", privates),
        ("__pydantic_extra__", extras),
    ):
        deque(map(_set, instances, repeat(slot), values), maxlen=0)
    return instances


def private_defaults(model: Model, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The first values of a model's private attributes. A factory may ask for the ``fields``."""
    from pydantic_core import PydanticUndefined

    defaults: dict[str, Any] = {}
    for name, attribute in declared_private(model).items():
        if getattr(attribute, "default_factory_takes_validated_data", False):
            try:
                default = attribute.default_factory({**fields, **defaults})
            except KeyError:
                if fields.keys() >= declared_fields(model).keys():
                    raise
                continue  # it needs a field that has no value yet
        elif attribute.default_factory is not None:
            default = attribute.default_factory()
        else:
            default = attribute.get_default()
        if default is not PydanticUndefined:
            defaults[name] = default
    return defaults
