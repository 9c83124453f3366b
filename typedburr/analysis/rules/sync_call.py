"""``sync-call``."""

from collections.abc import Iterator

from typedburr.analysis.api import SYNC_METHODS
from typedburr.analysis.facts import CallFacts, Finding
from typedburr.analysis.rules.base import Rule
from typedburr.wording import quoted

NAME = "sync-call"


def on_call(call: CallFacts) -> Iterator[Finding]:
    if call.method not in SYNC_METHODS or call.is_quiet:
        return
    for node in call.graph.nodes:
        if node.certain and node.action is not None and node.action.is_async:
            problem = f"{call.method}() cannot run the async action {quoted(node.name.text)}"
            yield Finding(NAME, problem, call.site, None, f"use a{call.method}()", node.name.text)
            return


RULE = Rule(
    NAME,
    summary="A sync running method is called on an application with an async action.",
    explanation="""\
`run`, `step`, `iterate`, `stream_result`, `stream_iterate` and `events` refuse such an application
before anything runs, even if the call would not reach that action. Their async twins run sync and
async actions alike.""",
    reported="""\
@action(reads=[], writes=["reply"])
async def answer(state: State) -> State:
    return state.update(reply="Hello")


app = ApplicationBuilder().with_actions(answer).with_entrypoint("answer").build()
app.run(halt_after=["answer"])  # E: sync-call
""",
    silent="""\
@action(reads=[], writes=["reply"])
async def answer(state: State) -> State:
    return state.update(reply="Hello")


async def main() -> None:
    app = ApplicationBuilder().with_actions(answer).with_entrypoint("answer").build()
    await app.arun(halt_after=["answer"])
""",
    on_call=on_call,
)
