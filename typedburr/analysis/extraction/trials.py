"""Trials: following an action or a ``lmda`` again, given what some of its keys hold."""

from collections.abc import Mapping
from functools import cache

from typedburr.analysis.extraction.declarations import inputs_of
from typedburr.analysis.extraction.effects import Followed, Stage, ends_of, follow_stages, state_in
from typedburr.analysis.facts import Outcome, TryAction
from typedburr.analysis.facts.actions import Bound
from typedburr.analysis.interpreter.assembly import interpreter_in
from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import NotFollowed
from typedburr.analysis.interpreter.core.values import Entries, Function, Instance
from typedburr.analysis.interpreter.framework import models
from typedburr.analysis.interpreter.framework.events import ContentsLost, MayWrite
from typedburr.analysis.interpreter.framework.key_contents import Case, KeyContents
from typedburr.analysis.interpreter.framework.values import ModelValue, StateValue
from typedburr.analysis.interpreter.python import branching

_MOST_CHOICES = 16


def trial_of(stages: list[Stage], model: Class | None, *, model_style: bool) -> TryAction:
    @cache
    def outcomes(start: KeyContents, bound: Bound) -> tuple[Outcome, ...] | None:
        state = StateValue("action", model, contents=start)
        cases: set[Case] | None = set()
        for inputs in _choices_of(stages[0].function) if stages else [{}]:
            followed = list(
                follow_stages(stages, state, inputs | dict(bound), model_style=model_style)
            )
            found = _cases(followed, start) if len(followed) == len(stages) else None
            cases = None if cases is None or found is None else cases | found
        return None if cases is None else tuple(map(dict, sorted(cases, key=_spelling)))

    def trial(
        watched: frozenset[str], assumed: Mapping[str, object], bound: Bound
    ) -> tuple[Outcome, ...] | None:
        return outcomes(KeyContents(watched, frozenset(assumed.items())), bound)

    return trial


def _choices_of(function: Function) -> list[dict[str, Value]]:
    """Each value of the inputs that are a ``Literal`` or an enum, as its branches may cover all."""
    interp, ways = interpreter_in(function.frame), [dict[str, Value]()]
    for parameter in inputs_of(function).parameters:
        options = [models.constant_for(interp, each) for each in parameter.shape().choices]
        if 0 < len(options) * len(ways) <= _MOST_CHOICES:
            ways = [{**way, parameter.name: option} for way in ways for option in options]
    return ways


def _cases(followed: list[Followed], start: KeyContents) -> set[Case] | None:
    if not any(each.stage.commits for each in followed) or any(map(_is_lost, followed)):
        return None
    if not all(each.outcomes for each in followed):
        return set()  # it can only raise
    cases: set[Case] = set()
    for stage, interp, outcomes, _ in followed:
        for outcome in ends_of(outcomes) if stage.commits else ():
            if (state := state_in(interp, outcome)) is not None:
                if (found := _contents(interp, state, start).cases) is None:
                    return None
                cases |= found
    return cases


def _spelling(case: Case) -> list[tuple[str, list[str]]]:
    """Sets have no order, and every run has to show the same path."""
    return sorted((key, sorted(map(repr, options))) for key, options in case)


def _is_lost(followed: Followed) -> bool:
    events = followed.interp.recorder.events
    is_lost = any(isinstance(event, (ContentsLost, NotFollowed)) for event in events)
    return is_lost or followed.stage.function.wrapped


def _contents(interp: Interpreter, value: Value, start: KeyContents) -> KeyContents:
    if type(value) is Instance and value.arguments.all_keywords:  # a fresh model
        return start.written("returns", Entries(value.arguments.keywords))
    if type(value) is ModelValue and MayWrite() in interp.recorder.of_type(MayWrite):
        return start.lost()  # unknown code may have set any field
    state = value.state if type(value) is ModelValue else value
    if type(state) is not StateValue or state.contents is None or state.may_be_other:
        return start.lost()
    return state.contents if state.origin == "action" else start.merged(state.contents)


def answer_of(function: Function, assumed: Mapping[str, object]) -> bool | None:
    """What the function of a ``lmda`` says, if ``assumed`` decides that."""
    contents = KeyContents(frozenset(), frozenset(assumed.items()))
    state = StateValue("action", contents=contents)
    followed = list(follow_stages([Stage(function)], state, model_style=False))
    if not followed or _is_lost(followed[0]):
        return None
    answers = {branching.truth(outcome) for outcome in followed[0].outcomes}
    return answers.pop() if len(answers) == 1 else None
