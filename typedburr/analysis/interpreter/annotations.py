"""What a parameter's annotation says about its value."""

import ast
from typing import TYPE_CHECKING

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import Frame
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Applied,
    Builder,
    Built,
    Const,
    External,
    Function,
    Instance,
    Part,
    StateValue,
    Value,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run


def evaluate(frame: Frame, node: ast.expr | None, names: dict[str, Value] | None = None) -> Value:
    """The type that ``node``, written in ``frame``, stands for. ``names`` come first."""
    if node is None:
        return UNKNOWN
    if frame.kind == "class":  # its own names are seen only as ``names``
        frame = frame.enclosing() or frame
    if names or frame.kind != "module" or node.lineno != node.end_lineno:
        return _evaluate(frame, node, names or {})
    # Most of a module's annotations are the same few texts.
    text = frame.module.lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset]
    key = frame, len(frame.names), text
    found: Value = frame.run.project.once(key, lambda: _evaluate(frame, node, {}), UNKNOWN)
    return found


def _evaluate(frame: Frame, node: ast.expr, names: dict[str, Value]) -> Value:
    run = frame.run.apart(frame)
    for name, value in names.items():
        run.bind(name, value)
    return resolve(run.frame, run.evaluate(node))


def resolve(frame: Frame, value: Value) -> Value:
    """``value`` as a type: looked up if it is imported, and parsed if it is in quotes."""
    if type(value) is Applied and type(value.origin) is Applied:
        if library_name(value.origin) == "api.State":  # the view of a generic model
            return value.origin
    if isinstance(value, (External, Class, Applied)):
        return value
    run = frame.run.apart(frame)
    value = run.force(value)
    if type(value) is Const and type(value.value) is str and value.enum is None:
        try:
            value = run.force(run.evaluate(ast.parse(value.value.strip(), mode="eval").body))
        except (SyntaxError, ValueError):
            return UNKNOWN
    return value


def origin(annotation: Value) -> Value:
    """``list`` for ``list[str]``."""
    return annotation.origin if type(annotation) is Applied else annotation


def library_name(annotation: Value) -> str:
    """The dotted name of a library's type, whatever its arguments; empty for any other."""
    base = origin(annotation)
    return base.name if type(base) is External else ""


def model_in(frame: Frame, annotation: Value) -> Class | None:
    """The model that ``annotation`` is, or that it is the ``State`` or ``Application`` of."""
    if type(annotation) is Applied and type(annotation.origin) is External:
        wraps = annotation.origin.in_api or annotation.origin.name == "typing.Annotated"
        if not (wraps and annotation.arguments):
            return None
        return model_in(frame, resolve(frame, annotation.arguments[0]))
    cls = origin(annotation)
    return cls if isinstance(cls, Class) and cls.as_model() is not None else None


def parameter_value(frame: Frame, parameter: ast.arg) -> Value:
    """What a function that is checked by itself can assume about a parameter."""
    if parameter.annotation is None:
        return UNKNOWN
    annotation = evaluate(frame, parameter.annotation)
    name = library_name(annotation)
    if name == "api.State":
        return StateValue("parameter", model_in(frame, annotation))
    if name in ("api.ApplicationBuilder", "api.GraphBuilder"):
        return Builder(name == "api.ApplicationBuilder", complete=False)
    if name == "api.Application" and (model := model_in(frame, annotation)) is not None:
        site = Site(frame.module.source, parameter)
        typing = Part("typing", Instance(model), site)
        return Built(Builder(True, complete=False).told(typing), site)
    return UNKNOWN


def parameters(function: Function) -> list[ast.arg]:
    signature = function.node.args
    return [*signature.posonlyargs, *signature.args, *signature.kwonlyargs]


def checks_own_keys(run: "Run", function: Function) -> bool:
    """Whether a helper names its model, so that its keys are checked where it is written."""

    def names_a_model() -> bool:
        values = [parameter_value(function.frame, each) for each in parameters(function)]
        return any(type(value) is StateValue and value.model is not None for value in values)

    return bool(run.project.once((function.node, "typed"), names_a_model))
