"""``undeclared-read``."""

from collections.abc import Iterator

from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.rules.base import Rule, subject, texts, where
from typedburr.wording import near_match, undeclared

NAME = "undeclared-read"


def on_action(action: ActionFacts) -> Iterator[Finding]:
    declared = action.declaration
    if (
        declared.reads is None
        or action.requires is None
        or (action.model_style and declared.writes is None)
    ):
        return
    reads, writes = texts(declared.reads), texts(declared.writes)
    for access in action.effects.reads:
        key = access.key
        if key in texts(action.requires):
            continue
        if key in reads or key.startswith("__") or (action.model_style and key in writes):
            continue
        is_real = key in writes or (action.model is not None and key in action.model.fields)
        problem = undeclared(subject(action), "reads", key, "reads", reads) + where(access)
        suggestion = None if is_real else near_match(key, reads)
        yield Finding(NAME, problem, access.site, suggestion, "add it to reads", action.name, key)


RULE = Rule(
    NAME,
    summary="An action reads a key that it cannot see.",
    explanation="""\
An action sees the keys in `reads` and those that it has itself set in this step; in the model
style also the fields in `writes`. Any other key raises `UndeclaredReadError`, also through `.get`
and `in`. A read in a helper is reported at the call.""",
    reported="""\
@action(reads=["reply"], writes=["turns"])
def count(state: State[Chat]) -> State[Chat]:
    return state.update(turns=len(state["history"]))  # E: undeclared-read
""",
    silent="""\
@action(reads=[], writes=["reply", "turns"])
def count(state: State[Chat]) -> State[Chat]:
    state = state.update(reply="Hello")
    return state.update(turns=len(state["reply"]))
""",
    on_action=on_action,
)
