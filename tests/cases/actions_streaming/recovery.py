"""Retries, timeouts and error edges change nothing in what is checked."""

from collections.abc import AsyncIterator
from typing import Any

from typedburr import ApplicationBuilder, Retry, State, action, on_error, streaming_action, when


@streaming_action(reads=[], writes=["reply"], retry=Retry(attempts=3), timeout=5)
async def ask(state: State) -> AsyncIterator[Any]:
    yield "text"
    yield {}, state.update(reply="text")


@streaming_action(reads=[], writes=["reply"], retry=Retry(on=(TimeoutError,)), timeout=5)
async def ask_breaches(state: State) -> AsyncIterator[Any]:
    yield state["prompt"]  # E: undeclared-read
    yield {}, state.update(reply="text", turns=1)  # E: undeclared-write


@action(reads=[], writes=["reply"], retry=Retry(attempts=2, backoff=0.1))
def apologise(state: State) -> State:
    return state.update(reply="Sorry")


@action(reads=["reply"], writes=["shown"])
def show(state: State) -> State:
    return state.update(shown=state["reply"])


recovers = (
    ApplicationBuilder()
    .with_actions(ask, apologise, show)
    .with_transitions(
        ("ask", "show"),
        ("ask", "apologise", on_error(TimeoutError)),
        ("apologise", "show"),
    )
    .with_entrypoint("ask")
    .build()
)

reads_what_the_failed_step_would_write = (
    ApplicationBuilder()
    .with_state(tries=0)
    .with_actions(ask, show)  # E: read-before-write
    .with_transitions(("ask", "show", on_error(TimeoutError) & when(tries=0)))
    .with_entrypoint("ask")
    .build()
)

wrong_edges = (
    ApplicationBuilder()
    .with_actions(ask, apologise)
    .with_transitions(
        ("ask", "apologise", on_error(TimeoutError)),
        ("ask", "ask", on_error(TimeoutError)),  # E: shadowed-transition
        ("ask", "apologize", on_error(OSError)),  # E: unknown-action
    )
    .with_entrypoint("ask")
    .build()
)
