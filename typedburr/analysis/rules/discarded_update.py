"""``discarded-update``."""

from collections.abc import Iterator

from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.rules.base import Rule, subject, where

NAME = "discarded-update"


def on_action(action: ActionFacts) -> Iterator[Finding]:
    for access in action.effects.discarded:
        problem = f"{subject(action)} drops the new State that {access.verb}() returns"
        remedy = "assign or return it, as a State never changes in place"
        yield Finding(NAME, problem + where(access), access.site, None, remedy, action.name)


RULE = Rule(
    NAME,
    summary="The result of `state.update(...)` or the like is dropped.",
    explanation="""\
A State is immutable: `update`, `append`, `extend`, `increment`, `wipe`, `merge` and `subset` return
a new one. As a statement by itself such a call does nothing, and nor does a helper that returns
the changed State.""",
    reported="""\
@action(reads=[], writes=["reply"])
def answer(state: State[Chat]) -> State[Chat]:
    state.update(reply="Thinking")  # E: discarded-update
    return state.update(reply="Hello")
""",
    silent="""\
@action(reads=[], writes=["reply"])
def answer(state: State[Chat]) -> State[Chat]:
    result = {"reply": "Thinking"}
    result.update(reply="Hello")
    return state.update(**result)
""",
    on_action=on_action,
)
