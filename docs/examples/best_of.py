"""Asks in several styles at once, has each answer scored, and keeps the best."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel, Field

from typedburr import Application, ApplicationBuilder, GraphBuilder, State, action
from typedburr.parallelism import MapStates, RunnableGraph

STYLES = ["Answer in a word", "Answer with a reason", "Answer as a poet"]


class Contest(BaseModel):
    question: str
    styles: list[str] = Field(min_length=1)
    prompt: str = ""
    answer: str = ""
    score: float = Field(default=0, ge=0, le=1)


def stand_in_model(prompt: str) -> str:
    """A real program would call a language model here."""
    time.sleep(0.1)
    if "reason" in prompt:
        return "The sky is blue because air scatters short wavelengths most."
    return "The sky wears blue." if "poet" in prompt else "Scattering."


@action(reads=["prompt"], writes=["answer"])
def ask(state: State[Contest], model: Callable[[str], str]) -> State[Contest]:
    return state.update(answer=model(state["prompt"]))


@action(reads=["question", "answer"], writes=["score"])
def judge(state: State[Contest]) -> State[Contest]:
    """The share of the question's words that the answer takes up."""
    asked, said = (
        set(text.lower().strip("?.").split()) for text in (state["question"], state["answer"])
    )
    return state.update(score=len(asked & said) / len(asked))


class BestOf(MapStates):
    reads = ["question", "styles"]
    writes = ["prompt", "answer", "score"]
    max_concurrency = 8

    def __init__(self, model: Callable[[str], str]) -> None:
        builder = GraphBuilder().with_actions(ask.bind(model=model), judge)
        self.attempt = builder.with_transitions(("ask", "judge")).build()

    def action(self, state: State[Contest], inputs: dict[str, Any]) -> RunnableGraph:
        return RunnableGraph(self.attempt, entrypoint="ask", halt_after=["judge"])

    def states(
        self, state: State[Contest], context: object, inputs: dict[str, Any]
    ) -> Iterator[State[Contest]]:
        for style in state["styles"]:
            yield state.update(prompt=f"{style}: {state['question']}")

    def reduce(self, state: State[Contest], states: Iterator[State[Contest]]) -> State[Contest]:
        best = max(states, key=lambda attempt: attempt["score"])
        return state.update(prompt=best["prompt"], answer=best["answer"], score=best["score"])


def build(question: str, model: Callable[[str], str] = stand_in_model) -> Application[Contest]:
    return (
        ApplicationBuilder()
        .with_state(Contest(question=question, styles=STYLES))
        .with_actions(best_of=BestOf(model))
        .with_entrypoint("best_of")
        .build()
    )


if __name__ == "__main__":
    final = build("Why is the sky blue?").run(halt_after=["best_of"])[2]
    print(f"{final['prompt']}\n{final['answer']} (score {final['score']:.1f})")
