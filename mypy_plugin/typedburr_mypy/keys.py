"""Gives the keys of a ``State[Model]`` the types of the model's fields."""

from typing import Any

from mypy import errorcodes
from mypy.maptype import map_instance_to_supertype
from mypy.messages import format_type
from mypy.nodes import ARG_NAMED, ARG_STAR2, BytesExpr, CallExpr, StrExpr, Var
from mypy.plugin import CheckerPluginInterface, MethodContext, MethodSigContext
from mypy.server.trigger import make_trigger
from mypy.subtypes import is_subtype
from mypy.typeops import make_simplified_union
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    LiteralType,
    NoneType,
    ProperType,
    Type,
    TypeOfAny,
    TypeVarType,
    UnionType,
    flatten_nested_unions,
    get_proper_type,
    get_proper_types,
)

from typedburr_mypy import caching, fields
from typedburr_mypy.constants import Constants

READS = ("__getitem__", "get")
WRITES = ("update", "append", "extend", "increment")

ANY = AnyType(TypeOfAny.special_form)
_NUMBERS = ("builtins.float", "builtins.complex", "decimal.Decimal", "fractions.Fraction")


def _field(api: CheckerPluginInterface, model: Instance, key: str) -> Type | None:
    checker: Any = api
    if api.options.fine_grained_incremental:
        for cls in model.type.mro:
            trigger = make_trigger(f"{cls.fullname}.{key}")
            caching.depend(checker.tree, trigger, checker.tscope.current_target())
    return fields.field_type(model, key)


def _members(given: Type) -> list[ProperType]:
    return get_proper_types(flatten_nested_unions([given]))


def _text(given: ProperType) -> str | None:
    """The string that a literal type, a ``Final`` constant or an enum's member is."""
    known = given.last_known_value if isinstance(given, Instance) else given
    if not (isinstance(known, LiteralType) and isinstance(known.value, str)):
        return None
    if not known.is_enum_literal():
        return known.value
    member = known.fallback.type.names[known.value].node
    return _text(get_proper_type(member.type)) if isinstance(member, Var) and member.type else None


def read_type(constants: Constants, ctx: MethodContext) -> Type:
    """The type of ``state[key]`` and of ``state.get(key[, default])``."""
    model = fields.model_of(ctx.type)
    if model is None or not ctx.arg_types or len(ctx.arg_types[0]) != 1:
        return ctx.default_return_type
    found, always_there = [], True
    for member in _members(ctx.arg_types[0][0]):
        key = _text(member) or constants.text(ctx.api, ctx.args[0][0])
        field = None if key is None else _field(ctx.api, model, key)
        if key is None or field is None:
            return ctx.default_return_type
        found.append(field)
        always_there = always_there and fields.has_default(model, key)
    value = make_simplified_union(found)
    call = ctx.context
    if not (isinstance(call, CallExpr) and getattr(call.callee, "name", None) == "get"):
        return value
    fallback: Type = value if always_there else NoneType()
    if len(ctx.args) > 1 and ctx.args[1]:
        fallback = ctx.api.get_expression_type(ctx.args[1][0], value)
    return value if is_subtype(fallback, value) else make_simplified_union([value, fallback])


def read_signature(ctx: MethodSigContext) -> CallableType:
    """A view takes any key, as its State does: the analysis says more about a wrong one."""
    signature, key = ctx.default_signature, ctx.api.named_generic_type("builtins.str", [])
    defaults = [ANY] * (len(signature.arg_types) - 1)
    return signature.copy_modified(arg_types=[key, *defaults], ret_type=ANY, variables=[])


def write_signature(method: str, ctx: MethodSigContext) -> CallableType:
    """A signature with a typed parameter for each keyword that this call passes."""
    model = fields.model_of(ctx.type)
    if model is None or not isinstance(ctx.context, CallExpr):
        return ctx.default_signature
    parameters = {}
    for key in filter(None, ctx.context.arg_names):
        field = _field(ctx.api, model, key)
        parameters[key] = ANY if field is None else _operand(ctx, method, key, field)
    return with_keywords(ctx.default_signature, parameters)


def with_keywords(signature: CallableType, parameters: dict[str, Type]) -> CallableType:
    """``signature`` with just these keywords, and any others that come from ``**``."""
    return signature.copy_modified(
        arg_types=[*parameters.values(), ANY],
        arg_kinds=[*[ARG_NAMED] * len(parameters), ARG_STAR2],
        arg_names=[*parameters, None],
    )


def _operand(ctx: MethodSigContext, method: str, key: str, field: Type) -> Type:
    if method == "update":
        return field
    operand_for = _amount if method == "increment" else _item
    operands = [each for member in _members(field) if (each := operand_for(ctx.api, member))]
    if not operands:
        kind = "a number" if method == "increment" else "a list"
        shown = format_type(field, ctx.api.options)
        message = f'"{method}" needs {kind}, but the field "{key}" has type {shown}'
        ctx.api.fail(message, _keyword(ctx, key), code=errorcodes.ARG_TYPE)
        return ANY
    if method == "extend" and isinstance(_keyword(ctx, key), (StrExpr, BytesExpr)):
        message = '"extend" takes several items, not one string; use "append"'
        ctx.api.fail(message, _keyword(ctx, key), code=errorcodes.ARG_TYPE)
        return ANY
    operand = UnionType.make_union(operands)
    return (
        ctx.api.named_generic_type("typing.Iterable", [operand]) if method == "extend" else operand
    )


def _keyword(ctx: MethodSigContext, key: str) -> Any:
    call: Any = ctx.context
    return call.args[call.arg_names.index(key)]


def _item(api: CheckerPluginInterface, field: ProperType) -> Type | None:
    """The type of the field's items, if it can hold a list."""
    if not isinstance(field, Instance):
        return ANY if _is_open(field) else None
    a_list = api.named_generic_type("builtins.list", [ANY])
    if field.type.has_base("builtins.list"):
        return map_instance_to_supertype(field, a_list.type).args[0]
    if is_subtype(a_list, field):  # Sequence, object and the like
        return field.args[0] if field.args else ANY
    return None


def _amount(api: CheckerPluginInterface, field: ProperType) -> Type | None:
    """What can be added to the field, if it can hold a number."""
    integer = api.named_generic_type("builtins.int", [])
    if isinstance(field, LiteralType):
        field = field.fallback
    if not isinstance(field, Instance):
        return ANY if _is_open(field) else None
    if field.type.has_base("builtins.int"):
        return None if field.type.has_base("builtins.bool") else integer
    if any(map(field.type.has_base, _NUMBERS)):
        return make_simplified_union([field, integer])
    return ANY if is_subtype(integer, field) else None


def _is_open(field: ProperType) -> bool:
    """Whether the type says too little to rule anything out."""
    return isinstance(field, (AnyType, TypeVarType))
