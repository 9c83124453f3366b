"""State followed through aliases, dicts, helpers and classes."""

from typing import Any

from models import HISTORY, Chat, Message

from typedburr import Action, State, action


def last_reply(state: State[Chat]) -> str:
    return state["reply"]


@action(reads=[HISTORY], writes=["prompt"])
def through_helper(state: State[Chat]) -> State[Chat]:
    seen = len(state[HISTORY])
    text = last_reply(state)  # E: undeclared-read
    return state.update(prompt=text * seen)


@action(reads=[], writes=["score"])
def through_dict(state: State) -> tuple[dict[str, Any], State]:
    result = {"score": 1, "reason": "short"}
    return result, state.update(**result)  # E: undeclared-write


@action(reads=[], writes=["score", "label"])  # E: missing-write
def forgets_one(state: State) -> State:
    return state.update(score=1)


@action(reads=[], writes=["score", "label"])
def drops_one(state: State) -> State:
    state.update(score=1)  # E: discarded-update
    return state.update(score=2, label="ok")


@action(reads=["log"], writes=["size"])
def edits_shared_item(state: State) -> State:
    log = state["log"].copy()
    log[-1]["seen"] = True  # E: state-mutation
    return state.update(size=len(log))


@action(reads=["promt"], writes=["reply"])  # E: unknown-key
def misspelt_field(state: State[Chat]) -> State[Chat]:
    return state.update(reply="")


class Grade(Action):
    reads = ["essay"]
    writes = ["grade"]

    def run(self, state: State) -> dict[str, Any]:
        return {"grade": len(state["essay"]) + state.get("bonus", 0)}  # E: undeclared-read

    def update(self, result: dict[str, Any], state: State) -> State:
        return state.update(**result)


@action(reads=[], writes=["history"])
def appends_without_reading(state: State[Chat], text: str) -> State[Chat]:
    return state.append(history=Message(role="user", content=text))


@action(reads=["turns"], writes=["reply", "prompt"])
def reads_own_write_and_writes_conditionally(state: State[Chat]) -> State[Chat]:
    state = state.update(reply="hello")
    if state["turns"] > 3:
        return state.update(prompt=state["reply"])
    return state


@action(reads=["a"], writes=["b"])
def unknown_is_not_wrong(state: State, key: str, extra: dict[str, Any]) -> State:
    other = State({"c": 1})
    return state.update(**extra, **{key: other["c"] + state[key]})
