"""Builders, and the graphs, applications and children that they make. They only keep a record."""

import ast
from typing import Any

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Applied,
    Arguments,
    Const,
    Instance,
    LibraryCall,
    is_none,
)
from typedburr.analysis.interpreter.framework.events import GraphBuilt
from typedburr.analysis.interpreter.framework.values import (
    Builder,
    BuilderPart,
    BuiltGraph,
    Child,
)

_VARIADIC = {
    "with_actions": "action",
    "with_transitions": "edge",
    "with_graphs": "graph",
    "with_state": "state",
    "with_migrations": "migration",
}
_SINGLE = {
    "with_graph": ("graph", "graph"),
    "with_entrypoint": ("entrypoint", "action"),
    "with_typing": ("typing", "typing_system"),
}


def builder_method(
    interp: Interpreter, builder: Builder, name: str, arguments: Arguments, node: ast.Call
) -> Value:
    site = method_site(interp, node)
    if name in ("build", "abuild"):
        built = BuiltGraph(builder, site)
        interp.record(GraphBuilt(built))
        interp.path.created.add(built)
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
        fragment = BuiltGraph(Builder(False, complete=False).plus(*added), site)
        interp.record(GraphBuilt(fragment, is_fragment=True))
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
        if role == "action" and arguments.keywords_among is not None:
            named = {entry.key for entry in arguments.keywords}
            further = (entry for entry in arguments.keywords_among if entry.key not in named)
            parts += [BuilderPart(role, e.value, e.site, e.key, certain=False) for e in further]
            complete = arguments.all_positional
        return parts if complete else [*parts, BuilderPart(role, UNKNOWN, site)]
    if method in _SINGLE:
        role, parameter = _SINGLE[method]
        return [argument(interp, arguments, 0, parameter, site)._replace(role=role)]
    if method == "initialize_from":
        parts = [
            argument(interp, arguments, 2, "default_state", site)._replace(role="state"),
            argument(interp, arguments, 3, "default_entrypoint", site)._replace(role="entrypoint"),
        ]
        resumes = argument(interp, arguments, 1, "resume_at_next_action", site)
        parts.append(resumes._replace(role="resumes"))
        if not is_none(arguments.get(4, "fork_from_app_id")):
            parts.append(BuilderPart("fork", UNKNOWN, site))
        if not is_none(arguments.get(7, "override_state_values")):
            parts.append(BuilderPart("state", UNKNOWN, site))
        return parts
    interp.unknown_call(arguments)
    return []


def argument(
    interp: Interpreter, arguments: Arguments, index: int | None, name: str, call: Site
) -> BuilderPart:
    """One parameter's argument and where it is written. If it is not given, it is ``None``."""
    site = next((entry.site for entry in arguments.keywords if entry.key == name), call)
    if index is not None and index < len(arguments.sites):
        site = arguments.sites[index]
    return BuilderPart(name, interp.snapshot(arguments.get(index, name) or Const(None, call)), site)


def method_site(interp: Interpreter, call: ast.Call) -> Site:
    """The place of the method's name alone: the call itself starts where its whole chain does."""

    def name_node() -> ast.Name:
        method: Any = call.func
        line, end = method.end_lineno, method.end_col_offset
        start = max(0, end - len(method.attr.encode()))
        place = {"lineno": line, "end_lineno": line, "col_offset": start, "end_col_offset": end}
        return ast.Name(method.attr, ast.Load(), **place)

    # Every visit has to get the same node, as sites are compared by it.
    return interp.frame.site(interp.project.once((call, "method name"), name_node))


def runnable_graph(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    """It is run as an application whose initial state comes from its parent."""
    site = interp.frame.site(node)
    return Child(_child(interp, arguments, 2, site, [BuilderPart("parent's state", UNKNOWN, site)]))


def subgraph(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    site = interp.frame.site(node)
    model = argument(interp, arguments, None, "model", site)
    parts = [argument(interp, arguments, None, "reads", site)]
    parts += [] if is_none(model.value) else [model._replace(role="typing")]
    return Child(_child(interp, arguments, None, site, parts), interp.frozen(arguments))


def _child(
    interp: Interpreter,
    arguments: Arguments,
    halts_at: int | None,
    site: Site,
    parts: list[BuilderPart],
) -> BuiltGraph:
    graph = argument(interp, arguments, 0, "graph", site)
    entrypoint = argument(interp, arguments, 1, "entrypoint", site)
    halt_after = argument(interp, arguments, halts_at, "halt_after", site)
    built = BuiltGraph(Builder(True).plus(graph, entrypoint, halt_after, *parts), site)
    interp.record(GraphBuilt(built))
    return built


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
