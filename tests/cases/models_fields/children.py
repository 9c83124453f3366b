"""Only what reaches the application's own state has to be a field."""

from pydantic import BaseModel

from typedburr import ApplicationBuilder, State, action


class Batch(BaseModel):
    documents: list[str] = []
    count: int = 0


@action(reads=["documents"], writes=["count"])
def fan_out(state: State[Batch]) -> State[Batch]:
    children = [state.update(document=each) for each in state["documents"]]
    first = state.update(document="")
    print(first["document"])
    return state.update(count=len(children))


@action(reads=[], writes=["count"])
def misspells(state: State[Batch]) -> State[Batch]:
    return state.update(count=1, cuont=1)  # E: undeclared-write, unknown-key


@action.pydantic(reads=[], writes=["count"])
def drops_a_copy(state: Batch) -> Batch:
    state.model_copy(update={"count": 1})  # E: discarded-update
    return state.model_copy(update={"count": 2})


@action(reads=["kept", "other"], writes=[])
def clears(state: State) -> State:
    return state.wipe(keep=["kept"])  # E: undeclared-write


builder = ApplicationBuilder().with_actions(fan_out).with_entrypoint("fan_out")
builder.with_state(Batch(cuont=1)).build()  # E: unknown-key
