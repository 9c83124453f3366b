"""A model's core schema, taken apart so that one field can be validated at a time."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import BaseModel
from pydantic_core import SchemaValidator, core_schema

from typedburr.values.frozen import ATOMS, DraftFields, FrozenFields, frozen_dict

Schema = dict[str, Any]

EXTRAS = "model_extra"
_WRAPPERS = ("function-before", "function-after", "function-wrap")
_NOT_SCHEMAS = frozenset(
    {"cls", "config", "default", "expected", "members", "metadata", "serialization"}
)


class ModelSchema:
    """The parts of one model's schema. A RootModel has one field, ``root``."""

    def __init__(self, model: type[BaseModel]) -> None:
        self.names: set[str] = set()
        """The names of fields at any depth: the strings in an error's path that are not data."""
        self.calling: set[str] = set()
        """The fields whose validation calls Python code, which may edit its argument."""
        self.informed = False
        """Whether some validator asks for ``info``, and so may look at the other fields."""
        declared = model.__pydantic_fields__
        self._aliases = {
            name: field.validation_alias
            for name, field in declared.items()
            if isinstance(field.validation_alias, str) and field.validation_alias not in declared
        }
        self.config: Any = None
        self._model_validators: list[Schema] = []

        root: Any = model.__pydantic_core_schema__
        self._by_ref = {each["ref"]: each for each in root.get("definitions", ())}
        node = self._resolve(root["schema"] if root["type"] == "definitions" else root)
        node = self._unwrap(node)
        fields: dict[str, Schema] = {}
        if node["type"] == "model":
            self.config = node.get("config")
            if node.get("root_model"):
                fields = {"root": node}
            else:
                node = self._unwrap(node["schema"], inside=True)
                fields = node.get("fields", {})
        self.made_of_fields = fields.keys() == model.__pydantic_fields__.keys()
        """False for a model that has replaced its schema with one of its own."""
        self.sees_input = any(each["type"] != "function-after" for each in self._model_validators)
        """Whether a model validator is given the values before the model is made."""
        self.names.update(fields)
        self._calls = self._definitions_call = self._refers = False
        self._referring: set[str] = set()
        self._by_ref = {ref: self._adapt(each) for ref, each in self._by_ref.items()}
        self._definitions_call = self._calls
        self.fields = {name: self._field(name, field["schema"]) for name, field in fields.items()}
        self.extras: Schema | None = None
        """The schema of the extra values together, if the model gives them a type."""
        if "extras_schema" in node:
            self.extras = self._field(
                EXTRAS, {"type": "dict", "values_schema": node["extras_schema"]}
            )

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

    def validator(self, fields: dict[str, Any]) -> SchemaValidator:
        """A validator whose ``validate_assignment`` checks one of ``fields``."""
        schema: Any = core_schema.model_fields_schema(
            {name: core_schema.model_field(field) for name, field in fields.items()},
            extra_behavior="ignore",
        )
        return self._compiled(schema, with_definitions=True)

    def field_validator(self, name: str) -> SchemaValidator:
        """A validator of one field's value. It is quicker, but knows nothing of the model."""
        return self._compiled(self.fields[name], with_definitions=name in self._referring)

    def _compiled(self, schema: Any, *, with_definitions: bool) -> SchemaValidator:
        if with_definitions and self._by_ref:
            schema = core_schema.definitions_schema(schema, list(self._by_ref.values()))
        # By default a nested model's own validator is used, and not our copy of its schema.
        with suppress(TypeError):  # older versions of pydantic have no such switch
            return SchemaValidator(schema, self.config, _use_prebuilt=False)
        return SchemaValidator(schema, self.config)

    def model_validators(self, build: Callable[[Any], Any]) -> SchemaValidator | None:
        """The model's own validators, around ``build`` in the place of its construction."""
        schema: Any = core_schema.no_info_plain_validator_function(build)
        for node in reversed(self._model_validators):
            schema = {"type": node["type"], "function": node["function"], "schema": schema}
        return SchemaValidator(schema, self.config) if self._model_validators else None

    def list_schema(self, field: Schema) -> Schema | None:
        """The list that a field is, unless a validator of its own stands in between."""
        field = self._resolve(field)
        while field["type"] in ("default", "nullable", "json-or-python"):
            # A Sequence is a json-or-python schema, and a list on its JSON side.
            field = self._resolve(field.get("json_schema") or field["schema"])
        return field if field["type"] in ("list", "any") else None

    def item_types(self, list_schema: Schema) -> frozenset[type]:
        """The types of item that pydantic judges without making anything of them."""
        item = self._resolve(list_schema.get("items_schema", {"type": "any"}))
        return ATOMS | {item["cls"]} if item["type"] == "model" else ATOMS

    def _field(self, name: str, node: Schema) -> Schema:
        self._calls = self._refers = False
        adapted: Schema = self._adapt(node)
        if self._calls:
            self.calling.add(name)
        if self._refers:
            self._referring.add(name)
        return adapted

    def _unwrap(self, node: Schema, *, inside: bool = False) -> Schema:
        """Collect the model validators around ``node``, outermost first."""
        while node["type"] in _WRAPPERS:
            if inside and node["type"] == "function-after":
                self._model_validators.append(_calling(node, _on_fields(node)))
            else:
                self._model_validators.append(node)
            node = node["schema"]
        return node

    def _resolve(self, node: Schema) -> Schema:
        while node["type"] == "definition-ref":
            node = self._by_ref[node["schema_ref"]]
        return node

    def _adapt(self, node: Any) -> Any:
        """A copy in which a nested model's validators skip instances that a State holds."""
        if isinstance(node, (list, tuple)):
            return type(node)(map(self._adapt, node))
        if not isinstance(node, dict):
            return node
        kind = node.get("type")
        if not isinstance(kind, str):
            return {key: self._adapt(child) for key, child in node.items()}
        copy = {k: child if k in _NOT_SCHEMAS else self._adapt(child) for k, child in node.items()}
        if isinstance(node.get("fields"), dict):
            self.names.update(node["fields"])
        self.informed |= kind == "with-info"
        self._calls |= "function" in node or "post_init" in node or bool(node.get("custom_init"))
        self._refers |= kind == "definition-ref"
        self._calls |= kind == "definition-ref" and self._definitions_call
        if kind in _WRAPPERS and (model := _model_validated_by(node)):
            return _calling(copy, _skipping_instances(node, model))
        return copy


def _calling(node: Schema, function: Callable[..., Any]) -> Schema:
    return {**node, "function": {**node["function"], "function": function}}


def _model_validated_by(node: Schema) -> type[BaseModel] | None:
    """The model, if ``node`` is one of its own validators rather than a field's."""
    inner = node
    while inner["type"] in _WRAPPERS:
        inner = inner["schema"]
    if inner["type"] != "model" or not issubclass(inner["cls"], BaseModel):
        return None
    declared = inner["cls"].__pydantic_decorators__.model_validators.values()
    own = any(node["function"]["function"] == validator.func for validator in declared)
    return inner["cls"] if own else None


def _skipping_instances(node: Schema, model: type[BaseModel]) -> Callable[..., Any]:
    validator = node["function"]["function"]

    def validate(value: Any, *rest: Any) -> Any:
        if isinstance(value, model) and type(value.__dict__) in (FrozenFields, DraftFields):
            return rest[0](value) if node["type"] == "function-wrap" else value
        return validator(value, *rest)

    return validate


def _on_fields(node: Schema) -> Callable[..., Any]:
    """A ``root_validator`` of pydantic 1 takes the fields, where the others take the model."""
    validator = node["function"]["function"]

    def validate(instance: Any, *rest: Any) -> Any:
        fields = {name: getattr(instance, name) for name in list(instance.__dict__)}
        instance.__dict__.update(validator((fields, None, set()), *rest)[0])
        return instance

    return validate
