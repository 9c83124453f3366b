"""What a function that is checked by itself can assume about its parameters."""

import ast

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Applied,
    Arguments,
    Entry,
    External,
    FreeInput,
    Function,
    Instance,
    Items,
    Lazy,
    LibraryCall,
)
from typedburr.analysis.interpreter.framework import annotations, models
from typedburr.analysis.interpreter.framework.values import (
    Builder,
    BuilderPart,
    BuiltGraph,
    StateValue,
)
from typedburr.analysis.interpreter.python import scopes
from typedburr.analysis.walking import last_name, walk

PROVIDE = "<provide>"
"""The name under which ``provide`` is a library's function, so that a call of it can be put off."""
_PROVIDE = External(PROVIDE)
_ITERABLES = "AsyncGenerator AsyncIterable AsyncIterator Generator Iterable Iterator List Sequence"
_COLLECTIONS = frozenset(["builtins.list", *(f"typing.{name}" for name in _ITERABLES.split())])


def model_in(interp: Interpreter, frame: Frame, annotation: Value) -> Class | None:
    """The model that ``annotation`` is, or that it is the ``State`` or ``Application`` of."""
    if type(annotation) is Applied and type(annotation.origin) is External:
        wraps = annotation.origin.in_api or annotation.origin.name == "typing.Annotated"
        if not (wraps and annotation.arguments):
            return None
        return model_in(interp, frame, annotations.resolve(interp, frame, annotation.arguments[0]))
    cls = annotations.origin(annotation)
    return cls if isinstance(cls, Class) and models.has_fields(cls) else None


def parameter_value(interp: Interpreter, function: Function, parameter: ast.arg) -> Value:
    frame = function.frame
    annotation = annotations.evaluate(interp, frame, parameter.annotation)
    name = annotations.library_name(annotation)
    if not interp.stack.in_action and (
        supplied := _supplied(interp, function, parameter, annotation)
    ):
        return supplied
    if name == "api.State":
        return StateValue("parameter", model_in(interp, frame, annotation))
    if name in _COLLECTIONS and type(annotation) is Applied and annotation.arguments:
        item = annotations.resolve(interp, frame, annotation.arguments[0])
        if annotations.library_name(item) == "api.State":
            return Items("tuple", rest=StateValue("parameter", model_in(interp, frame, item)))
    if name in ("api.ApplicationBuilder", "api.GraphBuilder"):
        return Builder(name == "api.ApplicationBuilder", complete=False)
    if name == "api.Application":
        site, builder = frame.site(parameter), Builder(True, complete=False)
        if (model := model_in(interp, frame, annotation)) is not None:
            builder = builder.plus(BuilderPart("typing", Instance(model), site))
        return BuiltGraph(builder, site)
    return FreeInput(frame, parameter.annotation)


def _supplied(
    interp: Interpreter, function: Function, parameter: ast.arg, annotation: Value
) -> Value | None:
    """What FastAPI's ``Depends``, or a fixture of pytest in the same module, supplies."""
    frame = function.frame
    provider = None
    if "Depends" in frame.module.source.text or type(annotation) is Applied:
        default = function.defaults.get(parameter.arg)
        notes = list(annotation.arguments[1:]) if type(annotation) is Applied else []
        if type(default) is ast.Call and last_name(default.func) == "Depends":
            notes.append(interp.apart(frame).evaluate(default))
        for note in notes:
            if type(note) is LibraryCall and note.name == "Depends":
                provider = note.arguments.get(0, "dependency")
    if provider is None and function.name.startswith("test"):
        fixture = scopes.look_up(interp.apart(frame), parameter.arg)
        if type(fixture) is Function and _is_fixture(fixture):
            provider = fixture
    return (
        None
        if provider is None
        else Lazy(frame.module, parameter, _PROVIDE, None, Arguments((provider,)))
    )


def _is_fixture(function: Function) -> bool:
    decorators = getattr(function.node, "decorator_list", ())
    return any(last_name(getattr(each, "func", each)) == "fixture" for each in decorators)


def provide(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    """Call a dependency or a fixture. One that is a generator supplies what it yields."""
    provider = interp.force(arguments.positional[0])
    if type(provider) is not Function:
        return UNKNOWN
    is_generator = any(type(each) is ast.Yield for each in walk(provider.node))
    supplied = tuple(
        Entry(each.arg, parameter_value(interp, provider, each), provider.frame.site(each))
        for each in provider.parameters[provider.receiver is not None :]
    )
    value = interp.call(provider, Arguments(keywords=supplied), node, follow=True)
    if is_generator:
        yielded = value.perhaps if type(value) is Items else ()
        return yielded[0] if len(yielded) == 1 else UNKNOWN
    return value


def checks_own_keys(interp: Interpreter, function: Function) -> bool:
    """Whether a helper names its model, so that its keys are checked where it is written."""

    def names_a_model() -> bool:
        values = [parameter_value(interp, function, each) for each in function.parameters]
        return any(type(value) is StateValue and value.model is not None for value in values)

    return bool(interp.project.once((function.node, "typed"), names_a_model))
