import json

from steps import Essay, idle, judge, review, write

from typedburr import ApplicationBuilder, Input, Result, State, action, on_error, when


@action(reads=["draft"], writes=["verdict"])
def guarded(state: State, quick: bool = False) -> State:
    if "draft" in state:
        return state.update(verdict=bool(state["draft"]))
    return state.update(verdict=bool(state.get("draft")))


@action(reads=["draft"], writes=["verdict"])
def forgiving(state: State) -> State:
    try:
        return state.update(verdict=bool(state["draft"]))
    except KeyError:
        return state.update(verdict=False)


def written_on_one_of_the_ways():
    return (
        ApplicationBuilder()
        .with_state(ready=False)
        .with_actions(idle, write, review)
        .with_transitions(
            ("idle", "review", when(ready=True)), ("idle", "write"), ("write", "idle")
        )
        .with_entrypoint("idle")
        .build()
    )


def written_before_the_failure():
    return (
        ApplicationBuilder()
        .with_actions(write, idle, review)
        .with_transitions(("write", "idle"), ("idle", "review", on_error(TimeoutError)))
        .with_entrypoint("write")
        .build()
    )


def reads_that_cannot_fail():
    return (
        ApplicationBuilder()
        .with_actions(guarded, forgiving, done=Result("draft"))
        .with_transitions(("guarded", "forgiving"), ("forgiving", "done"))
        .with_entrypoint("guarded")
        .build()
    )


def written_by_an_input_or_a_stranger(stranger):
    for first in (Input("draft"), stranger):
        builder = ApplicationBuilder().with_actions(review, first=first)
        builder.with_transitions(("first", "review")).with_entrypoint("first").build()


def reviewer():
    return ApplicationBuilder().with_actions(review).with_entrypoint("review")


def initial():
    return {"draft": ""}


def given_at_the_start(saved: str, state: State, draft: str | None):
    reviewer().with_state(draft="").build()
    reviewer().with_state(**initial()).build()
    reviewer().with_state(State(initial())).build()
    reviewer().with_state(State().update(draft="")).build()
    reviewer().with_state(**json.loads(saved)).build()
    reviewer().with_state(state=state).build()
    reviewer().with_state(state=State.deserialize(json.loads(saved))).build()
    builder = reviewer()
    if draft is not None:
        builder = builder.with_state(draft=draft)
    builder.build()


def given_by_the_model(text: str):
    builder = ApplicationBuilder().with_state(Essay(draft=text))
    return builder.with_actions(judge).with_entrypoint("judge").build()
