"""Checks what ``update``, ``append``, ``extend`` and ``increment`` are given against the model."""

from mypy import errorcodes
from mypy.maptype import map_instance_to_supertype
from mypy.messages import format_type
from mypy.nodes import ARG_NAMED, ARG_STAR2, BytesExpr, CallExpr, Expression, MemberExpr, StrExpr
from mypy.plugin import MethodSigContext
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    LiteralType,
    ProperType,
    Type,
    TypeOfAny,
    TypeVarType,
    UnionType,
)

from typedburr.analysis import operands
from typedburr_mypy import fields, names
from typedburr_mypy.keys import Keys
from typedburr_mypy.unions import may_be_none, members

ANY = AnyType(TypeOfAny.special_form)


def signature(keys: Keys, method: str, ctx: MethodSigContext) -> CallableType:
    """A signature with a typed parameter for each keyword that this call passes."""
    model, call = fields.model_of(ctx.type), ctx.context
    if model is None or not isinstance(call, CallExpr):
        return ctx.default_signature
    parameters: dict[str, Type] = {}
    for key, value in zip(call.arg_names, call.args, strict=True):
        if key is None:
            continue
        field = keys.declared(ctx.api, model, key)
        if field is None or method == "update":
            parameters[key] = field or ANY
        else:
            parameters[key] = _operand(ctx, method, key, field, value)
            if may_be_none(field) and _is_still_none(keys, ctx, model, key, field):
                message = (
                    f'"{method}" fails if "{key}" is None, which it may be here; add it to '
                    "requires=[...], or give it a value first"
                )
                ctx.api.fail(message, value, code=errorcodes.ARG_TYPE)
    return with_keywords(ctx.default_signature, parameters)


def with_keywords(signature: CallableType, parameters: dict[str, Type]) -> CallableType:
    """``signature`` with just these keywords, and any others that come from ``**``."""
    return signature.copy_modified(
        arg_types=[*parameters.values(), ANY],
        arg_kinds=[*[ARG_NAMED] * len(parameters), ARG_STAR2],
        arg_names=[*parameters, None],
    )


def _is_still_none(
    keys: Keys, ctx: MethodSigContext, model: fields.Model, key: str, field: Type
) -> bool:
    """Only one of our actions can require a key, so a helper and Burr's code are let off."""
    callee = ctx.context.callee if isinstance(ctx.context, CallExpr) else None
    is_ours = isinstance(ctx.type, Instance) and ctx.type.type.has_base(names.STATE)
    if not (is_ours and isinstance(callee, MemberExpr)):
        return False
    known = keys.known(ctx.api, callee.expr, model, key, field)
    return known.contract is not None and known.is_traced and may_be_none(known.type)


def _operand(ctx: MethodSigContext, method: str, key: str, field: Type, value: Expression) -> Type:
    is_number = method == "increment"
    taken = [operand for each in members(field) for operand in _taken(ctx, each, is_number)]
    if not taken:
        kind, shown = "a number" if is_number else "a list", format_type(field, ctx.api.options)
        message = f'"{method}" needs {kind}, but the field "{key}" has type {shown}'
    elif method == "extend" and isinstance(value, (StrExpr, BytesExpr)):
        message = '"extend" takes several items, not one string; use "append"'
    elif method == "extend":
        return ctx.api.named_generic_type("typing.Iterable", [UnionType.make_union(taken)])
    else:
        return UnionType.make_union(taken)
    ctx.api.fail(message, value, code=errorcodes.ARG_TYPE)
    return ANY


def _taken(ctx: MethodSigContext, field: ProperType, is_number: bool) -> list[Type]:
    """What can be added to one member of the field's union."""
    if isinstance(field, LiteralType):
        field = field.fallback
    if not isinstance(field, Instance):
        return [ANY] if isinstance(field, (AnyType, TypeVarType)) else []
    if field.type.fullname in operands.ANYTHING or field.type.fallback_to_any:
        return [ANY]
    # As a view has it: one of the user's classes counts as the library classes that it extends.
    for cls in field.type.mro:
        if is_number and cls.fullname in operands.AMOUNTS:
            taken = operands.AMOUNTS[cls.fullname]
            return [ctx.api.named_generic_type(each, []) for each in taken]
        if not is_number and cls.fullname in operands.LISTS:
            return [map_instance_to_supertype(field, cls).args[0]]
        if operands.is_standard(cls.module_name) and not cls.is_enum:
            break
    return []
