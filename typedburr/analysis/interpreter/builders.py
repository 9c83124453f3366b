"""Builders, and the graphs and applications that they make. Here they only keep a record."""

import ast
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter import calls, containers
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
RUNNING_METHODS = frozenset(_FINAL + _STEPWISE + _STREAMING)

_VARIADIC = {"with_actions": "action", "with_transitions": "edge", "with_graphs": "graph"}
_SINGLE = {
    "with_graph": ("graph", "graph"),
    "with_entrypoint": ("entrypoint", "action"),
    "with_typing": ("typing", "typing_system"),
}


class RunningCall(NamedTuple):
    target: Built
    names: tuple[tuple[str, Value], ...]
    """Each halt list or entrypoint, after its parameter's name."""
    site: Site
    inputs: Value = UNKNOWN


class Binding(NamedTuple):
    action: ActionValue
    keywords: tuple[Entry, ...]


def builder_method(
    run: "Run", builder: Builder, name: str, given: Arguments, node: ast.Call
) -> Value:
    site = run.frame.site(_method_name(node))
    if name in ("build", "abuild"):
        built = Built(builder, site)
        run.record("built", built)
        return built
    if not name.startswith("with_") and name not in ("initialize_from", "reset_to_entrypoint"):
        return calls.unknown(run, given._replace(positional=(builder, *given.positional)))
    parts = []
    if name in _VARIADIC or name == "with_state":
        role = _VARIADIC.get(name, "state")
        parts += [Part(role, v, at) for v, at in zip(given.positional, given.sites, strict=True)]
        parts += [Part(role, value, at, certain=False) for value, at in given.perhaps]
        parts += [Part(role, e.value, e.site, e.key, e.certain) for e in given.keywords]
        if not (given.all_positional and given.all_keywords):
            parts.append(Part(role, UNKNOWN, site))
    elif name in _SINGLE:
        role, parameter = _SINGLE[name]
        at = given.sites[0] if given.sites else site
        parts.append(Part(role, given.get(0, parameter) or UNKNOWN, at))
    elif name == "initialize_from":
        parts.append(Part("state", given.get(2, "default_state") or UNKNOWN, site))
        parts.append(Part("entrypoint", given.get(3, "default_entrypoint") or UNKNOWN, site))
        further = (given.get(4, "fork_from_app_id"), given.get(7, "override_state_values"))
        if not all(map(is_none, further)):
            parts.append(Part("state", UNKNOWN, site))
    else:
        calls.unknown(run, given)
    told = tuple(part._replace(value=run.snapshot(part.value)) for part in parts)
    return run.change(builder, replace(builder, parts=builder.parts + told))


@lru_cache(maxsize=1024)  # the passes of a loop have to agree on it
def _method_name(call: ast.Call) -> ast.AST:
    """The place of the method's name alone: the call itself starts where its whole chain does."""
    last: Any = call.func
    start = max(0, last.end_col_offset - len(last.attr.encode()))
    position = {"end_lineno": last.end_lineno, "end_col_offset": last.end_col_offset}
    return ast.Name(last.attr, ast.Load(), lineno=last.end_lineno, col_offset=start, **position)


def running_method(run: "Run", app: Built, name: str, given: Arguments, node: ast.AST) -> Value:
    streams = name in _STREAMING
    halts = [
        (parameter, run.snapshot(value))
        for index, parameter in enumerate(("halt_after", "halt_before"))
        if (value := given.get(index if streams else None, parameter)) is not None
    ]
    inputs = given.get(2 if streams else 0 if name.endswith("step") else None, "inputs")
    if inputs is not None:
        inputs = containers.as_entries(run, inputs)
        run.escape(inputs, intact=True)
    run.record("call", RunningCall(app, tuple(halts), run.frame.site(node), inputs or UNKNOWN))
    step = Items("tuple", (UNKNOWN, UNKNOWN, state_of(run, app)))
    if name in _STEPWISE:
        return Items("list", rest=step, depth=2)
    return step if name in _FINAL else UNKNOWN


def runnable_graph(run: "Run", given: Arguments, node: ast.AST) -> Value:
    graph = run.force(given.get(0, "graph") or UNKNOWN)
    if type(graph) is Built:
        parameters = enumerate(("entrypoint", "halt_after"), start=1)
        names = [(name, run.snapshot(given.get(i, name) or UNKNOWN)) for i, name in parameters]
        run.record("call", RunningCall(graph, tuple(names), run.frame.site(node)))
    return UNKNOWN


def bind(run: "Run", action: ActionValue, given: Arguments) -> Value:
    run.record("binding", Binding(action, given.keywords))
    calls.unknown(run, given)
    return replace(action, bound=action.bound | {str(e.key) for e in given.keywords if e.certain})


def model_class(run: "Run", builder: Builder) -> Class | None:
    """The model that types the application, if there is certainly one."""
    typings = [part for part in builder.parts if part.role == "typing"]
    if not typings:
        typings = [
            part
            for part in builder.parts
            if part.role == "state" and part.name in (None, "state")
            if type(run.force(part.value)) is Instance
        ][:1]
    found = {_class_in(run, run.force(part.value)) if part.certain else None for part in typings}
    return found.pop() if len(found) == 1 else None


def _class_in(run: "Run", value: Value) -> Class | None:
    if type(value) is Made and value.maker == "PydanticTypingSystem":
        value = run.force(value.arguments.get(0, "model_type") or UNKNOWN)
    cls = (
        value.cls if type(value) is Instance else value.origin if type(value) is Applied else value
    )
    return cls if isinstance(cls, Class) and cls.as_model() is not None else None


def state_of(run: "Run", app: Built) -> Value:
    if not app.builder.is_application:
        return UNKNOWN
    model = model_class(run, app.builder)
    return StateValue("other", model, sets_unknown=True, writes_unknown=True)
