"""Whether values fit a model's fields as they are. None is converted to make it fit.

A model's schema describes its input. Its *shape* describes the values once they are validated:
the types and constraints, without the code that made them.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from typedburr.codec.secrets import is_secret
from typedburr.values.classes import per_class
from typedburr.values.pydantic_models import core_schema_of, declared_fields
from typedburr.values.schemas import (
    WRAPPERS,
    RecordSchema,
    Schema,
    function_of,
    is_pydantics_own,
    map_children,
    take_apart,
)

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails, SchemaValidator

_AROUND = (*WRAPPERS, "json")
_UNKNOWN = ("function-plain", "call", "url", "multi-host-url")
# Without now_op, a date that lay in the future when it was stored still fits.
_DROPPED = frozenset({"metadata", "serialization", "ref", "now_op", "validation_alias"})
_CONSTRAINTS = frozenset(
    "lt le gt ge multiple_of min_length max_length pattern max_digits decimal_places "
    "allow_inf_nan tz_constraint".split()
)
_CHANGES_OF_CASE = ("to_upper", "to_lower")


class Shape:
    """Anything fits a model that is not fully defined, or that has a schema of its own."""

    def __init__(self, model: type[Any]) -> None:
        from pydantic import PydanticUndefinedAnnotation, PydanticUserError

        self._schema = RecordSchema({})
        with suppress(PydanticUserError, PydanticUndefinedAnnotation):
            model.model_rebuild()  # an SDK leaves that until the first validation
            if (found := take_apart(core_schema_of(model))).fields.keys() == declared_fields(
                model
            ).keys():
                self._schema = found
        self.names = self._schema.fields.keys()
        fields = self.fields(with_checks=False)
        one = {
            "type": "typed-dict",
            "fields": {n: {"type": "typed-dict-field", "schema": f} for n, f in fields.items()},
            "extra_behavior": "ignore",
            "config": self._schema.config or {},
        }
        self._instances = self.validator({"type": "list", "items_schema": one}, with_checks=False)

    def fields(self, *, with_checks: bool) -> dict[str, Schema]:
        """``with_checks`` keeps the user's "after" validators, and drops constraints under them."""
        return {
            name: self._converted(
                each["schema"] if each["type"] == "default" else each, with_checks
            )
            for name, each in self._schema.fields.items()
        }

    def validator(self, schema: Any, *, with_checks: bool) -> "SchemaValidator":
        """Compiles a schema that is made of ``fields``."""
        from pydantic_core import SchemaValidator, core_schema

        definitions: list[Any] = [
            self._converted(each, with_checks) | {"ref": ref}
            for ref, each in self._schema.definitions.items()
        ]
        whole = core_schema.definitions_schema(schema, definitions)
        return SchemaValidator(whole, self._schema.config)

    def problems(self, instances: list[dict[str, Any]]) -> "list[ErrorDetails]":
        """Each one's place is an instance's index, and then a field's name."""
        try:
            self._instances.validate_python(instances, strict=True)
        except ValueError as error:
            found: list[ErrorDetails] = getattr(error, "errors")(include_url=False)  # noqa: B009
            return found
        return []

    def _converted(self, node: Schema, checks: bool, dropped: frozenset[str] = _DROPPED) -> Schema:
        kind = node["type"]
        inner = partial(self._converted, checks=checks, dropped=dropped)
        if kind in ("model", "dataclass"):  # it is checked by its own class, whatever the field's
            return {"type": "is-instance", "cls": node["cls"]}
        if kind in WRAPPERS and (made := _secret_made_by(node)):
            return {"type": "is-instance", "cls": made}
        if kind in _UNKNOWN or (kind in _AROUND and "schema" not in node):
            return {"type": "any"}
        if kind == "tagged-union":
            choices = {id(each): each for each in node["choices"].values()}
            return self._union(list(choices.values()), inner)
        if kind == "union":
            return self._union([e[0] if type(e) is tuple else e for e in node["choices"]], inner)
        if kind == "function-after":
            beneath = inner(node["schema"], dropped=dropped | _CONSTRAINTS if checks else dropped)
            if is_pydantics_own(node) and beneath["type"] == "enum":  # use_enum_values
                return {"type": "literal", "expected": [each.value for each in beneath["members"]]}
            if checks and not is_pydantics_own(node) and beneath["type"] != "is-instance":
                return {"type": kind, "function": node["function"], "schema": beneath}
        if kind in _AROUND:
            return inner(node["schema"])
        if kind == "typed-dict" and not _keeps_unknown_keys(node):  # the next write would drop them
            node = node | {"extra_behavior": "forbid"}
        if kind == "str" and self._changes_case(node):  # the pattern is for the text before that
            dropped |= {"pattern"}
        return map_children({k: v for k, v in node.items() if k not in dropped}, inner)

    def _union(self, choices: list[Schema], convert: Callable[[Schema], Schema]) -> Schema:
        """An SDK's messages are TypedDicts that differ in their role. Going by that is several
        times as fast as trying each."""
        tags = [_tags_of(self._schema.resolve(each)) for each in choices]
        converted = list(map(convert, choices))
        for name in tags[0]:
            values = [value for each in tags for value in each.get(name, [None])]
            if {*map(type, values)} == {str} and len({*values}) == len(values):
                pairs = zip(tags, converted, strict=True)
                return {
                    "type": "tagged-union",
                    "discriminator": name,
                    "choices": {tag: schema for each, schema in pairs for tag in each[name]},
                    "custom_error_type": "unknown_tag",  # pydantic's own message quotes the value
                    "custom_error_message": f"Its {name} is none of those that the type allows",
                }
        return {"type": "union", "choices": converted}

    def _changes_case(self, node: Schema) -> bool:
        config = self._schema.config or {}
        return any(node.get(name) or config.get(f"str_{name}") for name in _CHANGES_OF_CASE)


def _secret_made_by(node: Schema) -> type | None:
    """A secret's schema also takes the plain value, and calls the class or a function in it."""
    maker: object = function_of(node)
    if not isinstance(maker, type) and is_pydantics_own(node):
        module = sys.modules.get(getattr(maker, "__module__", ""))
        maker = getattr(module, getattr(maker, "__qualname__", "").partition(".")[0], None)
    return maker if isinstance(maker, type) and is_secret(maker) else None


def _tags_of(node: Schema) -> dict[str, list[Any]]:
    """The values that each required ``Literal`` key of a TypedDict may have."""
    fields = node["fields"] if node["type"] == "typed-dict" else {}
    return {
        name: field["schema"]["expected"]
        for name, field in fields.items()
        if field.get("required") and field["schema"]["type"] == "literal"
    }


def _keeps_unknown_keys(node: Schema) -> bool:
    inherited = node.get("config", {}).get("extra_fields_behavior")
    return bool((node.get("extra_behavior") or inherited) == "allow")


@per_class
def shape_of(model: type[Any]) -> Shape:
    return Shape(model)


def all_fit(model: type[Any], instances: list[dict[str, Any]]) -> bool:
    return not shape_of(model).problems(instances)


def problems_of(model: type[Any], fields: dict[str, Any]) -> dict[str, str]:
    """By field: why it does not fit. A default, a validator or ``model_construct`` may do that."""
    return {str(each["loc"][1]): each["msg"] for each in shape_of(model).problems([fields])}


def misfits_of(model: type[Any], fields: dict[str, Any]) -> set[str]:
    return set(problems_of(model, fields))
