"""Following a function from its start, and summing up what it does to the state."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from typedburr.analysis.api import WRITE_VERBS
from typedburr.analysis.facts import Access, Effects, Gap, TypedUse, Wipe
from typedburr.analysis.interpreter.assembly import interpreter_in
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.machine import TOO_DEEP, Interpreter
from typedburr.analysis.interpreter.core.path_state import NOTED
from typedburr.analysis.interpreter.core.recorder import NotFollowed
from typedburr.analysis.interpreter.core.values import (
    Const,
    Entries,
    Function,
    Instance,
    Items,
    constants,
    parts_of,
)
from typedburr.analysis.interpreter.framework import models
from typedburr.analysis.interpreter.framework.events import (
    Discarded,
    KeyUsed,
    MayRead,
    MayWrite,
    Mutation,
    NeedsModel,
    Read,
    TrailLost,
    Write,
)
from typedburr.analysis.interpreter.framework.parameter_values import parameter_value
from typedburr.analysis.interpreter.framework.values import ModelValue, StateValue
from typedburr.analysis.interpreter.python import calls
from typedburr.analysis.walking import walk

_GROWING = frozenset(WRITE_VERBS.values()) - {"writes"}


class Stage(NamedTuple):
    """A function of an action that is given the state."""

    function: Function
    position: int = 0
    """Which parameter takes the state, not counting ``self``."""
    commits: bool = True
    """Whether the State that it returns is the action's."""
    reduces: bool = False
    """Whether the parameter after the state takes the States of children."""


def own_parameters(function: Function) -> list[str]:
    names = [each.arg for each in function.parameters]
    is_method = function.frame.owner is not None and function.kind != "staticmethod"
    return names[1:] if is_method or function.receiver is not None else names


def follow(
    function: Function, arguments: Mapping[str, Value], *, in_trial: bool = False
) -> tuple[Interpreter, list[Value], list[Value]]:
    """Run ``function`` by itself. It is part of an action if ``arguments`` has the state.

    Gives the interpreter, and for an action each value that it may end with, and each that it
    yields.
    """
    interp = _new_interpreter(function)
    interp.stack.in_action = bool(arguments)
    interp.stack.in_trial = interp.join.keeps_none = in_trial
    interp.join.keeps_options = not arguments
    try:
        function, variables = _start(interp, function)
        frame = calls.enter(interp, function, {**variables, **arguments})
        ends = [*frame.outcomes, *_final_yields(frame)] if arguments else []
        outcomes = [interp.snapshot(interp.force(each)) for each in ends]
        return interp, outcomes, list(chain(*frame.yields.values()))
    except RecursionError:  # nested beyond what we follow, and so unknown
        interp = _new_interpreter(function)
        interp.record(NotFollowed(function.frame.site(function.node), TOO_DEEP))
        return interp, [UNKNOWN], []


def _new_interpreter(function: Function) -> Interpreter:
    interp = interpreter_in(function.frame)
    interp.stack.checked = function.node
    return interp


def _start(interp: Interpreter, function: Function) -> tuple[Function, dict[str, Value]]:
    """The function with its receiver, and what it can assume about its parameters."""
    owner = function.frame.owner
    if owner is not None and function.receiver is None and function.kind != "staticmethod":
        receiver = owner if function.kind == "classmethod" else Instance(owner)
        function = replace(function, receiver=receiver)
    parameters = function.parameters
    variables = {each.arg: parameter_value(interp, function, each) for each in parameters}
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
    return type(value) is Items and not any(map(_may_be_other, parts_of(value)))


def add_events(effects: Effects, interp: Interpreter) -> None:
    for event in interp.recorder.events:
        if type(event) is KeyUsed:
            effects.key_uses.append(event.use)
            if event.checked is not None:
                effects.uses.append(event.checked)
        elif type(event) is MayRead:
            effects.may_read = _including(effects.may_read, event.key)
        elif type(event) is Read:
            effects.reads.append(event.access)
        elif type(event) is MayWrite:
            effects.may_write = _including(effects.may_write, event.key)
        elif type(event) is Write:
            _add_write(effects, event.access)
        elif type(event) is Mutation:
            (effects.mutations if event.certain else effects.edits).append(event.access)
        elif type(event) is Discarded:
            effects.discarded.append(event.access)
        elif type(event) is NotFollowed:
            effects.may_read = effects.may_write = effects.result_keys = None
            effects.gaps.append(Gap(event.site, event.reason))
        elif type(event) is TrailLost:
            effects.gaps.append(event.gap)
        elif type(event) is NeedsModel:
            effects.needs_model = effects.needs_model or event.access


def _add_write(effects: Effects, access: Access) -> None:
    effects.writes.append(access)
    effects.may_write = _including(effects.may_write, access.key)


def _including(keys: set[str] | None, key: str | None) -> set[str] | None:
    """``None`` stands for any key."""
    if keys is None or not key:
        return None
    keys.add(key)
    return keys


def _may_set_keys(decorator: Function) -> bool:
    """Whether one of the user's decorators has code that looks like setting a key."""

    def search() -> bool:
        attributes = (node for node in walk(decorator.node) if type(node) is ast.Attribute)
        return any(each.attr in ("update", "merge") for each in attributes)

    return bool(decorator.frame.module.project.once((decorator.node, "sets"), search))


class Followed(NamedTuple):
    """A stage, once it has been followed."""

    stage: Stage
    interp: Interpreter
    outcomes: list[Value]
    yields: list[Value]


def follow_stages(
    stages: Iterable[Stage],
    state: StateValue,
    inputs: Mapping[str, Value] = {},
    *,
    model_style: bool,
) -> Iterator[Followed]:
    """Those that take a state, each given the result of the one before."""
    result: Value = UNKNOWN
    in_trial = state.contents is not None
    for stage in stages:
        function, position = stage.function, stage.position
        names = own_parameters(function)
        if position >= len(names):
            continue
        own = replace(state, sets_unknown=any(map(_may_set_keys, function.wrappers)))
        arguments: dict[str, Value] = {
            names[position]: ModelValue(own, "own") if model_style else own
        }
        arguments |= {name: value for name, value in inputs.items() if name in names}
        if position == 1:
            arguments[names[0]] = result  # update(result, state)
        if stage.reduces and len(names) > 1:
            arguments[names[1]] = _child_states(function, names[1])
        interp, outcomes, yields = follow(function, arguments, in_trial=in_trial)
        yield Followed(stage, interp, outcomes, yields)
        result = interp.join.all(o for o in outcomes if stage.commits or type(o) is not StateValue)
        result = UNKNOWN if type(result) is not Entries else result if in_trial else _bare(result)


def _child_states(reduce: Function, name: str) -> Value:
    parameter = next(each for each in reduce.parameters if each.arg == name)
    declared = parameter_value(interpreter_in(reduce.frame), reduce, parameter)
    state = declared.rest if type(declared) is Items else None
    model = state.model if type(state) is StateValue else None
    site = reduce.frame.site(reduce.node)
    return Items("tuple", rest=StateValue("parameter", model, application=site))


def action_effects(stages: list[Stage], followed: list[Followed]) -> Effects:
    effects = Effects()
    if len(followed) < len(stages) or not stages:
        effects.may_read = effects.may_write = effects.result_keys = None
    for number, (stage, interp, outcomes, _) in enumerate(followed):
        function = stage.function
        for outcome in ends_of(outcomes) if stage.commits else ():
            _commit(effects, interp, outcome, function)
        if not stage.position:
            _add_results(effects, interp, stage, outcomes)
        add_events(effects, interp)
        if function.wrapped:
            effects.may_read = effects.may_write = effects.result_keys = None
            reason = "it has a decorator that is not followed"
            effects.gaps.append(Gap(function.frame.site(function.node), reason))
        elif number == 0 or interp.path.alive:
            effects.always_reads |= interp.path.store[NOTED].intersection(*interp.path.failures)
    effects.returns = effects.returns and all(each.outcomes for each in followed)
    effects.uses = _without_spare_keys(effects)
    return effects


def _add_results(
    effects: Effects, interp: Interpreter, stage: Stage, outcomes: list[Value]
) -> None:
    for outcome in ends_of(outcomes):
        if stage.commits and _is_pair(outcome):
            outcome = interp.force(parts_of(outcome)[0])
        elif type(outcome) is Const or (
            isinstance(outcome, (StateValue, ModelValue)) and not _may_be_other(outcome)
        ):
            continue
        if type(outcome) is not Entries or outcome.rest is not None:
            effects.result_keys = None
        elif effects.result_keys is not None:
            effects.result_keys.update(str(entry.key) for entry in outcome.entries)


def _may_be_other(value: Value) -> bool:
    state = value.state if type(value) is ModelValue else value
    return type(state) is StateValue and state.may_be_other


def _without_spare_keys(effects: Effects) -> list[TypedUse]:
    """A State that the action does not return, such as a child's, may have keys of its own."""
    written = {use.access.key for use in effects.uses if use.access.verb in WRITE_VERBS.values()}
    spare = written - {access.key for access in effects.writes + effects.reads}
    return [
        use
        for use in effects.uses
        if use.access.key not in spare or not (use.model and use.model.lacks(use.access.key))
    ]


def _bare(result: Entries) -> Entries:
    """The keys of what ``run`` returned, which is all that ``update`` needs of it."""
    entries = tuple(entry._replace(value=UNKNOWN) for entry in result.entries)
    return Entries(entries, result.rest and UNKNOWN)


def ends_of(outcomes: list[Value]) -> Iterator[Value]:
    """With the pairs in a generator that a stream returns, instead of being one."""
    yield from outcomes
    for outcome in outcomes:
        if type(outcome) is Items and outcome.kind == "list":
            yield from (part for part in parts_of(outcome) if type(part) is Items)


def _is_pair(value: Value) -> bool:
    return type(value) is Items and value.kind == "tuple" and len(value.items) == 2


def state_in(interp: Interpreter, outcome: Value) -> Value | None:
    """``None`` for a streamed item, and for a path that forgets to return."""
    if _is_pair(outcome):
        outcome = interp.force(parts_of(outcome)[1])
    return None if type(outcome) is Const or type(outcome) is Entries else outcome


def _commit(effects: Effects, interp: Interpreter, end: Value, function: Function) -> None:
    """Count what one ``return`` or ``yield`` hands to the application."""
    if (outcome := state_in(interp, end)) is None:
        return
    effects.returns = True
    kept = _surely_written(outcome.state if type(outcome) is ModelValue else outcome)
    effects.always_writes = kept if effects.always_writes is None else kept & effects.always_writes
    if type(outcome) is Instance and (model := models.model_of(interp, outcome.cls)) is not None:
        arguments = outcome.arguments
        fields = [entry for entry in arguments.keywords if entry.key in model.fields]
        writes = frozenset(Access(str(entry.key), "returns", entry.site) for entry in fields)
        exact = (
            arguments.all_keywords and len(fields) == len(arguments.keywords) and not model.derives
        )
        exact = exact and outcome not in interp.path.touched
        outcome = StateValue("other", writes=writes, writes_unknown=not exact)
    state = outcome.state if type(outcome) is ModelValue else outcome
    if type(state) is not StateValue or state.may_be_other:
        reason = "the State that it returns is not followed"
        effects.gaps.append(Gap(function.frame.site(function.node), reason))
    if type(state) is not StateValue:
        effects.may_write = None
        return
    for write in sorted(state.writes, key=_position):
        if isinstance(write, Wipe):
            effects.wipes.append(write)
            continue
        # A State that is not the action's own writes only what is new or changed.
        _add_write(effects, write if state.origin == "action" else write._replace(verb="returns"))
    if state.writes_unknown:
        effects.may_write = None


def _surely_written(state: Value) -> frozenset[str]:
    if type(state) is not StateValue or state.writes_unknown or state.may_be_other:
        return frozenset()
    sure = [write for write in state.writes - state.unsure if type(write) is Access]
    return state.surely_seen.union(w.key for w in sure if w.verb in _GROWING)


def _position(write: Access | Wipe) -> tuple[int, int, str, str]:
    access = write.access if isinstance(write, Wipe) else write
    return access.site.line, access.site.node.col_offset, access.key, str(access.inner)
