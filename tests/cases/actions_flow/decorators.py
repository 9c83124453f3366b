"""However the decorator is imported, and whatever stands next to it."""

import functools

import typedburr
import typedburr as tb
from typedburr import State
from typedburr import action as step

READS = ["query"]
writes_answer = step(reads=READS, writes=["answer"])


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def with_user(function):
    @functools.wraps(function)
    def wrapper(state):
        return function(state.update(user="me"))

    return wrapper


def action(reads, writes):
    return lambda function: function


@typedburr.action(reads=[], writes=[])
def by_module(state):
    return state.update(answer="a")  # E: undeclared-write


@tb.action(["query"], [])
def by_position(s, limit=3):
    return s.update(answer=s["query"][:limit])  # E: undeclared-write


@writes_answer
def by_variable(state: "State") -> "State":
    return state.update(answer=state["docs"])  # E: undeclared-read


@step(reads=READS + ["docs"], writes=["answer"])
@logged
def over_a_wrapper(state: State) -> State:
    return state.update(answer=state["docs"] + state["user"])  # E: undeclared-read


@step(reads=[], writes=["answer", "user"])
@with_user
def wrapper_sets_a_key(state: State) -> State:
    return state.update(answer=state["user"])


@action(reads=[], writes=[])
def another_decorator_of_that_name(state):
    return state.update(answer=state["docs"])


def plain(state: State) -> State:
    return state.update(answer=state["docs"])  # E: undeclared-read


called = step(reads=["query"], writes=["answer"])(plain)
inline = step(reads=[], writes=[])(lambda state: state.update(answer="a"))  # E: undeclared-write


def make_reader(key: str, extra: list[str]):
    @step(reads=[key, *extra], writes=["answer"])
    def read(state: State) -> State:
        return state.update(answer=state[key] + state["docs"], cost=1)  # E: undeclared-write

    return read


class Agent:
    @step(reads=["query"], writes=["answer"])
    def answer(self, state: State) -> State:
        return state.update(answer=state["docs"])  # E: undeclared-read

    @staticmethod
    @step(reads=["query"], writes=["answer"])
    def echo(state: State) -> State:
        return state.update(answer=state["query"] + state["user"])  # E: undeclared-read

    @step(reads=["query"], writes=["answer"])
    def written_for_the_class(state: State, options: dict) -> State:
        options["model"] = options["fallback"]
        return state.update(answer=state["query"])
