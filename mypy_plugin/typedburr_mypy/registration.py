"""Refuses arguments of ``with_actions`` that cannot be actions.

Its annotation has to admit any object, since that is all mypy infers for a list of actions.
"""

from mypy import errorcodes
from mypy.messages import format_type
from mypy.nodes import ARG_NAMED, ARG_POS
from mypy.plugin import MethodContext
from mypy.types import Instance, Type, get_proper_type

from typedburr_mypy import names


def check_actions(ctx: MethodContext) -> Type:
    for group in zip(ctx.args, ctx.arg_kinds, ctx.arg_types, strict=True):
        for argument, kind, given in zip(*group, strict=True):
            if kind in (ARG_POS, ARG_NAMED) and _is_no_action(given):
                shown = format_type(given, ctx.api.options)
                message = f'"with_actions" takes actions, but this argument has type {shown}'
                ctx.api.fail(message, argument, code=errorcodes.ARG_TYPE)
    return ctx.default_return_type


def _is_no_action(given: Type) -> bool:
    instance = get_proper_type(given)
    if not isinstance(instance, Instance):
        return False
    cls = instance.type
    vague = cls.fullname in ("builtins.object", "builtins.function") or cls.fallback_to_any
    return not (vague or cls.is_protocol or cls.has_base(names.ACTION) or cls.get("__call__"))
