"""The types of a model's fields."""

from mypy.expandtype import expand_self_type, expand_type_by_instance
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import Var
from mypy.types import Instance, Type, TypeVarType, get_proper_type

from typedburr_mypy import names


def model_of(state: Type) -> Instance | None:
    """The ``Model`` of a ``State[Model]``, or of a subclass of one."""
    instance = _instance(state)
    if instance is None:
        return None
    base = next(cls for cls in instance.type.mro if cls.fullname in names.STATES)
    model = _instance(map_instance_to_supertype(instance, base).args[0])
    return model if model is not None and model.type.has_base(names.BASE_MODEL) else None


def _instance(given: Type) -> Instance | None:
    proper = get_proper_type(given)
    if isinstance(proper, TypeVarType):
        return _instance(proper.upper_bound)
    return proper if isinstance(proper, Instance) else None


def has_default(model: Instance, key: str) -> bool:
    symbol = model.type.get(key)
    return symbol is not None and isinstance(symbol.node, Var) and symbol.node.has_explicit_value


def field_type(model: Instance, key: str) -> Type | None:
    """``None`` if ``key`` is not a field, which is for the analysis to report."""
    symbol = model.type.get(key)
    field = symbol and symbol.node
    if not isinstance(field, Var) or field.type is None or field.is_classvar:
        return None
    declared = expand_self_type(field, field.type, model)
    return expand_type_by_instance(declared, map_instance_to_supertype(model, field.info))
