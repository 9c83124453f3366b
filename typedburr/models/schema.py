"""A record's core schema, adapted so that one field, or a part of one, can be validated alone."""

from collections.abc import Callable
from contextlib import suppress
from enum import Flag, auto
from typing import Any

from pydantic import BaseModel
from pydantic_core import SchemaSerializer, SchemaValidator, core_schema

from typedburr.values.frozen import DraftFields, frozen_dict
from typedburr.values.measures import is_frozen
from typedburr.values.pydantic_models import (
    core_schema_of,
    declared_fields,
    model_validator_functions,
    set_serializer,
)
from typedburr.values.schemas import (
    WRAPPERS,
    Schema,
    function_of,
    map_children,
    named_fields,
    take_apart,
)

EXTRAS = "model_extra"
"""The name under which a model's typed extra values are validated, together."""
_ALTERING = frozenset("to_lower to_upper str_to_lower str_to_upper validation_alias".split())


class Traits(Flag):
    """What validating a field may involve, at any depth."""

    NONE = 0
    CALLS = auto()
    """Python code, which may edit its argument."""
    ALTERS = auto()
    """A result that would not pass again, or not as it is."""
    REFERS = auto()
    """The schema's definitions."""
    ITERABLES = auto()
    """An ``Iterable[...]``, which pydantic would validate only as it is read."""


class FieldSchemas:
    """The schema of each field of a model or a dataclass."""

    def __init__(self, root: Schema) -> None:
        self.parts = parts = take_apart(root)
        self.config = parts.config
        self.names = set(parts.fields)
        """The names of fields at any depth: the strings in an error's path that are not data."""
        self.informed = False
        """Whether some validator asks for ``info``, and so may look at the other fields."""
        self._dataclasses: dict[type, list[Schema]] = {}
        self._seen = self._of_definitions = Traits.NONE
        self._definitions = {ref: self._adapt(each) for ref, each in parts.definitions.items()}
        self._of_definitions = self._seen
        given = dict(parts.fields)
        if parts.extras is not None:
            given[EXTRAS] = {"type": "dict", "values_schema": parts.extras}
        self.fields: dict[str, Schema] = {}
        self.traits: dict[str, Traits] = {}
        for name, node in given.items():
            self._seen = _own_traits({"type": "any", "config": self.config})
            self.fields[name], self.traits[name] = self._adapt(node), self._seen

    def resolve(self, node: Schema) -> Schema:
        while node["type"] == "definition-ref":
            node = self._definitions[node["schema_ref"]]
        return node

    def known_dataclass(self, cls: type) -> type | None:
        """``cls`` or its base, if the fields give it as a type, and not with several parameters."""
        known = next((base for base in cls.__mro__ if base in self._dataclasses), None)
        alike = known and len({node.get("ref") for node in self._dataclasses[known]}) == 1
        return known if alike else None

    def dataclass_schema(self, known: type) -> Schema:
        node, definitions = self._dataclasses[known][0], list(self.parts.definitions.values())
        return {"type": "definitions", "schema": node, "definitions": definitions}

    def assigner(self, field: str, node: Schema, config: Any) -> SchemaValidator:
        """A validator whose ``validate_assignment`` checks ``node`` as if it were ``field``."""
        fields = {field: core_schema.model_field(node)}
        schema = core_schema.model_fields_schema(fields, extra_behavior="ignore")
        return self.validator(field, schema, config)

    def validator(self, field: str, schema: Any, config: Any) -> SchemaValidator:
        """A validator for ``schema``, which is that of ``field`` or a part of it."""
        if Traits.REFERS in self.traits[field]:
            schema = core_schema.definitions_schema(schema, list(self._definitions.values()))
        validator: SchemaValidator = _from_scratch(SchemaValidator, schema, config)
        return validator

    def _adapt(self, node: Schema) -> Schema:
        """A copy that makes lists of iterables, and takes instances of records as valid."""
        copy, kind = map_children(node, self._adapt), node["type"]
        self.names.update(named_fields(node))
        self._seen |= _own_traits(node)
        self.informed |= "function" in node and _takes_info(node)
        if kind == "definition-ref":
            self._seen |= self._of_definitions
        elif kind == "dataclass":
            self._dataclasses.setdefault(node["cls"], []).append(node)
        elif kind == "generator":
            return copy | {"type": "list", "strict": False}
        elif kind in WRAPPERS and (cls := _class_validated_by(node)):
            return _calling(copy, _skipping_instances(node, cls))
        return copy

    def around(self, validators: list[Schema], build: Callable[[Any], Any]) -> SchemaValidator:
        """Model ``validators``, around ``build`` in the place of the making of the instance."""
        schema: Any = core_schema.no_info_plain_validator_function(build)
        for node in reversed(validators):
            schema = {"type": node["type"], "function": node["function"], "schema": schema}
        return SchemaValidator(schema, self.config)


class ModelSchema(FieldSchemas):
    def __init__(self, model: type[BaseModel]) -> None:
        super().__init__(core_schema_of(model))
        declared, parts = declared_fields(model), self.parts
        self.made_of_fields = parts.fields.keys() == declared.keys()
        """False for a model that has replaced its schema with one of its own."""
        inner = [
            _calling(node, _on_fields(node)) if node["type"] == "function-after" else node
            for node in parts.inner_validators
        ]
        self.model_validators = parts.outer_validators + inner
        self.sees_input = any(each["type"] != "function-after" for each in self.model_validators)
        """Whether a model validator is given the values before the model is made."""
        self._aliases = {
            name: field.validation_alias
            for name, field in declared.items()
            if isinstance(field.validation_alias, str) and field.validation_alias not in declared
        }
        if any(Traits.ITERABLES in traits for traits in self.traits.values()):
            _let_lists_be_dumped(model, self.config)

    def as_input(self, values: dict[str, Any]) -> dict[str, Any]:
        """What "before" validators get. They may have been written for names or for aliases."""
        aliased = {alias: values[name] for name, alias in self._aliases.items() if name in values}
        return frozen_dict(aliased | values)

    def by_name(self, output: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
        """What they made of ``as_input(values)``, with each alias's change moved to its field."""
        named = dict(dict.items(output))
        for name, alias in self._aliases.items():
            if alias in named and (name not in named or named[name] is values.get(name)):
                named[name] = named[alias]
        return named


def _own_traits(node: Schema) -> Traits:
    kind, traits = node["type"], Traits.NONE
    if "function" in node or node.get("post_init") or node.get("custom_init"):
        traits |= Traits.CALLS | Traits.ALTERS
    settings = node | (node.get("config") or {})
    if kind == "json" or any(settings.get(name) for name in _ALTERING):
        traits |= Traits.ALTERS
    if node.get("revalidate_instances", "never") != "never":
        traits |= Traits.ALTERS
    if kind == "definition-ref":
        traits |= Traits.REFERS
    return traits | Traits.ITERABLES if kind == "generator" else traits


def _takes_info(node: Schema) -> bool:
    return isinstance(node["function"], dict) and node["function"]["type"] == "with-info"


def _from_scratch(make: Callable[..., Any], schema: Schema, config: Any) -> Any:
    """By default a nested model's own validator or serializer is used, not our copy's."""
    with suppress(TypeError):  # older versions of pydantic have no such switch
        return make(schema, config, _use_prebuilt=False)
    return make(schema, config)


def _let_lists_be_dumped(model: type[BaseModel], config: Any) -> None:
    """``model_dump`` would warn of each list that a State holds in the place of an iterator."""

    def or_list(node: Schema) -> Schema:
        copy = map_children(node, or_list)
        if node["type"] != "generator" or "ref" in node:
            return copy
        return {"type": "union", "choices": [copy | {"type": "list"}, copy]}

    set_serializer(model, _from_scratch(SchemaSerializer, or_list(core_schema_of(model)), config))


def _calling(node: Schema, function: Callable[..., Any]) -> Schema:
    return {**node, "function": {**node["function"], "function": function}}


def _class_validated_by(node: Schema) -> type | None:
    """The model or dataclass, if ``node`` is one of its own validators rather than a field's."""
    inner = node
    while inner["type"] in WRAPPERS:
        inner = inner["schema"]
    if inner["type"] not in ("model", "dataclass"):
        return None
    return inner["cls"] if function_of(node) in model_validator_functions(inner["cls"]) else None


def _skipping_instances(node: Schema, cls: type) -> Callable[..., Any]:
    validator = function_of(node)

    def validate(value: Any, *rest: Any) -> Any:
        if isinstance(value, cls) and _was_handed_in(value):
            return rest[0](value) if node["type"] == "function-wrap" else value
        return validator(value, *rest)

    return validate


def _was_handed_in(instance: object) -> bool:
    """Whether an instance is a State's or a draft of that, and not one that pydantic just made."""
    return is_frozen(instance) or type(getattr(instance, "__dict__", None)) is DraftFields


def _on_fields(node: Schema) -> Callable[..., Any]:
    """A ``root_validator`` of pydantic 1 takes the fields, where the others take the model."""
    validator = function_of(node)

    def validate(instance: Any, *rest: Any) -> Any:
        fields = {name: getattr(instance, name) for name in list(instance.__dict__)}
        instance.__dict__.update(validator((fields, None, set()), *rest)[0])
        return instance

    return validate
