"""Reading pydantic's core schemas: the one walker, and the parts of a record's own schema."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Schema = dict[str, Any]

WRAPPERS = ("function-before", "function-after", "function-wrap")
"""The types of schema that call a function around the schema inside them."""
_NOT_SCHEMAS = frozenset(
    "cls config default expected function members metadata serialization".split()
)


def map_children(node: Schema, convert: Callable[[Schema], Schema]) -> Schema:
    """A copy of ``node`` in which ``convert`` has replaced each schema directly inside it."""

    def mapped(part: Any) -> Any:
        if isinstance(part, (list, tuple)):
            return type(part)(map(mapped, part))
        if not isinstance(part, dict):
            return part
        if isinstance(part.get("type"), str):
            return convert(part)
        return {name: mapped(child) for name, child in part.items()}  # fields, or a union's tags

    return {name: part if name in _NOT_SCHEMAS else mapped(part) for name, part in node.items()}


def function_of(node: Schema) -> Callable[..., Any]:
    function: Callable[..., Any] = node["function"]["function"]
    return function


def is_pydantics_own(node: Schema) -> bool:
    """Whether the function that ``node`` calls is how pydantic implements a type or constraint."""
    function = function_of(node)
    module = getattr(getattr(function, "func", function), "__module__", None) or ""
    return module.partition(".")[0] in ("pydantic", "operator")


@dataclass
class RecordSchema:
    """The parts of the schema of a model or a dataclass. A RootModel has one field, ``root``."""

    definitions: dict[str, Schema]
    """The schemas that others refer to, by their ``ref``."""
    fields: dict[str, Schema] = field(default_factory=dict)
    """Empty for a class that has replaced its schema with one of its own."""
    extras: Schema | None = None
    """The schema of an extra value, if they have a type."""
    config: Any = None
    outer_validators: list[Schema] = field(default_factory=list)
    """The model validators around the making of the instance, outermost first."""
    inner_validators: list[Schema] = field(default_factory=list)
    """Those around the checking of its fields."""

    def resolve(self, node: Schema) -> Schema:
        while node["type"] == "definition-ref":
            node = self.definitions[node["schema_ref"]]
        return node


def take_apart(root: Schema) -> RecordSchema:
    """The parts of ``root``, which is what ``core_schema_of`` gives for a class."""
    parts = RecordSchema({each["ref"]: each for each in root.get("definitions", ())})
    node = parts.resolve(root["schema"] if root["type"] == "definitions" else root)
    node = _unwrap(node, parts.outer_validators)
    if node["type"] in ("model", "dataclass"):
        parts.config = node.get("config")
        if node.get("root_model"):
            parts.fields = {"root": node["schema"]}
        else:
            node = _unwrap(node["schema"], parts.inner_validators)
            parts.fields = {name: each["schema"] for name, each in named_fields(node).items()}
            parts.extras = node.get("extras_schema")
    return parts


def named_fields(node: Schema) -> dict[str, Schema]:
    """The fields of a model's, TypedDict's, dataclass's or named tuple's schema, by name."""
    fields = node.get("fields", {})
    if isinstance(fields, dict):
        return fields
    return {each["name"]: each for each in fields if isinstance(each, dict)}


def _unwrap(node: Schema, wrappers: list[Schema]) -> Schema:
    while node["type"] in WRAPPERS:
        wrappers.append(node)
        node = node["schema"]
    return node
