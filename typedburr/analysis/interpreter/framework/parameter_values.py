"""What a function that is checked by itself can assume about its parameters."""

import ast

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    UNKNOWN,
    Applied,
    External,
    Function,
    Instance,
    Value,
)
from typedburr.analysis.interpreter.framework import annotations
from typedburr.analysis.interpreter.framework.values import (
    Builder,
    BuilderPart,
    BuiltGraph,
    StateValue,
)


def model_in(interp: Interpreter, frame: Frame, annotation: Value) -> Class | None:
    """The model that ``annotation`` is, or that it is the ``State`` or ``Application`` of."""
    if type(annotation) is Applied and type(annotation.origin) is External:
        wraps = annotation.origin.in_api or annotation.origin.name == "typing.Annotated"
        if not (wraps and annotation.arguments):
            return None
        return model_in(interp, frame, annotations.resolve(interp, frame, annotation.arguments[0]))
    cls = annotations.origin(annotation)
    return cls if isinstance(cls, Class) and cls.is_model else None


def parameter_value(interp: Interpreter, frame: Frame, parameter: ast.arg) -> Value:
    if parameter.annotation is None:
        return UNKNOWN
    annotation = annotations.evaluate(interp, frame, parameter.annotation)
    name = annotations.library_name(annotation)
    if name == "api.State":
        return StateValue("parameter", model_in(interp, frame, annotation))
    if name in ("api.ApplicationBuilder", "api.GraphBuilder"):
        return Builder(name == "api.ApplicationBuilder", complete=False)
    if name == "api.Application" and (model := model_in(interp, frame, annotation)) is not None:
        site = Site(frame.module.source, parameter)
        typing = BuilderPart("typing", Instance(model), site)
        return BuiltGraph(Builder(True, complete=False).plus(typing), site)
    return UNKNOWN


def checks_own_keys(interp: Interpreter, function: Function) -> bool:
    """Whether a helper names its model, so that its keys are checked where it is written."""

    def names_a_model() -> bool:
        values = [parameter_value(interp, function.frame, each) for each in function.parameters]
        return any(type(value) is StateValue and value.model is not None for value in values)

    return bool(interp.project.once((function.node, "typed"), names_a_model))
