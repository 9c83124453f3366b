"""Fills a tracker's folder with the runs of a help desk, to try the UI on. The model is a mock.

python sample_runs.py FOLDER && typedburr ui --storage-dir FOLDER
"""

import random
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from typedburr import (
    Application,
    ApplicationBuilder,
    ApplicationContext,
    GraphBuilder,
    Retry,
    State,
    action,
    on_error,
    streaming_action,
    when,
)
from typedburr.parallelism import MapStates
from typedburr.tracing import TracerFactory
from typedburr.tracking import LocalTrackingClient

ARTICLES = {
    "shipping": "Orders leave our warehouse within two working days.",
    "returns": "Anything may be sent back within 30 days.",
    "billing": "We charge your card when the parcel ships.",
}
dice = random.Random(7)


class Message(BaseModel):
    role: str
    content: str


def call_model(context: ApplicationContext, model: str, words: int) -> None:
    time.sleep(dice.uniform(0.005, 0.03))
    tokens = dice.randrange(200, 900)
    context.record_usage(model, input_tokens=tokens, output_tokens=words, cost=tokens * 3e-6)


@action(reads=[], writes=["history", "intent"])
def classify(state: State, question: str, *, __context: ApplicationContext) -> State:
    call_model(__context, "mock-small", 1)
    intent = "refund" if "refund" in question else "order" if "order" in question else "question"
    return state.append(history=Message(role="user", content=question)).update(intent=intent)


@action(reads=["topic"], writes=["passage"])
def read_article(state: State, *, __context: ApplicationContext) -> State:
    call_model(__context, "mock-small", 40)
    return state.update(passage=ARTICLES[state["topic"]])


class Research(MapStates):
    reads, writes = ["history"], ["passages"]

    def action(self, state: State, inputs: dict[str, Any]) -> Any:
        return read_article

    def states(self, state: State, context: Any, inputs: dict[str, Any]) -> Iterator[State]:
        return (State({"topic": topic}) for topic in ARTICLES)

    def reduce(self, state: State, states: Iterator[State]) -> State:
        return state.update(passages=[each["passage"] for each in states])


@action(reads=["history"], writes=["passages"], retry=Retry(2, on=(TimeoutError,), backoff=0.01))
def find_order(state: State, *, __tracer: TracerFactory) -> State:
    with __tracer("GET /orders") as span:
        time.sleep(0.01)
        if "lost" in state["history"][-1].content:
            raise TimeoutError("The orders service did not answer")
        span.log_attribute("status", 200)
    return state.update(passages=["Your parcel left on Monday."])


@action(reads=[], writes=["passages"])
def apologise(state: State) -> State:
    return state.update(passages=["I cannot reach our orders just now, so a colleague will write."])


@action(reads=["history"], writes=["passages"], waits=True)
def approve_refund(state: State, amount: float) -> State:
    return state.update(passages=[f"We have refunded {amount:.2f}."])


@streaming_action(reads=["passages"], writes=["history"])
def answer(
    state: State, *, __context: ApplicationContext, __tracer: TracerFactory
) -> Iterator[tuple[dict[str, str], State | None]]:
    text = " ".join(state["passages"])
    with __tracer("model"):
        call_model(__context, "mock-large", len(text.split()))
        for word in text.split():
            time.sleep(0.001)
            yield {"word": word}, None
    yield {"finish": "stop"}, state.append(history=Message(role="assistant", content=text))


graph = (
    GraphBuilder()
    .with_actions(classify, find_order, apologise, approve_refund, answer, research=Research())
    .with_transitions(
        ("classify", "approve_refund", when(intent="refund")),
        ("classify", "find_order", when(intent="order")),
        ("classify", "research"),
        ("find_order", "apologise", on_error(TimeoutError)),
        (["research", "find_order", "apologise", "approve_refund"], "answer"),
        ("answer", "classify"),
    )
    .build()
)


def chat(tracker: LocalTrackingClient, user: str, number: int, *questions: str) -> Application[Any]:
    app = (
        ApplicationBuilder()
        .with_graph(graph)
        .with_state(history=[])
        .with_entrypoint("classify")
        .with_identifiers(app_id=f"ticket-{number}", partition_key=user)
        .with_tracker(tracker)
        .build()
    )
    for question in questions:
        app.run(halt_after=["answer"], inputs={"question": question})
    return app


def fill(folder: str) -> None:
    usual = ["How long does shipping take?", "Where is my order?", "When is my card charged?"]
    with LocalTrackingClient("help-desk", folder) as tracker:
        for number in range(101, 107):
            chat(tracker, f"user-{number % 4}", number, *dice.sample(usual, dice.randint(1, 2)))
        chat(tracker, "user-1", 107, usual[1], "I would like a refund.")
        with suppress(Exception):
            app = chat(tracker, "user-2", 108, usual[0])
            app.run(inputs={"question": None})  # typedburr: ignore[input-type]
        app = chat(tracker, "user-3", 109, *usual[:2], "My order seems lost.", "A refund, please.")
        app.answer(app.requests[0].id, {"amount": 24.5})
        app.run(halt_after=["answer"])


if __name__ == "__main__":
    fill(sys.argv[1])
