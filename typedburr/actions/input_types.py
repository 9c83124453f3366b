"""What one annotated parameter accepts. pydantic is imported only when a value needs it."""

import inspect
from collections import OrderedDict, abc, defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from functools import cached_property
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    NewType,
    Union,
    get_args,
    get_origin,
)

from typedburr.errors import InputError
from typedburr.values.pydantic_models import is_model_type
from typedburr.wording import quoted

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_SCALARS = frozenset({bool, int, float, complex, str, NoneType})
_CONTAINERS = frozenset(
    {list, tuple, set, frozenset, dict, deque, defaultdict, OrderedDict}
    | {abc.Sequence, abc.MutableSequence, abc.Set, abc.MutableSet, abc.Mapping, abc.MutableMapping}
)
_UNIONS = Union, UnionType
_DEEPEST = 4
"""How many type aliases deep to look, as one may refer to itself."""


class InputType:
    def __init__(self, annotation: Any, default: object) -> None:
        self.annotation = annotation
        self.default = default
        options = get_args(annotation) if get_origin(annotation) in _UNIONS else (annotation,)
        self._exact = [each for each in options if isinstance(each, type) and each in _SCALARS]
        self._takes_any_mapping = any(get_origin(each) is abc.Mapping for each in options)
        self.is_plain = _is_plain(annotation, _DEEPEST)
        """Whether it is made of numbers, strings, literals, enums, models and containers."""

    def validated(self, value: Any, name: str, action: str) -> Any:
        """``value`` itself if it fits already, and otherwise what pydantic makes of it."""
        if type(value) in self._exact or value is self.default or self.adapter is None:
            return value
        from pydantic import ValidationError

        try:
            converted = self.adapter.validate_python(value)
        except ValidationError as refusal:
            first = refusal.errors(include_input=False)[0]["msg"]
        else:
            is_other_mapping = self._takes_any_mapping and isinstance(value, Mapping)
            comparable = dict(value) if is_other_mapping else value  # pydantic makes a dict of it
            return value if _is_unconverted(comparable, converted) else converted
        # Outside the handler, since pydantic's own error quotes the value.
        raise InputError(
            f"The input {quoted(name)} of action {quoted(action)} does not fit: {first}",
            action=action,
            key=name,
            remedy=f"pass {inspect.formatannotation(self.annotation)}, not {type(value).__name__}",
        )

    @cached_property
    def adapter(self) -> "TypeAdapter[Any] | None":
        """``None`` for a type that pydantic does not know."""
        if self.annotation is Any:
            return None
        from pydantic import PydanticUserError, TypeAdapter

        with suppress(PydanticUserError, NameError):
            adapter: TypeAdapter[Any] = TypeAdapter(self.annotation)
            adapter.rebuild()  # raises if a name in the type is not defined
            return adapter
        return None


def object_schema(types: Mapping[str, InputType]) -> dict[str, Any]:
    """The JSON Schema of an object with these properties. One that JSON cannot say is left open."""
    from pydantic import TypeAdapter
    from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

    class Lenient(GenerateJsonSchema):
        def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
            return {}

    mode: JsonSchemaMode = "validation"
    known = [(name, mode, kind.adapter) for name, kind in types.items() if kind.adapter]
    found, definitions = TypeAdapter.json_schemas(known, schema_generator=Lenient)
    properties = {name: dict(found.get((name, mode), {})) for name in types}
    for name, kind in types.items():
        if type(kind.default) in (bool, int, float, str, NoneType):
            properties[name]["default"] = kind.default
    return {"type": "object", "properties": properties, **definitions}


def _is_plain(annotation: Any, depth: int) -> bool:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if depth == 0 or origin is Literal or annotation is None:
        return True
    if origin is Annotated:
        return _is_plain(arguments[0], depth)
    if origin in _UNIONS or origin in _CONTAINERS:
        parts = [each for each in arguments if each is not ...]
        return bool(parts) and all(_is_plain(each, depth) for each in parts)
    if isinstance(annotation, NewType):
        return _is_plain(annotation.__supertype__, depth)
    if type(annotation).__name__ == "TypeAliasType":  # of typing, or of typing_extensions
        with suppress(NameError):
            return _is_plain(annotation.__value__, depth - 1)
    if not isinstance(annotation, type):
        return False
    is_number = annotation in _SCALARS or annotation is Decimal
    return is_number or issubclass(annotation, Enum) or is_model_type(annotation)


def _is_unconverted(value: Any, converted: Any) -> bool:
    """Whether validation has only copied ``value``. An ``int`` fits a ``float`` as it is."""
    if value is converted:
        return True
    if isinstance(converted, Mapping):
        is_alike = isinstance(value, type(converted)) and len(value) == len(converted)
        return is_alike and all(map(_is_unconverted, value.items(), converted.items()))
    if isinstance(converted, (list, tuple, deque)):
        is_alike = isinstance(value, type(converted)) and len(value) == len(converted)
        return is_alike and all(map(_is_unconverted, value, converted))
    kinds = (int, float) if type(converted) is float else type(converted)
    return isinstance(value, kinds) and bool(value == converted)
