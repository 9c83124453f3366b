"""Checks the values in ``inputs=`` and in an answer against the parameters that take them.

The module's report says which action's function takes each one. This runs as a signature hook,
since an error in a later hook would make mypy pass over that overload of ``run``.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, cast

from mypy.checker import TypeChecker
from mypy.messages import format_type_distinctly
from mypy.nodes import (
    CallExpr,
    Decorator,
    DictExpr,
    Expression,
    FuncDef,
    IndexExpr,
    MemberExpr,
    NameExpr,
    StrExpr,
)
from mypy.plugin import MethodSigContext
from mypy.server.trigger import make_trigger
from mypy.types import CallableType, Type, TypedDictType, get_proper_type

from typedburr.analysis.api import ANSWERING_METHODS
from typedburr.analysis.reports.data import Taker, TypedInput
from typedburr.analysis.rules import input_type
from typedburr.wording import quoted
from typedburr_mypy import daemon
from typedburr_mypy.agreement import LookUp
from typedburr_mypy.fitting import can_fit
from typedburr_mypy.flow import Flow
from typedburr_mypy.reporting import CODES
from typedburr_mypy.sources import Sources

_PARAMETERS = ("inputs", "values")


class Item(NamedTuple):
    node: Expression
    type: Type


class Inputs:
    def __init__(self, sources: Sources, look_up: LookUp) -> None:
        self._sources, self._look_up = sources, look_up

    def check(self, ctx: MethodSigContext) -> CallableType:
        signature, checker, call = ctx.default_signature, cast(TypeChecker, ctx.api), ctx.context
        by_name = zip(signature.arg_names, ctx.args, strict=False)
        mappings = [each for name, given in by_name if name in _PARAMETERS for each in given]
        if not (mappings and isinstance(call, CallExpr) and isinstance(call.callee, MemberExpr)):
            return signature
        is_answer = call.callee.name in ANSWERING_METHODS
        questions = list(self._questions(checker, call))
        items = _items(mappings[0], checker) if questions else {}
        for each in (each for each in questions if each.name in items):
            value, given = items[each.name]
            wanted = [self._parameter(checker, taker, each.name) for taker in each.takers]
            if any(
                kind is None or can_fit(given, kind, parses_any_class=is_answer) for kind in wanted
            ):
                continue
            shown = format_type_distinctly(given, *filter(None, wanted), options=checker.options)
            message = (
                f"A value of type {shown[0]} does not fit the input {quoted(each.name)} of action "
                f"{quoted(each.takers[0].action)}; it takes {shown[1]}"
            )
            checker.fail(message, value, code=CODES[input_type.NAME])
        return signature

    def _questions(self, checker: TypeChecker, call: CallExpr) -> Iterator[TypedInput]:
        sources, tree = self._sources, checker.tree
        if sources.in_daemon:
            daemon.follow_edits(tree, checker.tscope.current_target())
        report = sources.report(tree)
        if report and report.inputs and input_type.NAME in sources.settings.rules_for(report.path):
            line = call.callee.end_line or call.line
            yield from (each for each in report.inputs if each.line == line)

    def _parameter(self, checker: TypeChecker, taker: Taker, name: str) -> Type | None:
        if self._sources.in_daemon:
            target = checker.tscope.current_target()
            daemon.depend(checker.tree, make_trigger(taker.function), target)
        symbol = self._look_up(taker.function)
        function = symbol and symbol.node
        function = function.func if isinstance(function, Decorator) else function
        if not (isinstance(function, FuncDef) and isinstance(function.type, CallableType)):
            return None
        parameter = function.type.argument_by_name(name)
        return parameter.typ if parameter else None


def _items(mapping: Expression, checker: TypeChecker) -> dict[str, Item]:
    """The values that are known to be in it, by their keys."""
    match mapping:
        case DictExpr():
            found: dict[str, Item] = {}
            for key, value in mapping.items:
                if isinstance(key, StrExpr):
                    found[key.value] = Item(value, _inferred(value, checker))
                else:  # `**others` or a computed key, which may replace what came before
                    found = {} if key else _items(value, checker)
            return found
        case CallExpr(callee=NameExpr(fullname="builtins.dict")) if None not in mapping.arg_names:
            named = zip(mapping.arg_names, mapping.args, strict=True)
            return {str(name): Item(value, _inferred(value, checker)) for name, value in named}
    given = get_proper_type(_inferred(mapping, checker))
    if isinstance(given, TypedDictType):
        return {name: Item(mapping, kind) for name, kind in given.items.items()}
    return _assigned(mapping, checker) if isinstance(mapping, NameExpr) else {}


def _assigned(variable: NameExpr, checker: TypeChecker) -> dict[str, Item]:
    """What the code above puts into a dict, for each key that it sets only once."""
    function = checker.scope.top_level_function()
    values: dict[str, list[Expression]] = defaultdict(list)
    displays = 0
    for each in Flow(function if isinstance(function, FuncDef) else checker.tree).bindings:
        match each.target, each.value:
            case NameExpr(node=node), given if node is variable.node:
                displays += 1
                for key, value in given.items if isinstance(given, DictExpr) else ():
                    if isinstance(key, StrExpr):
                        values[key.value].append(value)
            case IndexExpr(base=NameExpr(node=node), index=StrExpr(value=name)), given:
                values[name] += [given] if node is variable.node and each.is_whole else []
    sole = {name: found[0] for name, found in values.items() if len(found) == displays == 1}
    typed = ((name, value, checker.lookup_type_or_none(value)) for name, value in sole.items())
    return {name: Item(value, kind) for name, value, kind in typed if kind is not None}


def _inferred(node: Expression, checker: TypeChecker) -> Type:
    """mypy checks the arguments after this hook, and reports their own errors then."""
    with checker.msg.filter_errors(filter_deprecated=True), checker.local_type_map:
        return checker.get_expression_type(node)
