"""``missing-write``."""

from collections.abc import Iterator

from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.rules.base import Rule, subject
from typedburr.wording import quoted

NAME = "missing-write"


def on_action(action: ActionFacts) -> Iterator[Finding]:
    effects = action.effects
    if effects.may_write is None or not effects.returns:
        return
    for key, site in action.declaration.writes or ():
        if key not in effects.may_write and all(key in wipe.kept for wipe in effects.wipes):
            problem = f"{subject(action)} has {quoted(key)} in writes, but never writes it"
            yield Finding(NAME, problem, site, None, "write it, or take it out", action.name, key)


RULE = Rule(
    NAME,
    summary="A key in `writes` that no path through the action writes.",
    explanation="""\
`writes` means "may write", so a write on one path is enough. A key that no path writes raises
`MissingWriteError` unless the state has it already, and misleads the reader if it does. An action
that can only raise is not reported.""",
    reported="""\
@action(reads=[], writes=["reply", "turns"])  # E: missing-write
def answer(state: State[Chat]) -> State[Chat]:
    return state.update(reply="Hello")
""",
    silent="""\
@action(reads=["reply"], writes=["turns"])
def count(state: State[Chat]) -> State[Chat]:
    return state.increment(turns=1) if state["reply"] else state
""",
    on_action=on_action,
)
