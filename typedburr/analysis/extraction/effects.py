"""Following a function from its start, and summing up what it does to the state."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from typedburr.analysis.facts import Access, Effects, Wipe
from typedburr.analysis.interpreter import annotations, calls
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import ALWAYS_READ
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Const,
    Entries,
    Function,
    Instance,
    Items,
    ModelValue,
    StateValue,
    Value,
)

_LISTS = {
    "read": "reads",
    "write": "writes",
    "mutation": "mutations",
    "edit": "edits",
    "discarded": "discarded",
    "use": "uses",
}


class Entry(NamedTuple):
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


def follow(function: Function, given: dict[str, Value]) -> tuple[Run, list[Value]]:
    """Run ``function`` by itself. Gives the run, and all that it returned or yielded."""
    owner = function.frame.owner
    if owner is not None and function.receiver is None and function.kind != "staticmethod":
        function = replace(
            function, receiver=owner if function.kind == "classmethod" else Instance(owner)
        )
    parameters = annotations.parameters(function)
    variables = {each.arg: annotations.parameter_value(function.frame, each) for each in parameters}
    for collector in (function.node.args.vararg, function.node.args.kwarg):
        if collector is not None:
            variables[collector.arg] = UNKNOWN
    if function.receiver is not None and parameters:
        variables[parameters[0].arg] = function.receiver
    run = Run(function.frame.module, "function", function.frame)
    run.entered = function.node
    frame = calls.enter(run, function, variables | given)
    return run, [*frame.outcomes, *(frame.yields or ())]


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
    entries: Iterable[Entry], model: Class | None, *, model_style: bool
) -> tuple[Effects, list[Run]]:
    effects, runs = Effects(), []
    result: Value = UNKNOWN
    can_return = True
    for function, position, commits in entries:
        names = own_parameters(function)
        if position >= len(names):
            effects.may_read = effects.may_write = None
            continue
        state = StateValue("action", model)
        given = {names[position]: ModelValue(state, "own") if model_style else state}
        if position == 1:
            given[names[0]] = result  # update(result, state)
        run, outcomes = follow(function, given)
        runs.append(run)
        outcomes = [run.snapshot(run.force(outcome)) for outcome in outcomes]
        result = run.join.all(o for o in outcomes if commits or type(o) is not StateValue)
        result = UNKNOWN if type(result) is not Entries else _bare(result)
        for outcome in outcomes if commits else ():
            _commit(effects, run, outcome)
        add_events(effects, run)
        can_return = can_return and bool(outcomes)
        if function.wrapped:
            effects.may_read = effects.may_write = None
        elif len(runs) == 1 or run.alive:
            effects.always_reads |= run.store[ALWAYS_READ].intersection(*run.failures)
    effects.returns = effects.returns and can_return
    return effects, runs


def _bare(result: Entries) -> Entries:
    """The keys of what ``run`` returned, which is all that ``update`` needs of it."""
    entries = tuple(entry._replace(value=UNKNOWN) for entry in result.entries)
    return Entries(entries, result.rest and UNKNOWN)


def _commit(effects: Effects, run: Run, outcome: Value) -> None:
    """Count what one ``return`` or ``yield`` hands to the application."""
    if type(outcome) is Items and outcome.kind == "tuple" and len(outcome.items) == 2:
        outcome = run.force(outcome.items[1])
    if type(outcome) is Const or type(outcome) is Entries:
        return  # a streamed item, or a path that forgets to return
    effects.returns = True
    if type(outcome) is Instance and (model := outcome.cls.as_model()) is not None:
        given = outcome.arguments
        fields = [entry for entry in given.keywords if entry.key in model.fields]
        writes = frozenset(Access(str(entry.key), "returns", entry.site) for entry in fields)
        exact = given.all_keywords and len(fields) == len(given.keywords) and not model.derives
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
        foreign = state.origin != "action" and write.verb != "deletes"
        if foreign or state.origin == "action":
            effects.writes.append(write._replace(verb="returns") if foreign else write)
            _may(effects, "may_write", write.key)
    if state.writes_unknown:
        effects.may_write = None


def _position(write: Access | Wipe) -> tuple[int, int, str, str]:
    access = write.access if isinstance(write, Wipe) else write
    return access.site.line, access.site.node.col_offset, access.key, str(access.inner)
