"""The name under which a class is stored, and finding it again without importing anything."""

import sys
import types
import typing
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Any, Literal, TypeVar, Union

from typedburr.codec.forms import Data
from typedburr.errors import SerializationError
from typedburr.values.pydantic_models import generic_origin

_SPECIAL: dict[str, object] = {
    "None": type(None),
    "...": ...,
    "Any": Any,
    "Literal": Literal,
    "Union": Union,
}


def class_name(cls: type) -> str:
    if (generic := generic_origin(cls)) is not None:  # Box[int] is a class that no module need hold
        return f"{class_name(generic[0])}[{cls.__name__.partition('[')[2]}"
    return _name(cls.__module__, cls.__qualname__)


def short_name(name: str) -> str:
    """``Box`` for ``shop.models:Outer.Box[int]``."""
    return name.partition("[")[0].partition(":")[2].rpartition(".")[2]


def _name(module: str, qualified_name: str) -> str:
    return f"{'__main__' if module == '__mp_main__' else module}:{qualified_name}"  # if spawned


def findable_name(cls: type) -> str:
    """``class_name``, for a class that another process with the same imports will find."""
    name = class_name(cls)
    if _imported(name.partition("[")[0]) is not (generic_origin(cls) or [cls])[0]:
        raise SerializationError(
            f"The class {name} could not be found again by its name",
            remedy="define it at the top level of a module",
        )
    return name


def parameters_of(cls: type) -> list[Data] | None:
    """A generic model's type arguments as JSON data; an empty list if they have no names."""
    if (generic := generic_origin(cls)) is None:
        return None
    try:
        return list(map(_spelled, generic[1]))
    except LookupError:
        return []


def _spelled(argument: Any) -> Data:
    """A name, or a list of a generic's name and its arguments."""
    for name, special in _SPECIAL.items():
        if argument is special:
            return name
    if argument is None:
        return "None"
    origin, arguments = typing.get_origin(argument), typing.get_args(argument)
    if origin is Literal and all(type(each) in (str, int, bool) for each in arguments):
        return ["Literal", *arguments]
    if isinstance(argument, type) and (generic := generic_origin(argument)):
        origin, arguments = generic
    if origin is not None:
        return list(map(_spelled, [Union if origin is types.UnionType else origin, *arguments]))
    if isinstance(argument, (type, TypeVar)):
        name = _name(argument.__module__, getattr(argument, "__qualname__", argument.__name__))
        if _imported(name) is argument:
            return name
    raise LookupError


def _evaluated(spelled: Data) -> Any:
    if type(spelled) is list:
        origin, arguments = _evaluated(spelled[0]), spelled[1:]
        if issubclass(type(origin), type) and not hasattr(origin, "__class_getitem__"):
            raise LookupError  # a metaclass's __getitem__ is no parametrising
        return origin[tuple(arguments if origin is Literal else map(_evaluated, arguments))]
    if spelled in _SPECIAL:
        return _SPECIAL[spelled]
    if not isinstance(found := _imported(spelled), (type, TypeVar)):
        raise LookupError
    return found


def imported_class(name: str, parameters: list[Data] | None = None) -> type[Any] | None:
    """If its ``parameters`` cannot be found, a generic model is given without them."""
    path, is_generic, arguments = name.partition("[")
    if not isinstance(cls := _imported(path), type):
        return None
    if not is_generic:
        return cls
    variants: list[type] = type.__subclasses__(cls)
    for variant in variants:
        if class_name(variant) == name and parameters in (None, parameters_of(variant)):
            return variant
    if parameters:
        with suppress(LookupError, TypeError):
            made = _evaluated([path, *parameters])
            return made if isinstance(made, type) else cls
    # Format 1 has no parameters. A type variable, which starts with ~, does not narrow the class.
    return None if parameters is None and not arguments.startswith("~") else cls


def _imported(name: str) -> object:
    module, _, qualified_name = name.partition(":")
    found: object = sys.modules.get(module)
    for step in qualified_name.split("."):
        found = getattr(found, "__dict__", {}).get(step)  # a module's __getattr__ could import
    return found


def not_imported(name: str) -> SerializationError:
    path, is_generic, _ = name.partition("[")
    remedy = (
        "import its module before loading; if it has moved, name it in the model's annotation, "
        "or keep an alias under its old name"
    )
    if is_generic and imported_class(path):
        remedy = "spell it out, with those parameters, at the top level of a module"
    return SerializationError(
        f"{name!r} is not an enum, model, dataclass or named tuple that has been imported",
        remedy=remedy,
    )


def is_gone(name: str) -> bool:
    """For a class that was not found: whether importing its module would not help."""
    module, folders = name.partition(":")[0], None
    if module in sys.modules:
        return True
    steps = module.split(".")
    if not all(map(str.isidentifier, steps)):
        return True
    for length in range(1, len(steps) + 1):  # find_spec would import the packages on the way
        package = ".".join(steps[:length])
        if package in sys.modules:
            folders = getattr(sys.modules[package], "__path__", [])
            continue
        spec = find_spec(package) if folders is None else PathFinder.find_spec(package, folders)
        if spec is None:
            return True
        folders = spec.submodule_search_locations or []
    return False
