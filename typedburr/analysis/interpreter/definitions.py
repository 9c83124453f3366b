"""``def``, ``lambda`` and ``class``, with their decorators."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.api import ACTION_DECORATORS
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import Frame
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    ActionValue,
    Arguments,
    External,
    Function,
    FunctionNode,
    Made,
    Value,
)
from typedburr.analysis.walking import walk

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_TRANSPARENT = frozenset({"typing.override", "typing.final", "typing.no_type_check"})
_KINDS = frozenset(
    {
        "builtins.property",
        "builtins.staticmethod",
        "builtins.classmethod",
        "functools.cached_property",
    }
)


def function_value(run: "Run", node: FunctionNode) -> Function:
    frame: Frame | None = run.frame
    while frame is not None and not frame.captured:
        frame.captured = True
        frame = frame.parent
    if run.frame.kind != "module":
        for default in (*node.args.defaults, *node.args.kw_defaults):
            if default is not None:
                run.escape(run.evaluate(default))
    return Function(node, run.frame)


def execute_function(run: "Run", node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    value: Value = function_value(run, node)
    run.record("function", value)
    for decorator in reversed(node.decorator_list):
        if isinstance(decorator, ast.Attribute) and decorator.attr in ("setter", "deleter"):
            return  # the name goes on meaning the property's getter
        value = decorate(run, run.force(run.evaluate(decorator)), value)
    if type(value) is Function and value.wrapped:
        # What it changes counts from now on, but what it reads may be set by the time it runs.
        run.expects_breach += 1
        run.escape(value)
        run.expects_breach -= 1
        run.frame.callbacks.append(value)
    run.bind(node.name, value)


def decorate(run: "Run", decorator: Value, value: Value) -> Value:
    """A decorator that we do not know is taken to wrap the function, and to call it."""
    if type(decorator) is Made and decorator.maker in ACTION_DECORATORS:
        function = value.function if type(value) is ActionValue else value
        if type(function) is not Function:
            return UNKNOWN
        if function.frame.owner is not None and not _takes_self(function):
            function = replace(function, kind="staticmethod")
        action = ActionValue(function, decorator)
        run.record("action", action)
        return action
    if type(value) is not Function:
        return value if type(value) is ActionValue else UNKNOWN
    name = decorator.name if type(decorator) is External else ""
    if name in _KINDS:
        return run.call(decorator, Arguments((value,)), value.node)
    if name == "abc.abstractmethod":
        return replace(value, kind="abstract")
    if name in _TRANSPARENT:
        return value
    return replace(value, wrapped=True, state_rewritten=value.state_rewritten or _sets(decorator))


def _takes_self(function: Function) -> bool:
    """An action in a class body may be a method, or a function that is only grouped there."""
    ordered = [*function.node.args.posonlyargs, *function.node.args.args]
    return bool(ordered) and ordered[0].arg in ("self", "cls")


def _sets(decorator: Value) -> bool:
    """Whether one of the user's decorators has code that looks like setting a key."""
    if type(decorator) is not Function:
        return False

    def search() -> bool:
        attributes = (node for node in walk(decorator.node) if type(node) is ast.Attribute)
        return any(each.attr in ("update", "merge") for each in attributes)

    return bool(decorator.frame.run.project.once((decorator.node, "sets"), search))


def execute_class(run: "Run", node: ast.ClassDef) -> None:
    outer = run.frame
    outer.captured = True
    frame = Frame(run, outer.module, "class", outer)
    bases = tuple(run.evaluate(base) for base in node.bases)
    decorators = tuple(run.evaluate(getattr(d, "func", d)) for d in node.decorator_list)
    cls = frame.owner = Class(node, frame, bases, decorators)
    run.frame = frame
    run.execute(node.body)
    run.frame = outer
    run.record("class", cls)
    run.bind(node.name, cls)
