"""What a function that is checked by itself can assume about its parameters."""

import ast
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Applied,
    Arguments,
    Declared,
    Entry,
    External,
    FreeInput,
    Function,
    Instance,
    Items,
    Lazy,
    LibraryCall,
    ModuleRef,
    OneOf,
    Reached,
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
    """What FastAPI's ``Depends``, or a fixture of pytest, supplies."""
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
    if provider is None and (function.name.startswith("test") or _is_fixture(function)):
        provider = _fixture(interp, function, parameter.arg)
    arguments = provider and Arguments((provider, Declared(frame, parameter.annotation)))
    return Lazy(frame.module, parameter, _PROVIDE, None, arguments) if arguments else None


def _fixture(interp: Interpreter, user: Function, name: str) -> Function | None:
    """The nearest of this name: in the class, in the module, or in a ``conftest.py``."""
    frame, module = user.frame, user.frame.module
    marked = [user.node, *([frame.owner.node] if frame.owner else [])]
    marks = (ast.unparse(mark) for each in marked for mark in getattr(each, "decorator_list", ()))
    if name == user.name or any("parametrize" in mark and name in mark for mark in marks):
        return None
    found = frame.owner.look_up(name) if frame.owner else None
    found = found or scopes.look_up(interp.apart(frame), name)
    for level in range(1, module.source.module.count(".") + 2):
        conftest = ModuleRef(module.absolute("conftest", level), module)
        if found is UNKNOWN and interp.project.source(conftest.name, module):
            found = scopes.module_attribute(interp, conftest, name) or UNKNOWN
    if type(found) is not Function or not _is_fixture(found):
        return None
    module.borrows |= found.frame.module is not module
    owner = found.frame.owner
    return replace(found, receiver=Instance(frame.owner or owner)) if owner else found


def _is_fixture(function: Function) -> bool:
    decorators = getattr(function.node, "decorator_list", ())
    return any(last_name(getattr(each, "func", each)) == "fixture" for each in decorators)


def provide(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    """Call a dependency or a fixture. One that is a generator supplies what it yields."""
    provider, declared = map(interp.force, arguments.positional)
    if type(provider) is not Function:
        return Instance(provider) if isinstance(provider, Class) else declared
    is_generator = any(type(each) is ast.Yield for each in walk(provider.node))
    supplied = tuple(
        Entry(each.arg, parameter_value(interp, provider, each), provider.frame.site(each))
        for each in provider.parameters[provider.receiver is not None :]
    )
    value = interp.call(provider, Arguments(keywords=supplied), node, follow=True)
    if is_generator:
        yielded = value.perhaps if type(value) is Items else ()
        value = yielded[0] if len(yielded) == 1 else UNKNOWN
    if isinstance(value, (OneOf, Reached)) and type(declared) is Declared and declared.annotation:
        return replace(value, declared=declared)
    return declared if value is UNKNOWN else value


def checks_own_keys(interp: Interpreter, function: Function) -> bool:
    """Whether a helper names its model, so that its keys are checked where it is written."""

    def names_a_model() -> bool:
        values = [parameter_value(interp, function, each) for each in function.parameters]
        return any(type(value) is StateValue and value.model is not None for value in values)

    return bool(interp.project.once((function.node, "typed"), names_a_model))
