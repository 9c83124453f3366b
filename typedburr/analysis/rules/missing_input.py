"""``missing-input``."""

from collections.abc import Iterator

from typedburr.analysis.api import ANSWERING_METHODS, RUNNING_METHODS
from typedburr.analysis.facts import CallFacts, Finding, Node
from typedburr.analysis.layout import TAG, Layout
from typedburr.analysis.reaching import first_actions, sure_to_run
from typedburr.analysis.rules import unknown_action, unknown_input
from typedburr.analysis.rules.base import Rule, texts
from typedburr.wording import quoted

NAME = "missing-input"


def on_call(call: CallFacts) -> Iterator[Finding]:
    if call.is_quiet or not call.all_inputs or any(unknown_input.on_call(call)):
        return  # a misspelt name is one mistake, not two
    passed = {each.name.text for each in call.inputs}
    if call.method in ANSWERING_METHODS:
        waiting = unknown_input.takers(call) or []
        takers = [n for n in waiting if n.inputs is None or n.inputs >= passed]
        if len(takers) == 1 and takers[0].waits:
            yield from _findings(call, takers[0], passed, "add it to the answer")
    elif call.method in RUNNING_METHODS and not any(unknown_action.on_call(call)):
        for node in _sure_to_run(call, passed):
            remedy = "pass it in inputs=, fix it with .bind(), or halt before the action"
            yield from _findings(call, node, passed, remedy)


def _lacking(node: Node, passed: set[str]) -> list[str]:
    return [each.name for each in node.parameters if each.required and each.name not in passed]


def _sure_to_run(call: CallFacts, passed: set[str]) -> Iterator[Node]:
    def is_wanted(node: Node) -> bool:
        return bool(_lacking(node, passed) or (node.children and node.children.is_subgraph))

    def through(layout: Layout, first: str, before: list[str], after: list[str]) -> Iterator[Node]:
        for node in filter(is_wanted, sure_to_run(layout, first, before, after)):
            yield node
            for child in node.child_graphs:
                if len(child.entrypoints) == 1 and child.ends_after is not None:
                    inner = Layout(child)
                    ends = inner.members(texts(child.ends_after))
                    yield from through(inner, child.entrypoints[0].text, [], ends)

    if not any(map(is_wanted, call.graph.nodes)):
        return
    layout = Layout(call.graph)
    before, after = (layout.members(call.halts(role)) for role in ("halt_before", "halt_after"))
    has_tags = any(name.text.startswith(TAG) for _, name in call.actions)
    runs_on = call.runs_on and call.all_actions and (layout.all_tags or not has_tags)
    for first in first_actions(call, layout):
        yield from through(layout, first, before, after if runs_on else [first])


def _findings(call: CallFacts, node: Node, passed: set[str], remedy: str) -> Iterator[Finding]:
    name = node.name.text
    for key in _lacking(node, passed):
        problem = f"Action {quoted(name)} needs the input {quoted(key)}, which is not passed"
        yield Finding(NAME, problem, call.site, None, remedy, name, key)


RULE = Rule(
    NAME,
    summary="A call is sure to reach an action, and does not pass an input that it needs.",
    explanation="""\
A parameter without a default is a required input, unless it is bound. The first call of a new
application starts at its entrypoint. Any other call is taken to start at the only action that takes
one of its inputs. From there, the rule looks at the actions that lie on every path to a halt. An
answer needs every required parameter of the action that waits for it.""",
    reported="""\
@action(reads=[], writes=["history"])
def listen(state: State, text: str) -> State:
    return state.append(history=text)


builder = ApplicationBuilder().with_actions(greet, listen).with_transitions(("greet", "listen"))
app = builder.with_entrypoint("greet").build()
app.run(halt_after=["listen"])  # E: missing-input
""",
    silent="""\
@action(reads=[], writes=["history"])
def listen(state: State, text: str) -> State:
    return state.append(history=text)


builder = ApplicationBuilder().with_actions(greet, listen).with_transitions(("greet", "listen"))
app = builder.with_entrypoint("greet").build()
app.run(halt_before=["listen"])
app.run(halt_after=["listen"], inputs={"text": "Hello"})
""",
    on_call=on_call,
)
