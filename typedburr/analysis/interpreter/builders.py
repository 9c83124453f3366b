"""Builders, and the graphs and applications that they make. Here they only keep a record."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter import calls
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    ActionValue,
    Applied,
    Arguments,
    Builder,
    Built,
    Entry,
    Instance,
    Items,
    Made,
    Part,
    StateValue,
    Value,
    is_none,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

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


class RunningCall(NamedTuple):
    target: Built
    site: Site
    halts: tuple[Part, ...] = ()
    """Each halt list, with its parameter's name as the role."""
    inputs: Part | None = None
    updates_state: Site | None = None


class Binding(NamedTuple):
    action: ActionValue
    keywords: tuple[Entry, ...]


def builder_method(
    run: "Run", builder: Builder, name: str, given: Arguments, node: ast.Call
) -> Value:
    site = _method_site(run, node)
    if isinstance(getattr(node.func, "value", None), ast.Attribute):
        # Other methods can reach a builder that is kept in an attribute.
        builder = replace(builder, complete=False)
    if name in ("build", "abuild"):
        built = Built(builder, site)
        run.record("built", built)
        return built
    if not name.startswith("with_") and name not in ("initialize_from", "reset_to_entrypoint"):
        return calls.unknown(run, given._replace(positional=(builder, *given.positional)))
    parts = _parts(run, name, given, site)
    for part in parts:
        if part.role == "state":
            run.escape(part.value, intact=True)  # an action may hand its own state to a child
    told = tuple(part._replace(value=run.snapshot(part.value)) for part in parts)
    if name in ("with_actions", "with_transitions") and len(told) > 1:
        # What one call adds goes together, whichever paths lead from here to a build().
        run.record("built", Built(Builder(False, complete=False).told(*told), site))
    return run.change(builder, builder.told(*told))


def _parts(run: "Run", method: str, given: Arguments, site: Site) -> list[Part]:
    """What one call tells the builder."""
    if method in _VARIADIC:
        role = _VARIADIC[method]
        parts = [Part(role, v, at) for v, at in zip(given.positional, given.sites, strict=True)]
        parts += [Part(role, value, at, certain=False) for value, at in given.perhaps]
        parts += [Part(role, e.value, e.site, e.key, e.certain) for e in given.keywords]
        complete = given.all_positional and given.all_keywords
        return parts if complete else [*parts, Part(role, UNKNOWN, site)]
    if method in _SINGLE:
        role, parameter = _SINGLE[method]
        return [_argument(run, given, 0, parameter, site)._replace(role=role)]
    if method == "initialize_from":
        parts = [
            _argument(run, given, 2, "default_state", site)._replace(role="state"),
            _argument(run, given, 3, "default_entrypoint", site)._replace(role="entrypoint"),
        ]
        further = given.get(4, "fork_from_app_id"), given.get(7, "override_state_values")
        return parts if all(map(is_none, further)) else [*parts, Part("state", UNKNOWN, site)]
    calls.unknown(run, given)
    return []


def _argument(run: "Run", given: Arguments, index: int | None, name: str, call: Site) -> Part:
    """One parameter's argument and where it is written. If it is not given, it is unknown."""
    site = next((entry.site for entry in given.keywords if entry.key == name), call)
    if index is not None and index < len(given.sites):
        site = given.sites[index]
    return Part(name, run.snapshot(given.get(index, name) or UNKNOWN), site)


def _method_site(run: "Run", call: ast.Call) -> Site:
    """The place of the method's name alone: the call itself starts where its whole chain does."""

    def name_node() -> ast.Name:
        method: Any = call.func
        line, end = method.end_lineno, method.end_col_offset
        start = max(0, end - len(method.attr.encode()))
        place = {"lineno": line, "end_lineno": line, "col_offset": start, "end_col_offset": end}
        return ast.Name(method.attr, ast.Load(), **place)

    # Every visit has to get the same node, as sites are compared by it.
    return run.frame.site(run.project.once((call, "method name"), name_node))


def running_method(run: "Run", app: Built, name: str, given: Arguments, node: ast.Call) -> Value:
    site = _method_site(run, node)
    if name in UPDATING_METHODS:
        run.record("call", RunningCall(app, site, updates_state=run.frame.site(node)))
        return calls.unknown(run, given)
    if run.helper_call is not None and run.helper_call.source is not site.source:
        site = run.helper_call
    streams = name in _STREAMING
    halts = tuple(
        _argument(run, given, index if streams else None, parameter, site)
        for index, parameter in enumerate(("halt_after", "halt_before"))
    )
    position = 2 if streams else 0 if name.endswith("step") else None
    inputs = _argument(run, given, position, "inputs", site)
    run.escape(inputs.value, intact=True)
    run.record("call", RunningCall(app, site, halts, inputs))
    step = Items("tuple", (UNKNOWN, UNKNOWN, state_of(run, app)))
    if name in _STEPWISE:
        return Items("list", rest=step, depth=2)
    return step if name in _FINAL else UNKNOWN


def runnable_graph(run: "Run", given: Arguments, node: ast.AST) -> Value:
    """It is run as an application whose initial state comes from its parent."""
    site = run.frame.site(node)
    graph, entrypoint, halt_after = (
        _argument(run, given, index, parameter, site)
        for index, parameter in enumerate(("graph", "entrypoint", "halt_after"))
    )
    built = Built(Builder(True).told(graph, entrypoint, Part("state", UNKNOWN, site)), site)
    run.record("built", built)
    run.record("call", RunningCall(built, site, (halt_after,)))
    return UNKNOWN


def bind(run: "Run", action: ActionValue, given: Arguments) -> Value:
    run.record("binding", Binding(action, given.keywords))
    calls.unknown(run, given)
    return replace(action, bound=action.bound | {str(e.key) for e in given.keywords if e.certain})


def model_class(run: "Run", builder: Builder) -> Class | None:
    """The model that types the application, if there is certainly one."""
    typings = [part for part in builder.parts if part.role == "typing"]
    certain = all(part.certain for part in typings)
    if not typings:  # an instance implies its model, and so do instances given in every branch
        states = [part for part in builder.parts if part.role == "state"]
        typings = [part for part in states if _is_instance(run, part)]
        certain = any(part.certain for part in typings) or len(typings) == len(states) > 1
    found = {_class_in(run, run.force(part.value)) for part in typings}
    return found.pop() if certain and len(found) == 1 else None


def _is_instance(run: "Run", state: Part) -> bool:
    return state.name in (None, "state") and type(run.force(state.value)) is Instance


def _class_in(run: "Run", value: Value) -> Class | None:
    if type(value) is Made and value.maker == "PydanticTypingSystem":
        value = run.force(value.arguments.get(0, "model_type") or UNKNOWN)
    if type(value) is Applied:
        value = value.origin
    cls = value.cls if type(value) is Instance else value
    return cls if isinstance(cls, Class) and cls.as_model() is not None else None


def state_of(run: "Run", app: Built) -> Value:
    if not app.builder.is_application:
        return UNKNOWN
    model = model_class(run, app.builder)
    return StateValue("other", model, sets_unknown=True, writes_unknown=True)
