"""``unmet-requirement``."""

from collections.abc import Iterator

from typedburr.analysis.facts import Finding, Survey
from typedburr.analysis.rules.base import Rule
from typedburr.wording import quoted

NAME = "unmet-requirement"


def on_module(found: Survey) -> Iterator[Finding]:
    for node, key, is_missing, route, cause, graph in found.unmet:
        name, site = node.name
        how = "missing" if is_missing else "None"
        problem = (
            f"Action {quoted(name)} requires {quoted(key)}, which is {how} on the path "
            f"start -> {' -> '.join(route)}: {cause}"
        )
        guard = "" if is_missing else f", or guard the transition by when({key}__isnot=None)"
        remedy = f"write it on every path{guard}"
        yield Finding(NAME, problem, site, None, remedy, name, key, unless_updated=True).brought_to(
            graph
        )


RULE = Rule(
    NAME,
    summary="On some path, a key in an action's `requires` is still missing or `None`.",
    explanation="""\
The message shows the path, on which the step would raise `RequirementError`. A write of any value
other than a spelt-out `None` meets a requirement. So does a condition on the way, such as
`when(plan__isnot=None)`, `expr("plan")`, or an earlier transition's `when(plan=None)`. A write on
some of an action's paths only, a `wipe` and a transition by `on_error` do not. The proof follows
loops, sub-graphs, and an application that is resumed at its entrypoint. It knows that a flag such
as `ok=True` goes with the key that the same action writes.""",
    reported="""\
@action(reads=[], writes=["history"], requires=["reply"])
def remember(state: State) -> State:
    return state.append(history=state["reply"])


app = (
    ApplicationBuilder()
    .with_state(reply=None, quiet=False)
    .with_actions(greet, wait=Result())
    .with_actions(remember)  # E: unmet-requirement
    .with_transitions(
        ("wait", "remember", when(quiet=True)),
        ("wait", "greet"),
        ("greet", "remember"),
    )
    .with_entrypoint("wait")
    .build()
)
""",
    silent="""\
@action(reads=[], writes=["history"], requires=["reply"])
def remember(state: State) -> State:
    return state.append(history=state["reply"])


app = (
    ApplicationBuilder()
    .with_state(reply=None)
    .with_actions(greet, remember, wait=Result())
    .with_transitions(
        ("wait", "greet", when(reply=None)),
        (["wait", "greet"], "remember"),
    )
    .with_entrypoint("wait")
    .build()
)
""",
    on_module=on_module,
)
