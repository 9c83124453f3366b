"""What an action declares: its keys, its tags and its inputs."""

import ast
from collections.abc import Collection, Iterable
from typing import NamedTuple

from typedburr.analysis.extraction.effects import own_parameters
from typedburr.analysis.facts import UNKNOWN_SHAPE, Name, Parameter, Shape
from typedburr.analysis.interpreter.assembly import interpreter_in
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import Const, Function, Items, is_none, strings
from typedburr.analysis.interpreter.framework import models
from typedburr.analysis.interpreter.python import containers
from typedburr.analysis.walking import last_name, names_in, walk


def listed_names(interp: Interpreter, value: Value) -> tuple[tuple[Name, ...], bool]:
    """The strings in a list, and whether there are no others."""
    items = containers.iterate(interp, value)
    options = [strings(interp.force(item)) for item in items.items + items.perhaps]
    texts = [each for some in options for each in some or ()]
    # A constant from somewhere else is reported at the list.
    found = tuple(
        Name(str(each.value), each.site.within(items.site or each.site)) for each in texts
    )
    return found, items.rest is None and None not in options


def keys_in(interp: Interpreter, value: Value | None) -> tuple[Name, ...] | None:
    found, complete = listed_names(interp, value or UNKNOWN)
    return found if complete else None


def optional_keys(interp: Interpreter, value: Value | None) -> tuple[Name, ...] | None:
    return () if is_none(value) else keys_in(interp, value)


def name_set(interp: Interpreter, value: Value | None) -> frozenset[str] | None:
    found = optional_keys(interp, value)
    return None if found is None else frozenset(name.text for name in found)


def is_true(interp: Interpreter, value: Value | None) -> bool | None:
    """Of a flag that is false unless it is given."""
    flag = value and interp.force(value)
    return False if flag is None else flag.value is True if type(flag) is Const else None


class Inputs(NamedTuple):
    parameters: tuple[Parameter, ...] = ()
    takes_others: bool = True

    @property
    def names(self) -> frozenset[str] | None:
        return None if self.takes_others else frozenset(each.name for each in self.parameters)

    def plus(self, other: "Inputs") -> "Inputs":
        return Inputs(self.parameters + other.parameters, self.takes_others or other.takes_others)

    def without(self, bound: Collection[str], *, all_bound: bool) -> "Inputs":
        """If more may be bound, no parameter is sure to be required."""
        left = (each for each in self.parameters if each.name not in bound)
        parameters = (each._replace(required=each.required and all_bound) for each in left)
        return self._replace(parameters=tuple(parameters))


def inputs_of(function: Function) -> Inputs:
    """Its parameters after the state."""
    if function.wrapped:
        return Inputs()
    names = [name for name in own_parameters(function)[1:] if not _is_injected(name)]
    parameters = (_parameter(function, each) for each in function.parameters if each.arg in names)
    return Inputs(tuple(parameters), function.node.args.kwarg is not None)


def _is_injected(name: str) -> bool:
    return name.startswith("_") and name.endswith(("__context", "__tracer"))


def _parameter(function: Function, node: ast.arg) -> Parameter:
    frame, default = function.frame, function.defaults.get(node.arg)

    def shape() -> Shape:
        if node.annotation is None:
            return UNKNOWN_SHAPE
        found = models.shape_of(interpreter_in(frame), frame, node.annotation)
        is_none = type(default) is ast.Constant and default.value is None
        if is_none and not any(each.kind == "none" for each in found.members):
            return Shape("union", (*found.members, Shape("none")), converts=found.converts)
        return found

    owner = frame.owner.qualified_name if frame.owner else frame.module.source.module
    name = f"{owner}.{function.name}" if frame.kind in ("module", "class") else ""
    return Parameter(node.arg, default is None, shape, frame.site(node), name)


def listed_inputs(interp: Interpreter, listed: Value, signature: Inputs) -> Inputs:
    """A class's ``inputs`` is a list of names, or a pair of the required and the optional ones."""
    groups = [listed]
    if type(listed) is Items and listed.kind == "tuple" and listed.depth > 1:
        groups = list(listed.items)
    typed = {each.name: each for each in signature.parameters}
    parameters = []
    for index, group in enumerate(groups):
        if (found := name_set(interp, group)) is None:
            return Inputs()
        # One that is listed on some paths only is not sure to be required.
        required = index == 0 and containers.iterate(interp, group).is_exact
        parameters += [
            typed.get(name, Parameter(name, required))._replace(required=required)
            for name in sorted(found)
            if not _is_injected(name)
        ]
    return Inputs(tuple(parameters), takes_others=False)


def inputs_used_by(functions: Iterable[Function]) -> Inputs:
    """What a parallel action's own methods take from ``inputs``, their last parameter."""
    names: set[str] = set()
    for function in functions:
        variables = own_parameters(function)[1:][-1:]
        uses = sum(each.id in variables for each in names_in(function.node))
        for node in walk(function.node):
            match node:
                case ast.Subscript(ast.Name(variable), ast.Constant(str(name))) | ast.Call(
                    ast.Attribute(ast.Name(variable), "get"), [ast.Constant(str(name)), *_]
                ) if variable in variables:
                    names.add(name)
                    uses -= 1
                case ast.Call(callee, given, keywords) if last_name(callee) == "SubGraphTask":
                    passed_on = [*given[1:2], *(k.value for k in keywords if k.arg == "inputs")]
                    uses -= sum(getattr(each, "id", None) in variables for each in passed_on)
        if uses or function.wrapped or function.node.args.vararg:
            return Inputs()
    return Inputs(tuple(Parameter(name, False) for name in sorted(names)), takes_others=False)
