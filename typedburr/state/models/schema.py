"""A model's core schema, taken apart so that one field can be validated at a time."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel
from pydantic_core import SchemaValidator, core_schema

from typedburr.state.drafts import DraftFields
from typedburr.state.frozen import FrozenFields

Schema = dict[str, Any]

_WRAPPERS = ("function-before", "function-after", "function-wrap")
_NOT_SCHEMAS = frozenset({"cls", "config", "default", "expected", "metadata", "serialization"})


class ModelSchema:
    """The parts of one model's schema. ``fields`` is empty if it is not made of fields."""

    def __init__(self, model: type[BaseModel]) -> None:
        self.names: set[str] = set()
        """The names of fields at any depth: the strings in an error's path that are not data."""
        self.calls_functions = False
        """Whether validation calls Python code, which may edit its argument."""
        self.informed = False
        """Whether some validator asks for ``info``, and so may look at the other fields."""
        self.config: Any = None
        self._model_validators: list[Schema] = []

        root: Any = model.__pydantic_core_schema__
        self._by_ref = {each["ref"]: each for each in root.get("definitions", ())}
        node = self._resolve(root["schema"] if root["type"] == "definitions" else root)
        while node["type"] in _WRAPPERS or (node["type"] == "model" and self.config is None):
            if node["type"] == "model":
                self.config = node.get("config", {})
            else:
                self._model_validators.append(node)
            node = node["schema"]
        self.made_of_fields = node["type"] == "model-fields" and not model.__pydantic_root_model__
        fields = node["fields"] if self.made_of_fields else {}
        self.names.update(fields)
        self.fields = {name: self._adapt(field["schema"]) for name, field in fields.items()}
        self._by_ref = {ref: self._adapt(each) for ref, each in self._by_ref.items()}

    def validator(self, fields: dict[str, Any]) -> SchemaValidator:
        """A validator whose ``validate_assignment`` checks one of ``fields``."""
        schema: Any = core_schema.model_fields_schema(
            {name: core_schema.model_field(field) for name, field in fields.items()},
            extra_behavior="ignore",
        )
        if self._by_ref:
            schema = core_schema.definitions_schema(schema, list(self._by_ref.values()))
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
        self.calls_functions |= (
            "function" in node or "post_init" in node or bool(node.get("custom_init"))
        )
        if kind in _WRAPPERS and _is_model_validator(node):
            function = _skipping_instances(node["function"]["function"], kind)
            copy["function"] = {**node["function"], "function": function}
        return copy


def _is_model_validator(node: Schema) -> bool:
    inner = node
    while inner["type"] in _WRAPPERS:
        inner = inner["schema"]
    if inner["type"] != "model" or not issubclass(inner["cls"], BaseModel):
        return False
    declared = inner["cls"].__pydantic_decorators__.model_validators.values()
    return any(node["function"]["function"] == validator.func for validator in declared)


def _skipping_instances(validator: Callable[..., Any], kind: str) -> Callable[..., Any]:
    def validate(value: Any, *rest: Any) -> Any:
        if type(getattr(value, "__dict__", None)) not in (FrozenFields, DraftFields):
            return validator(value, *rest)
        return rest[0](value) if kind == "function-wrap" else value

    return validate
