"""A finding inside a helper is reported at the call."""

import asyncio
from functools import partial, reduce

import keys
import prompts
from keys import RETRIEVAL, Keys
from prompts import Renderer, add_turn, audited, fetch, parsed, record, refuse, with_turn
from prompts import prompt as build_prompt

from typedburr import State, action


@action(reads=RETRIEVAL, writes=[Keys.ANSWER])
def all_declared(state: State) -> State:
    return record(state, answer=build_prompt(state) + fetch(state, keys.DOCS))


@action(reads=[keys.QUERY], writes=[])
def reads_in_helpers(state: State) -> State:
    print(build_prompt(state, with_context=False))
    print(build_prompt(state))  # E: undeclared-read
    print(prompts.context(state=state))  # E: undeclared-read
    print(fetch(state, "user"))  # E: undeclared-read
    print(Renderer.title(state))  # E: undeclared-read
    print(Renderer(None).body(state))  # E: undeclared-read
    print(partial(fetch, state, "user")())  # E: undeclared-read
    print(prompts.context({"docs": []}))
    return state


@action(reads=[], writes=["answer"])
def writes_in_helpers(state: State) -> State:
    state = audited(state)  # E: undeclared-write
    state = record(state, cost=1)  # E: undeclared-write
    return state.update(**parsed("a"))  # E: undeclared-write


@action(reads=[], writes=["answer", "audit"])
def drops_a_helpers_result(state: State) -> State:
    audited(state)  # E: discarded-update
    return audited(state.update(answer="a"))


@action(reads=["history"], writes=["history"])
def changes_in_a_helper(state: State) -> State:
    add_turn(list(state["history"]), "a")
    add_turn(state["history"], "a")  # E: state-mutation
    return state.update(history=with_turn(state["history"], "a"))


def walk(state, node):
    if not node.children:
        return state.append(leaves=node)
    for child in node.children:
        state = walk(state, child)
    return state.increment(branches=1)


@action(reads=["tree"], writes=["leaves"])
def recursive(state: State) -> State:
    return walk(state, state["tree"])  # E: undeclared-write


def ping(state, n):
    return pong(state, n - 1) if n else state["ping"]


def pong(state, n):
    return ping(state, n - 1) if n else state["pong"]


@action(reads=["ping"], writes=[])
def mutually_recursive(state: State, n: int) -> State:
    print(ping(state, n))  # E: undeclared-read
    return state


async def retrieve(state):
    return state["index"]


@action(reads=[], writes=[])
async def in_tasks(state: State) -> State:
    await asyncio.gather(retrieve(state), asyncio.sleep(0))  # E: undeclared-read
    await asyncio.to_thread(prompts.context, state)  # E: undeclared-read
    await asyncio.get_running_loop().run_in_executor(None, fetch, state, "a")  # E: undeclared-read
    return state


@action(reads=[], writes=["audit", "answer"])
def through_unknown_code(state: State, middleware) -> State:
    state = middleware(audited(state))
    return state.update(answer=state["set_by_the_middleware"])


@action(reads=[], writes=["log"])
def folded(state: State, lines: list[str]) -> State:
    return reduce(lambda so_far, line: so_far.append(log=line), lines, state)


HANDLERS = {"audit": audited, "skip": lambda state: state}


@action(reads=["kind"], writes=["audit"])
def dispatched(state: State) -> State:
    return HANDLERS[state["kind"]](state)


@action(reads=[], writes=["audit"])
def shadowed_helper(state: State, build_prompt) -> State:
    return state.append(audit=build_prompt(state))


@action(reads=[], writes=["answer"])
def always_refuses(state: State) -> State:
    refuse("not yet")
    return state


@action(reads=[], writes=["draft", "answer"])
def sets_or_refuses(state: State, ready: bool) -> State:
    if ready:
        state = state.update(draft="a")
    else:
        refuse("not ready")
    return state.update(answer=state["draft"])


@action(reads=[keys.QUERY], writes=[Keys.ANSWER])
def calls_another_action(state: State) -> State:
    return all_declared(state)  # E: undeclared-read


def saved(state, store):
    state = state.update(saved=True)
    store.save(state)
    return state


@action(reads=[], writes=[])
def helper_called_for_its_effect(state: State, store) -> State:
    saved(state, store)
    return state
