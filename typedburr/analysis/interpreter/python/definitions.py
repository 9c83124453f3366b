"""``def``, ``lambda`` and ``class``, with their decorators."""

import ast
from dataclasses import replace
from functools import partial

from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import ClassDefined, FunctionDefined
from typedburr.analysis.interpreter.core.values import Arguments, External, Function, FunctionNode
from typedburr.analysis.interpreter.python import scopes

_TRANSPARENT = frozenset({"typing.override", "typing.final", "typing.no_type_check"})
_KINDS = frozenset(
    {
        "builtins.property",
        "builtins.staticmethod",
        "builtins.classmethod",
        "functools.cached_property",
    }
)


def function_value(interp: Interpreter, node: FunctionNode) -> Function:
    frame: Frame | None = interp.frame
    while frame is not None and not frame.captured:
        frame.captured = True
        frame = frame.parent
    if interp.frame.kind != "module":
        for default in (*node.args.defaults, *node.args.kw_defaults):
            if default is not None:
                interp.escape(interp.evaluate(default))
    return Function(node, interp.frame)


def execute_function(interp: Interpreter, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = function_value(interp, node)
    interp.record(FunctionDefined(function))
    value: Value = function
    for decorator in reversed(node.decorator_list):
        if isinstance(decorator, ast.Attribute) and decorator.attr in ("setter", "deleter"):
            return  # the name goes on meaning the property's getter
        value = decorate(interp, interp.force(interp.evaluate(decorator)), value)
    if type(value) is Function and value.wrapped:
        # What it changes counts from now on, but what it reads may be set by the time it runs.
        interp.path.expecting_errors += 1
        interp.escape(value)
        interp.path.expecting_errors -= 1
        interp.frame.callbacks.append(value)
    interp.bind(node.name, value)


def decorate(interp: Interpreter, decorator: Value, value: Value) -> Value:
    """A decorator that we do not know is taken to wrap the function, and to call it."""
    if (modelled := interp.behaviour(decorator).decorate) and (
        result := modelled(interp, decorator, value)
    ):
        return result
    if type(value) is not Function:
        return value.decorated()
    name = decorator.name if type(decorator) is External else ""
    if name in _KINDS:
        return interp.call(decorator, Arguments((value,)), value.node)
    if name == "abc.abstractmethod":
        return replace(value, kind="abstract")
    if name in _TRANSPARENT:
        return value
    own = (decorator,) if type(decorator) is Function else ()
    return replace(value, wrapped=True, wrappers=value.wrappers + own)


def execute_class(interp: Interpreter, node: ast.ClassDef) -> None:
    outer = interp.frame
    outer.captured = True
    frame = Frame(interp.path, outer.module, "class", outer)
    bases = tuple(interp.evaluate(base) for base in node.bases)
    decorators = tuple(interp.evaluate(getattr(d, "func", d)) for d in node.decorator_list)
    later = interp.apart(frame)  # what is asked of the class holds at any time
    read = partial(scopes.variable, later)
    cls = frame.owner = Class(node, frame, bases, decorators, read, later.force)
    interp.frame = frame
    interp.execute(node.body)
    interp.frame = outer
    for base in bases:
        if isinstance(base, Class) and base.frame.module is outer.module:
            base.overridden |= frame.names
    interp.record(ClassDefined(cls))
    interp.bind(node.name, cls)
