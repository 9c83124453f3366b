from pydantic import BaseModel

from typedburr import Action, State, action


class Essay(BaseModel):
    draft: str
    verdict: bool = False


@action(reads=[], writes=[])
def idle(state: State) -> State:
    return state


@action(reads=[], writes=["draft"])
def write(state: State) -> State:
    return state.update(draft="text")


@action(reads=["draft"], writes=["verdict"])
def review(state: State) -> State:
    return state.update(verdict=bool(state["draft"]))


@action(reads=["draft"], writes=["draft"])
def polish(state: State) -> State:
    return state.update(draft=state["draft"].strip())


@action.pydantic(reads=["draft", "verdict"], writes=["verdict"])
def judge(state: Essay) -> Essay:
    state.verdict = bool(state.draft) or state.verdict
    return state


class Count(Action):
    reads = ["draft"]
    writes = ["words"]

    def run(self, state: State) -> dict:
        return {"words": len(state["draft"].split())}

    def update(self, result: dict, state: State) -> State:
        return state.update(**result)
