"""``.bind()`` takes what the action's parameters take."""

from typedburr import State, action


@action(reads=[], writes=["reply"])
def answer(state: State, model: str, stops: list[str], *, heat: float = 0.0) -> State:
    return state.update(reply=f"{model} {stops} {heat}")


@action(reads=[], writes=["total"])
def add(state: State, **amounts: int) -> State:
    return state.update(total=sum(amounts.values()))


right = answer.bind(model="small", stops=[], heat=1)
by_keywords = add.bind(tax=1)
wrong = answer.bind(model=1)  # T
wrong_keyword = add.bind(tax="1")  # T
wrong_later = answer.bind(model="small").bind(heat="high")  # T
unknown = answer.bind(modle="small")  # E: unknown-input

right(State())
answer.bind(model="small")(State(), stops=["."])
answer.bind(model="small")(State(), stops=1)  # T
