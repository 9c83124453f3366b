"""``state-mutation``."""

from collections.abc import Iterator

from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.rules.base import Rule, subject, texts, where
from typedburr.wording import quoted

NAME = "state-mutation"


def on_action(action: ActionFacts) -> Iterator[Finding]:
    effects, writes = action.effects, action.declaration.writes
    # An object that is held by reference may be edited, if the action then writes its key.
    edits = [
        e for e in effects.edits if writes is not None and e.key and e.key not in texts(writes)
    ]
    for access in effects.mutations + edits:
        what = f"the value of {quoted(access.key)}" if access.key else "a value from the state"
        problem = f"{subject(action)} changes {what} in place{where(access)}"
        remedy = "use state.append(), or edit a copy.deepcopy() and pass it to state.update()"
        yield Finding(NAME, problem, access.site, None, remedy, action.name, access.key)


RULE = Rule(
    NAME,
    summary="A value read from the state is changed in place.",
    explanation="""\
Lists, deques, dicts, sets, dataclasses and models in a State are frozen at every depth, and
changing one raises `StateMutationError`. That holds for the items of a shallow copy too. Functions
such as `heapq.heappush` get past the freezing, so this rule is the only guard against them.""",
    reported="""\
@action(reads=["history"], writes=["turns"])
def count(state: State[Chat]) -> State[Chat]:
    history = state["history"]
    history.append("Hello")  # E: state-mutation
    return state.update(turns=len(history))
""",
    silent="""\
@action(reads=["history"], writes=["history"])
def remember(state: State[Chat]) -> State[Chat]:
    history = state["history"].copy()
    history.append("Hello")
    return state.update(history=history)
""",
    on_action=on_action,
)
