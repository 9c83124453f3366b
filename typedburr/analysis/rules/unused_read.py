"""``unused-read``."""

from collections.abc import Iterator

from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.rules.base import Rule, subject
from typedburr.wording import quoted

NAME = "unused-read"


def on_action(action: ActionFacts) -> Iterator[Finding]:
    used = action.effects.may_read
    for key, site in action.declaration.reads or ():
        if used is not None and key not in used:
            problem = f"{subject(action)} has {quoted(key)} in reads, but never reads it"
            yield Finding(NAME, problem, site, None, "take it out", action.name, key)


RULE = Rule(
    NAME,
    summary="A key in `reads` that the action never reads.",
    explanation="""\
It does no harm, but widens the contract for nothing: `append`, `extend` and `increment` need a key
in `writes` only. Turn the rule on with `extend-select = ["unused-read"]` in `[tool.typedburr]`.""",
    reported="""\
@action(reads=["turns"], writes=["turns"])  # E: unused-read
def count(state: State[Chat]) -> State[Chat]:
    return state.increment(turns=1)
""",
    silent="""\
@action(reads=["turns"], writes=["turns"])
def count(state: State[Chat]) -> State[Chat]:
    return state.update(turns=state["turns"] + 1)
""",
    on_action=on_action,
    opt_in=True,
)
