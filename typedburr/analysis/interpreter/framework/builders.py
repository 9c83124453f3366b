"""Builders, and the graphs and applications that they make. Here they only keep a record."""

import ast
from dataclasses import replace
from typing import Any

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    UNKNOWN,
    Applied,
    Arguments,
    Instance,
    Items,
    LibraryCall,
    Value,
    is_none,
)
from typedburr.analysis.interpreter.framework.events import GraphBuilt, RunningCall
from typedburr.analysis.interpreter.framework.values import (
    Builder,
    BuilderPart,
    BuiltGraph,
    StateValue,
)

_FINAL = ("step", "astep", "run", "arun")
_STEPWISE = ("iterate", "aiterate")
_STREAMING = ("stream_result", "astream_result", "stream_iterate", "astream_iterate")
UPDATING_METHODS = ("update_state", "aupdate_state")
RUNNING_METHODS = frozenset(_FINAL + _STEPWISE + _STREAMING + UPDATING_METHODS)
"""The methods of an application that are kept track of."""

_VARIADIC = {
    "with_actions": "action",
    "with_transitions": "edge",
    "with_graphs": "graph",
    "with_state": "state",
}
_SINGLE = {
    "with_graph": ("graph", "graph"),
    "with_entrypoint": ("entrypoint", "action"),
    "with_typing": ("typing", "typing_system"),
}


def builder_method(
    interp: Interpreter, builder: Builder, name: str, arguments: Arguments, node: ast.Call
) -> Value:
    site = _method_site(interp, node)
    if isinstance(getattr(node.func, "value", None), ast.Attribute):
        # Other methods can reach a builder that is kept in an attribute.
        builder = replace(builder, complete=False)
    if name in ("build", "abuild"):
        built = BuiltGraph(builder, site)
        interp.record(GraphBuilt(built))
        return built
    if not name.startswith("with_") and name not in ("initialize_from", "reset_to_entrypoint"):
        return interp.unknown_call(arguments._replace(positional=(builder, *arguments.positional)))
    parts = _parts(interp, name, arguments, site)
    for part in parts:
        if part.role == "state":
            interp.escape(part.value, intact=True)  # an action may hand its own state to a child
    added = tuple(part._replace(value=interp.snapshot(part.value)) for part in parts)
    if name in ("with_actions", "with_transitions") and len(added) > 1:
        # What one call adds goes together, whichever paths lead from here to a build().
        interp.record(GraphBuilt(BuiltGraph(Builder(False, complete=False).plus(*added), site)))
    return interp.change(builder, builder.plus(*added))


def _parts(interp: Interpreter, method: str, arguments: Arguments, site: Site) -> list[BuilderPart]:
    """What one call tells the builder."""
    if method in _VARIADIC:
        role = _VARIADIC[method]
        parts = [
            BuilderPart(role, v, at)
            for v, at in zip(arguments.positional, arguments.sites, strict=True)
        ]
        parts += [BuilderPart(role, value, at, certain=False) for value, at in arguments.perhaps]
        parts += [BuilderPart(role, e.value, e.site, e.key, e.certain) for e in arguments.keywords]
        complete = arguments.all_positional and arguments.all_keywords
        return parts if complete else [*parts, BuilderPart(role, UNKNOWN, site)]
    if method in _SINGLE:
        role, parameter = _SINGLE[method]
        return [_argument(interp, arguments, 0, parameter, site)._replace(role=role)]
    if method == "initialize_from":
        parts = [
            _argument(interp, arguments, 2, "default_state", site)._replace(role="state"),
            _argument(interp, arguments, 3, "default_entrypoint", site)._replace(role="entrypoint"),
        ]
        further = arguments.get(4, "fork_from_app_id"), arguments.get(7, "override_state_values")
        return (
            parts if all(map(is_none, further)) else [*parts, BuilderPart("state", UNKNOWN, site)]
        )
    interp.unknown_call(arguments)
    return []


def _argument(
    interp: Interpreter, arguments: Arguments, index: int | None, name: str, call: Site
) -> BuilderPart:
    """One parameter's argument and where it is written. If it is not given, it is unknown."""
    site = next((entry.site for entry in arguments.keywords if entry.key == name), call)
    if index is not None and index < len(arguments.sites):
        site = arguments.sites[index]
    return BuilderPart(name, interp.snapshot(arguments.get(index, name) or UNKNOWN), site)


def _method_site(interp: Interpreter, call: ast.Call) -> Site:
    """The place of the method's name alone: the call itself starts where its whole chain does."""

    def name_node() -> ast.Name:
        method: Any = call.func
        line, end = method.end_lineno, method.end_col_offset
        start = max(0, end - len(method.attr.encode()))
        place = {"lineno": line, "end_lineno": line, "col_offset": start, "end_col_offset": end}
        return ast.Name(method.attr, ast.Load(), **place)

    # Every visit has to get the same node, as sites are compared by it.
    return interp.frame.site(interp.project.once((call, "method name"), name_node))


def running_method(
    interp: Interpreter, app: BuiltGraph, name: str, arguments: Arguments, node: ast.Call
) -> Value | None:
    if name not in RUNNING_METHODS:
        return None
    site = _method_site(interp, node)
    if name in UPDATING_METHODS:
        interp.record(RunningCall(app, site, updates_state=interp.frame.site(node)))
        return interp.unknown_call(arguments)
    if interp.stack.helper_call is not None and interp.stack.helper_call.source is not site.source:
        site = interp.stack.helper_call
    streams = name in _STREAMING
    halts = tuple(
        _argument(interp, arguments, index if streams else None, parameter, site)
        for index, parameter in enumerate(("halt_after", "halt_before"))
    )
    position = 2 if streams else 0 if name.endswith("step") else None
    inputs = _argument(interp, arguments, position, "inputs", site)
    interp.escape(inputs.value, intact=True)
    interp.record(RunningCall(app, site, halts, inputs))
    step = Items("tuple", (UNKNOWN, UNKNOWN, state_of(interp, app)))
    if name in _STEPWISE:
        return Items("list", rest=step, depth=2)
    return step if name in _FINAL else UNKNOWN


def runnable_graph(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    """It is run as an application whose initial state comes from its parent."""
    site = interp.frame.site(node)
    graph, entrypoint, halt_after = (
        _argument(interp, arguments, index, parameter, site)
        for index, parameter in enumerate(("graph", "entrypoint", "halt_after"))
    )
    built = BuiltGraph(
        Builder(True).plus(graph, entrypoint, BuilderPart("state", UNKNOWN, site)), site
    )
    interp.record(GraphBuilt(built))
    interp.record(RunningCall(built, site, (halt_after,)))
    return UNKNOWN


def model_class(interp: Interpreter, builder: Builder) -> Class | None:
    """The model that types the application, if there is certainly one."""
    typings = [part for part in builder.parts if part.role == "typing"]
    certain = all(part.certain for part in typings)
    if not typings:  # an instance implies its model, and so do instances given in every branch
        states = [part for part in builder.parts if part.role == "state"]
        typings = [part for part in states if _is_instance(interp, part)]
        certain = any(part.certain for part in typings) or len(typings) == len(states) > 1
    found = {_class_in(interp, interp.force(part.value)) for part in typings}
    return found.pop() if certain and len(found) == 1 else None


def _is_instance(interp: Interpreter, state: BuilderPart) -> bool:
    return state.name in (None, "state") and type(interp.force(state.value)) is Instance


def _class_in(interp: Interpreter, value: Value) -> Class | None:
    if type(value) is LibraryCall and value.name == "PydanticTypingSystem":
        value = interp.force(value.arguments.get(0, "model_type") or UNKNOWN)
    if type(value) is Applied:
        value = value.origin
    cls = value.cls if type(value) is Instance else value
    return cls if isinstance(cls, Class) and cls.is_model else None


def state_of(interp: Interpreter, app: BuiltGraph) -> Value:
    if not app.builder.is_application:
        return UNKNOWN
    model = model_class(interp, app.builder)
    return StateValue("other", model, sets_unknown=True, writes_unknown=True, application=app.site)
