"""Checks the values given to ``.bind()`` against the action's parameters."""

from collections.abc import Collection

from mypy.nodes import ARG_NAMED, ARG_NAMED_OPT, CallExpr
from mypy.plugin import MethodSigContext
from mypy.types import CallableType, Instance, Parameters, get_proper_type

from typedburr_mypy.writes import ANY, with_keywords


def signature(ctx: MethodSigContext) -> CallableType:
    action = ctx.type
    parameters = get_proper_type(action.args[0]) if isinstance(action, Instance) else None
    if not (isinstance(action, Instance) and isinstance(parameters, Parameters)):
        return ctx.default_signature
    if not isinstance(ctx.context, CallExpr) or parameters.variables:
        return ctx.default_signature
    rest = parameters.kw_arg()
    keywords = {}
    for name in filter(None, ctx.context.arg_names):
        # A name that the action does not take is for the analysis to report.
        parameter = parameters.argument_by_name(name) or rest
        keywords[name] = parameter.typ if parameter else ANY
    bound = action.copy_modified(args=[_with_defaults(parameters, keywords), *action.args[1:]])
    return with_keywords(ctx.default_signature, keywords).copy_modified(ret_type=bound)


def _with_defaults(parameters: Parameters, bound: Collection[str]) -> Parameters:
    """As with ``functools.partial``: from the first bound parameter on, all are keyword-only."""
    kinds, after_one = [], False
    for name, kind in zip(parameters.arg_names, parameters.arg_kinds, strict=True):
        after_one = after_one or name in bound
        if after_one and not kind.is_star():
            kind = ARG_NAMED_OPT if name in bound or kind.is_optional() else ARG_NAMED
        kinds.append(kind)
    return parameters.copy_modified(arg_kinds=kinds)
