"""``unknown-input``."""

from collections.abc import Iterator

from typedburr.analysis.api import ANSWERING_METHODS
from typedburr.analysis.facts import CallFacts, Finding, Node
from typedburr.analysis.rules.base import Rule
from typedburr.wording import listed, near_match, quoted

NAME = "unknown-input"


def takers(call: CallFacts) -> list[Node] | None:
    """The actions that the call's values are for: an answer's wait, and a run's do not."""
    nodes = call.graph.every_node
    if nodes is None or call.method == "bind":
        return nodes
    is_answer = call.method in ANSWERING_METHODS
    return [node for node in nodes if node.waits in (None, is_answer)]


def on_call(call: CallFacts) -> Iterator[Finding]:
    nodes = takers(call) if call.inputs else None
    if nodes is None or any(node.inputs is None for node in nodes):
        return
    inputs = {name for node in nodes for name in node.inputs or ()}
    taken = sorted(name for name in inputs if not name.startswith("__"))
    for name, site in (each.name for each in call.inputs if each.name.text not in taken):
        near, remedy = near_match(name, taken), f"the inputs are {listed(taken)}"
        waiting = [n for n in call.graph.every_node or () if n.waits and name in (n.inputs or ())]
        if call.method == "bind":
            problem = f"Action {quoted(nodes[0].name.text)} has no parameter {quoted(name)} to bind"
        elif call.method in ANSWERING_METHODS:
            problem = f"No waiting action takes {quoted(name)} in its answer"
        elif waiting:
            problem = f"Action {quoted(waiting[0].name.text)} takes {quoted(name)} from an answer"
            near, remedy = None, "pass it to app.answer(), not in inputs="
        else:
            problem = f"No action takes the input {quoted(name)}"
        yield Finding(NAME, problem, site, near, remedy, key=name)


RULE = Rule(
    NAME,
    summary="A name in `inputs=`, in an answer or in `.bind()` that no action takes.",
    explanation="""\
An action's inputs are its parameters after the state, less those that are bound. An action with
`**kwargs` takes any. A sub-graph or a parallel action takes those of its children. An action with
`waits=True` takes its inputs from `app.answer()`, and never from `inputs=`.""",
    reported="""\
app = ApplicationBuilder().with_actions(greet).with_entrypoint("greet").build()
app.run(halt_after=["greet"], inputs={"nmae": "world"})  # E: unknown-input
""",
    silent="""\
app = ApplicationBuilder().with_actions(greet).with_entrypoint("greet").build()
app.run(halt_after=["greet"], inputs={"name": "world"})
""",
    on_call=on_call,
)
