"""``unknown-input``."""

from collections.abc import Iterator

from typedburr.analysis.facts import CallFacts, Finding
from typedburr.analysis.rules.base import Rule
from typedburr.wording import listed, near_match, quoted

NAME = "unknown-input"


def on_call(call: CallFacts) -> Iterator[Finding]:
    nodes = call.graph.nodes
    if not (call.inputs and call.graph.all_nodes) or any(node.inputs is None for node in nodes):
        return
    inputs = {name for node in nodes for name in node.inputs or ()}
    taken = sorted(name for name in inputs if not name.startswith("__"))
    for name, site in call.inputs:
        if name in taken:
            continue
        if call.binds:
            problem = f"Action {quoted(nodes[0].name.text)} has no parameter {quoted(name)} to bind"
        else:
            problem = f"No action takes the input {quoted(name)}"
        remedy = f"the inputs are {listed(taken)}"
        yield Finding(NAME, problem, site, near_match(name, taken), remedy, key=name)


RULE = Rule(
    NAME,
    summary="A name in `inputs=` or `.bind()` that no action takes.",
    explanation="""\
An action's inputs are its parameters after the state, less those that are bound. An action with
`**kwargs`, and a parallel action, takes any.""",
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
