"""``input-type``."""

from collections.abc import Iterator

from typedburr.analysis.facts import UNKNOWN_SHAPE, CallFacts, Finding, Node, Shape
from typedburr.analysis.fitting import is_accepted
from typedburr.analysis.rules import unknown_input
from typedburr.analysis.rules.base import Rule, described, options, shown
from typedburr.wording import near_match, quoted

NAME = "input-type"


def on_call(call: CallFacts) -> Iterator[Finding]:
    spelt_out = [each for each in call.inputs if each.literal is not None]
    is_validated = call.method != "bind" and not call.is_quiet
    nodes = unknown_input.takers(call) if spelt_out and is_validated else None
    for (name, _), site, given, _ in spelt_out if nodes else ():
        takers = [node for node in nodes or () if node.inputs is None or name in node.inputs]
        shapes = [_shape(node, name) for node in takers]
        # Of several actions that take it, the call may reach only one.
        if given is None or not takers or any(is_accepted(given, shape) for shape in shapes):
            continue
        action = takers[0].name.text
        problem = (
            f"{shown(given.value)} does not fit the input {quoted(name)} of action {quoted(action)}"
        )
        near = near_match(
            given.value, [each for each in options(shapes[0]) if isinstance(each, str)]
        )
        remedy = f"it takes {described(shapes[0])}"
        yield Finding(NAME, problem, site, near, remedy, action, name)


def _shape(node: Node, name: str) -> Shape:
    return next((each.shape() for each in node.parameters if each.name == name), UNKNOWN_SHAPE)


RULE = Rule(
    NAME,
    summary="An input cannot fit its parameter.",
    explanation="""\
The run time validates each input that is annotated as plain data, and raises `InputError` for a
misfit. A literal may be anything that pydantic converts, such as `"3"` for an `int`. Both checkers
look at literals, in `inputs=` and in answers. mypy also looks at any value whose type it knows.""",
    reported="""\
app = ApplicationBuilder().with_actions(greet).with_entrypoint("greet").build()
app.run(halt_after=["greet"], inputs={"name": None})  # E: input-type
""",
    silent="""\
app = ApplicationBuilder().with_actions(greet).with_entrypoint("greet").build()
app.run(halt_after=["greet"], inputs={"name": "world"})
""",
    on_call=on_call,
)
