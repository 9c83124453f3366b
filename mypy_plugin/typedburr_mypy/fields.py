"""The models that type a State's keys, and the types of their fields."""

from mypy.expandtype import expand_self_type, expand_type_by_instance
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import TypeInfo, Var
from mypy.types import Instance, ProperType, Type, TypedDictType, TypeVarType, get_proper_type

from typedburr_mypy import names

Model = Instance | TypedDictType
"""A pydantic model, a dataclass or a ``TypedDict``."""


def model_of(state: Type) -> Model | None:
    """The ``Model`` of a ``State[Model]``, or of a subclass of one."""
    instance = _bound(state)
    if not isinstance(instance, Instance):
        return None
    base = next((cls for cls in instance.type.mro if cls.fullname in names.STATES), None)
    return None if base is None else as_model(map_instance_to_supertype(instance, base).args[0])


def as_model(given: Type) -> Model | None:
    model = _bound(given)
    if isinstance(model, TypedDictType) or (isinstance(model, Instance) and has_fields(model.type)):
        return model
    return None


def has_fields(cls: TypeInfo) -> bool:
    return cls.has_base(names.BASE_MODEL) or any("dataclass" in each.metadata for each in cls.mro)


def _bound(given: Type) -> ProperType:
    proper = get_proper_type(given)
    return _bound(proper.upper_bound) if isinstance(proper, TypeVarType) else proper


def variable(model: Instance, key: str) -> Var | None:
    """``None`` if ``key`` is not a field, which is for the analysis to report."""
    symbol = model.type.get(key)
    node = symbol and symbol.node
    return node if isinstance(node, Var) and not node.is_classvar else None


def field_type(model: Model, key: str) -> Type | None:
    if isinstance(model, TypedDictType):
        return model.items.get(key)
    field = variable(model, key)
    if field is None or field.type is None:
        return None
    declared = expand_self_type(field, field.type, model)
    return expand_type_by_instance(declared, map_instance_to_supertype(model, field.info))
