"""A program whose actions and models are in ``__main__``: ``script.py BACKEND STORE [ADDRESS]``."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

from pydantic import BaseModel

from typedburr import ApplicationBuilder, State, action
from typedburr.integrations.ray import RayExecutor
from typedburr.parallelism import map_reduce_action
from typedburr.persistence import SQLitePersister


class Word(BaseModel):
    text: str


class Words(BaseModel):
    word: Word = Word(text="")
    words: list[Word] = []


class Refused(Exception):
    pass


@action(reads=["word"], writes=["word"])
def repeat(state: State[Words], times: int) -> State[Words]:
    if not times:
        raise Refused
    return state.update(word=Word(text=state["word"].text * times))


@action.pydantic(reads=[], writes=["word"])
def shout(state: Words) -> Words:
    state.word.text = state.word.text.upper()
    return state


def each_word(state, context, inputs):
    return [State({"word": word}) for word in state["words"]]


def collect(state, states):
    return state.update(words=[each["word"] for each in states])


def processes():
    return ProcessPoolExecutor(1, multiprocessing.get_context(sys.argv[1]))


if __name__ == "__main__":
    if sys.argv[1] == "ray":
        import ray

        ray.init(address=sys.argv[3], _node_ip_address="127.0.0.1")
    actions = [shout, repeat, repeat.bind(times=3)]
    app = (
        ApplicationBuilder()
        .with_actions(fan=map_reduce_action(actions, each_word, collect, ["words"], ["words"]))
        .with_state(Words(words=[Word(text="a")]))
        .with_entrypoint("fan")
        .with_state_persister(SQLitePersister(sys.argv[2]))
        .with_parallel_executor(RayExecutor if sys.argv[1] == "ray" else processes)
        .build()
    )
    try:
        app.run(inputs={"times": 0})
    except Refused:
        words = app.run(inputs={"times": 2})[2]["words"]
        print([word.text for word in words], {type(word) for word in words} == {Word})
    assert not multiprocessing.active_children()
