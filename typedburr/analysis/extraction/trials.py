"""Trials: following an action or a ``lmda`` again, given what some of its keys hold."""

from collections.abc import Mapping

from typedburr.analysis.extraction.effects import Followed, Stage, ends_of, follow_stages, state_in
from typedburr.analysis.facts import Outcome, TryAction
from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import NotFollowed
from typedburr.analysis.interpreter.core.values import Entries, Function, Instance
from typedburr.analysis.interpreter.framework.events import ContentsLost, MayWrite
from typedburr.analysis.interpreter.framework.key_contents import Case, KeyContents
from typedburr.analysis.interpreter.framework.values import ModelValue, StateValue
from typedburr.analysis.interpreter.python import branching


def trial_of(stages: list[Stage], model: Class | None, *, model_style: bool) -> TryAction:
    known: dict[KeyContents, tuple[Outcome, ...] | None] = {}

    def trial(watched: frozenset[str], assumed: Mapping[str, object]) -> tuple[Outcome, ...] | None:
        start = KeyContents(watched, frozenset(assumed.items()))
        if start not in known:
            state = StateValue("action", model, contents=start)
            followed = list(follow_stages(stages, state, model_style=model_style))
            known[start] = _outcomes(followed, start) if len(followed) == len(stages) else None
        return known[start]

    return trial


def _outcomes(followed: list[Followed], start: KeyContents) -> tuple[Outcome, ...] | None:
    if not any(each.stage.commits for each in followed) or any(map(_is_lost, followed)):
        return None
    if not all(each.outcomes for each in followed):
        return ()  # it can only raise
    cases: set[Case] = set()
    for stage, interp, outcomes, _ in followed:
        for outcome in ends_of(outcomes) if stage.commits else ():
            if (state := state_in(interp, outcome)) is not None:
                if (found := _contents(interp, state, start).cases) is None:
                    return None
                cases |= found
    return tuple(dict(case) for case in sorted(cases, key=_spelling))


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
