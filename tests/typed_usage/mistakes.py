"""Plainly wrong code. A type checker has to refuse each marked line, and no other."""

from pydantic import BaseModel

from typedburr import Action, Application, ApplicationBuilder, State, action, expr, when


class Chat(BaseModel):
    turns: int = 0


class Other(BaseModel):
    text: str = ""


@action(reads=[], writes=["turns"])
def count(state: State[Chat], by: int = 1) -> State[Chat]:
    return state.increment(turns=by)


def returns_a_dict(state: State) -> dict[str, int]:
    return {}


def returns_nothing(state: Chat) -> None:
    state.turns += 1


class Unfinished(Action):
    reads = ["turns"]
    writes = ["turns"]


def mistakes(state: State[Chat], other: State[Other]) -> None:
    builder = ApplicationBuilder().with_state(Chat())
    app = builder.build()
    action(reads=[], writes=[])(returns_a_dict)  # wrong
    action.pydantic(reads=[], writes=[])(returns_nothing)  # wrong
    action(reads=[1], writes=[])  # wrong
    action(reads=[])  # wrong
    count(state, by="one")  # wrong
    count(state, times=1)  # wrong
    count(other)  # wrong
    Unfinished()  # wrong
    print(state.data.trns)  # wrong
    state["turns"] = 1  # wrong
    builder.with_transitions("count", "count")  # wrong
    builder.with_transitions(("count", "count", True))  # wrong
    builder.with_transitions(("count", count))  # wrong
    builder.with_entrypoint(count)  # wrong
    builder.with_typing(Chat)  # wrong
    print(when(turns=1) & True)  # wrong
    expr(lambda: True)  # wrong
    app.run(["count"])  # wrong
    app.run(halt_after=[print])  # wrong
    app.step()[0]  # wrong
    app.run(halt_before=["count"])[1]["turns"]  # wrong
    print(app.graph.entrypoint.wrties)  # wrong
    app.update_state({"turns": 1})  # wrong
    mistyped: Application[Other] = app  # wrong
    print(mistyped)
