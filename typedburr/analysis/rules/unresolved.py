"""``unresolved``."""

from collections.abc import Iterator

from typedburr.analysis.facts import Finding, Survey
from typedburr.analysis.rules.base import Rule
from typedburr.wording import quoted

NAME = "unresolved"


def on_module(found: Survey) -> Iterator[Finding]:
    for kind, subject, site, reason in found.unresolved:
        name = getattr(subject.node, "name", None)
        what = f"Action {quoted(name)}" if name else f"The {kind}"
        yield Finding(NAME, f"{what} is checked only in part: {reason}", site, action=name)


RULE = Rule(
    NAME,
    summary="An action, a graph or a running call was not followed to the end.",
    explanation="""\
The checks report only what is certain, so they say nothing about what they cannot follow, such as
a computed key or a State that is handed to a library. This rule shows where the trail was lost, and
why. The run time still enforces the contract there. Turn the rule on with
`extend-select = ["unresolved"]` in `[tool.typedburr]`.""",
    reported="""\
@action(reads=["reply"], writes=["turns"])
def count(state: State, key: str) -> State:
    return state.update(turns=len(state[key]))  # E: unresolved
""",
    silent="""\
@action(reads=["reply"], writes=["turns"])
def count(state: State) -> State:
    return state.update(turns=len(state["reply"]))
""",
    on_module=on_module,
    opt_in=True,
)
