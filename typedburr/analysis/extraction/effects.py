"""Following a function from its start, and summing up what it does to the state."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from typedburr.analysis.api import WRITE_VERBS
from typedburr.analysis.facts import Access, Effects, TypedUse, Wipe
from typedburr.analysis.interpreter import annotations, calls
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import ALWAYS_READ, Frame
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Const,
    Entries,
    FreeInput,
    Function,
    Instance,
    Items,
    ModelValue,
    StateValue,
    Value,
    constants,
    parts_of,
)

_LISTS = {
    "read": "reads",
    "write": "writes",
    "mutation": "mutations",
    "edit": "edits",
    "discarded": "discarded",
    "use": "uses",
}
_GROWING = frozenset(WRITE_VERBS.values()) - {"writes"}


class Stage(NamedTuple):
    """A function of an action that is given the state."""

    function: Function
    position: int = 0
    """Which parameter takes the state, not counting ``self``."""
    commits: bool = True
    """Whether the State that it returns is the action's."""


def own_parameters(function: Function) -> list[str]:
    names = [each.arg for each in annotations.parameters(function)]
    is_method = function.frame.owner is not None and function.kind != "staticmethod"
    return names[1:] if is_method or function.receiver is not None else names


def follow(function: Function, given: Mapping[str, Value]) -> tuple[Run, list[Value]]:
    """Run ``function`` by itself. It is part of an action if it is ``given`` the state.

    Gives the run, and for an action each value that it may end with.
    """
    run = _new_run(function)
    run.in_action = bool(given)
    try:
        function, variables = _start(function, is_action=run.in_action)
        frame = calls.enter(run, function, {**variables, **given})
        outcomes = [*frame.outcomes, *_final_yields(frame)]
        return run, [run.snapshot(run.force(each)) for each in outcomes if run.in_action]
    except RecursionError:  # nested beyond what we follow, and so unknown
        run = _new_run(function)
        run.record("may read")
        return run, [UNKNOWN]


def _new_run(function: Function) -> Run:
    run = Run(function.frame.module, "function", function.frame)
    run.entered = function.node
    return run


def _start(function: Function, *, is_action: bool) -> tuple[Function, dict[str, Value]]:
    """The function with its receiver, and what it can assume about its parameters."""
    owner = function.frame.owner
    if owner is not None and function.receiver is None and function.kind != "staticmethod":
        receiver = owner if function.kind == "classmethod" else Instance(owner)
        function = replace(function, receiver=receiver)
    parameters = annotations.parameters(function)
    variables = {}
    for parameter in parameters:
        value = annotations.parameter_value(function.frame, parameter)
        variables[parameter.arg] = FreeInput() if is_action and value is UNKNOWN else value
    for collector in (function.node.args.vararg, function.node.args.kwarg):
        if collector is not None:
            variables[collector.arg] = UNKNOWN
    if function.receiver is not None and parameters:
        variables[parameters[0].arg] = function.receiver
    return function, variables


def _final_yields(frame: Frame) -> Iterator[Value]:
    """A stream ends with what it yields last, or with any pair that surely has a State."""
    last = {each.value for each in constants(frame.last_yield) or ()} or frame.yields.keys()
    for node, values in frame.yields.items():
        yield from (value for value in values if node in last or _is_sure_pair(value))


def _is_sure_pair(value: Value) -> bool:
    """Not so an item of another stream, whose last pair a test may have held back."""
    states = [part.state if type(part) is ModelValue else part for part in parts_of(value)]
    return type(value) is Items and not any(type(s) is StateValue and s.doubtful for s in states)


def add_events(effects: Effects, run: Run) -> None:
    for kind, event in run.events:
        if kind in _LISTS:
            getattr(effects, _LISTS[kind]).append(event)
        if kind == "write":
            _may(effects, "may_write", event.key)
        elif kind in ("may read", "may write"):
            _may(effects, kind.replace(" ", "_"), event)


def _may(effects: Effects, which: str, key: str | None) -> None:
    keys = getattr(effects, which)
    if not key:
        setattr(effects, which, None)
    elif keys is not None:
        keys.add(key)


def action_effects(
    stages: Iterable[Stage], model: Class | None, *, model_style: bool
) -> tuple[Effects, list[Run]]:
    effects, runs = Effects(), []
    result: Value = UNKNOWN
    can_return = True
    for function, position, commits in stages:
        names = own_parameters(function)
        if position >= len(names):
            effects.may_read = effects.may_write = None
            continue
        state = StateValue("action", model, sets_unknown=function.state_rewritten)
        given: dict[str, Value] = {
            names[position]: ModelValue(state, "own") if model_style else state
        }
        if position == 1:
            given[names[0]] = result  # update(result, state)
        run, outcomes = follow(function, given)
        runs.append(run)
        result = run.join.all(o for o in outcomes if commits or type(o) is not StateValue)
        result = UNKNOWN if type(result) is not Entries else _bare(result)
        for outcome in [*outcomes, *_delegated(outcomes)] if commits else ():
            _commit(effects, run, outcome)
        add_events(effects, run)
        can_return = can_return and bool(outcomes)
        if function.wrapped:
            effects.may_read = effects.may_write = None
        elif len(runs) == 1 or run.alive:
            effects.always_reads |= run.store[ALWAYS_READ].intersection(*run.failures)
    effects.returns = effects.returns and can_return
    effects.uses = _without_spare_keys(effects)
    return effects, runs


def _without_spare_keys(effects: Effects) -> list[TypedUse]:
    """A State that the action does not return, such as a child's, may have keys of its own."""
    made = {use.access.key for use in effects.uses if use.access.verb in WRITE_VERBS.values()}
    spare = made - {access.key for access in effects.writes + effects.reads}
    return [
        use
        for use in effects.uses
        if use.access.key not in spare or not (use.model and use.model.lacks(use.access.key))
    ]


def _bare(result: Entries) -> Entries:
    """The keys of what ``run`` returned, which is all that ``update`` needs of it."""
    entries = tuple(entry._replace(value=UNKNOWN) for entry in result.entries)
    return Entries(entries, result.rest and UNKNOWN)


def _delegated(outcomes: list[Value]) -> Iterator[Value]:
    """The pairs in a generator that a stream returns, instead of being one."""
    for outcome in outcomes:
        if type(outcome) is Items and outcome.kind == "list":
            yield from (part for part in parts_of(outcome) if type(part) is Items)


def _commit(effects: Effects, run: Run, outcome: Value) -> None:
    """Count what one ``return`` or ``yield`` hands to the application."""
    if type(outcome) is Items and outcome.kind == "tuple" and len(outcome.items) == 2:
        outcome = run.force(outcome.items[1])
    if type(outcome) is Const or type(outcome) is Entries:
        return  # a streamed item, or a path that forgets to return
    effects.returns = True
    kept = _surely_written(outcome.state if type(outcome) is ModelValue else outcome)
    effects.always_writes = kept if effects.always_writes is None else kept & effects.always_writes
    if type(outcome) is Instance and (model := outcome.cls.as_model()) is not None:
        given = outcome.arguments
        fields = [entry for entry in given.keywords if entry.key in model.fields]
        writes = frozenset(Access(str(entry.key), "returns", entry.site) for entry in fields)
        exact = given.all_keywords and len(fields) == len(given.keywords) and not model.derives
        exact = exact and outcome not in run.touched
        outcome = StateValue("other", writes=writes, writes_unknown=not exact)
    state = outcome.state if type(outcome) is ModelValue else outcome
    if type(state) is not StateValue:
        effects.may_write = None
        return
    for write in sorted(state.writes, key=_position):
        if isinstance(write, Wipe):
            effects.wipes.append(write)
            continue
        # A State that is not the action's own writes only what is new or changed.
        effects.writes.append(write if state.origin == "action" else write._replace(verb="returns"))
        _may(effects, "may_write", write.key)
    if state.writes_unknown:
        effects.may_write = None


def _surely_written(state: Value) -> frozenset[str]:
    if type(state) is not StateValue or state.writes_unknown or state.doubtful:
        return frozenset()
    sure = [write for write in state.writes - state.unsure if type(write) is Access]
    return state.surely_seen.union(w.key for w in sure if w.verb in _GROWING)


def _position(write: Access | Wipe) -> tuple[int, int, str, str]:
    access = write.access if isinstance(write, Wipe) else write
    return access.site.line, access.site.node.col_offset, access.key, str(access.inner)
