"""A model's schema describes its input. A shape describes its values once they are validated."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import PydanticUndefinedAnnotation, PydanticUserError
from pydantic_core import ErrorDetails, SchemaValidator, ValidationError, core_schema

from typedburr.models.schema import ModelSchema, Schema
from typedburr.models.scoped import default_values
from typedburr.state.deltas import Values
from typedburr.values.copying import same, thaw

_WRAPPERS = ("function-before", "function-after", "function-wrap", "json")
_CLASSES = ("model", "dataclass")
_UNKNOWN = ("function-plain", "call", "url", "multi-host-url")
_NOT_SCHEMAS = frozenset({"cls", "config", "default", "expected", "members"})
# Without now_op, a date that lay in the future when it was stored still fits.
_DROPPED = frozenset({"metadata", "serialization", "ref", "now_op"})
_CONSTRAINTS = frozenset(
    "lt le gt ge multiple_of min_length max_length pattern max_digits decimal_places "
    "allow_inf_nan tz_constraint".split()
)


class Shape:
    """The types and constraints of a model's fields, without the code that made their values.

    Anything fits a model that is not fully defined, or that has a schema of its own.
    """

    def __init__(self, model: type[Any]) -> None:
        self._model = model
        self._fields: dict[str, Schema] = {}
        self._definitions: list[Schema] = []
        self._config: Any = None
        with suppress(PydanticUserError, PydanticUndefinedAnnotation):
            if (schema := ModelSchema(model)).made_of_fields:
                self._config = schema.config
                self._definitions = model.__pydantic_core_schema__.get("definitions", [])
                for name, field in schema.fields.items():
                    self._fields[name] = field["schema"] if field["type"] == "default" else field
        types = {n: core_schema.typed_dict_field(_types_only(f)) for n, f in self._fields.items()}
        one = core_schema.typed_dict_schema(types, extra_behavior="ignore", config=self._config)
        self._instances = self._validator(core_schema.list_schema(one), _types_only)
        self.excused: set[str] = set()
        """The fields that have been stored with a value that did not fit even then."""

    def problems(self, instances: list[Values]) -> list[ErrorDetails]:
        """Each one's place is an instance's index, and then a field's name."""
        try:
            self._instances.validate_python(instances, strict=True)
        except ValidationError as error:
            return error.errors(include_url=False)
        return []

    def misfits(self, fields: Values) -> set[str]:
        """The fields that do not fit. A default, a validator or ``model_construct`` may do that."""
        return {str(problem["loc"][1]) for problem in self.problems([fields])}

    def standing(self, values: Values) -> Iterator[str]:
        """The keys of a stored state whose values the model could have made as they are."""
        misfits = self.misfits(values)
        for key in values.keys() & self._fields.keys():
            fits = key not in misfits
            if key in self._checked:
                fits = self._passes_again(key, values, fits=fits)
            if not fits:
                default = default_values(self._model, [key], values)
                fits = key in default and same(default[key], values[key])
            if fits:
                yield key

    @cached_property
    def _checked(self) -> set[str]:
        """The fields that have an "after" validator of the user's."""
        return {name for name, f in self._fields.items() if _with_checks(f) != _types_only(f)}

    @cached_property
    def _checks(self) -> SchemaValidator:
        fields = {n: core_schema.model_field(_with_checks(f)) for n, f in self._fields.items()}
        schema = core_schema.model_fields_schema(fields, extra_behavior="ignore")
        return self._validator(schema, _with_checks)

    def _passes_again(self, key: str, values: Values, *, fits: bool) -> bool:
        """Constraints are on what a validator is given, so they bind only if it keeps that."""
        value = values[key]
        try:
            again: Any = self._checks.validate_assignment({**values}, key, thaw(value), strict=True)
        except ValidationError:
            return False
        except Exception:  # it was not written to be given its own result
            return True
        return fits or not same(value, again[0][key])

    def _validator(self, schema: Any, convert: Callable[[Any], Any]) -> SchemaValidator:
        definitions = [convert(each) | {"ref": each["ref"]} for each in self._definitions]
        return SchemaValidator(core_schema.definitions_schema(schema, definitions), self._config)


def _types_only(node: Any) -> Any:
    return _converted(node, _DROPPED, checks=False)


def _with_checks(node: Any) -> Any:
    return _converted(node, _DROPPED, checks=True)


def _converted(node: Any, dropped: frozenset[str], *, checks: bool) -> Any:
    def inner(child: Any, dropped: frozenset[str] = dropped) -> Any:
        return _converted(child, dropped, checks=checks)

    if isinstance(node, (list, tuple)):
        return type(node)(map(inner, node))
    if not isinstance(node, dict):
        return node
    kind = node.get("type")
    if not isinstance(kind, str):
        return {name: inner(child) for name, child in node.items()}
    if kind in _CLASSES:  # a model is checked by its own class, whatever the field's
        return core_schema.is_instance_schema(node["cls"])
    if kind in _UNKNOWN or (kind in _WRAPPERS and "schema" not in node):
        return core_schema.any_schema()
    if kind == "tagged-union":
        return core_schema.union_schema(inner(list(node["choices"].values())))
    if kind == "function-after":
        beneath = inner(node["schema"], dropped | _CONSTRAINTS if checks else dropped)
        if not _calls_user_code(node) and beneath["type"] == "enum":  # use_enum_values
            return core_schema.literal_schema([member.value for member in beneath["members"]])
        if checks and _calls_user_code(node) and beneath["type"] != "is-instance":
            return {"type": kind, "function": node["function"], "schema": beneath}
    if kind in _WRAPPERS:
        return inner(node["schema"])
    return {k: v if k in _NOT_SCHEMAS else inner(v) for k, v in node.items() if k not in dropped}


def _calls_user_code(node: Schema) -> bool:
    function = node["function"]["function"]
    module = getattr(getattr(function, "func", function), "__module__", None) or ""
    return module.partition(".")[0] not in ("pydantic", "operator")
