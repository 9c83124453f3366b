"""The main job: contracts, key types and transition targets."""

from models import Chat

from typedburr import ApplicationBuilder, State, action, when


@action(reads=[], writes=["prompt"])
def ask(state: State[Chat], prompt: str) -> State[Chat]:
    return state.update(prompt=prompt, turns=1)  # E: undeclared-write


@action(reads=["prompt"], writes=["reply"])
def answer(state: State[Chat]) -> State[Chat]:
    earlier = len(state["history"])  # E: undeclared-read
    return state.update(reply=f"{earlier}: {state['prompt']}")


@action(reads=["reply"], writes=["turns"])
def count(state: State[Chat]) -> State[Chat]:
    return state.update(turns=state["reply"])  # T


@action.pydantic(reads=["reply"], writes=["turns"])
def tally(state: Chat) -> Chat:
    state.turns = len(state.reply)
    state.prompt = ""  # E: undeclared-write
    return state


app = (
    ApplicationBuilder()
    .with_actions(ask, answer, count, tally)
    .with_transitions(
        ("ask", "answer"),
        ("answer", "count", when(mode="chat")),
        ("answer", "tally"),
        ("count", "aks"),  # E: unknown-action
    )
    .with_state(Chat())
    .with_entrypoint("ask")
    .build()
)
