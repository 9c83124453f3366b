from pydantic import BaseModel

from typedburr import ApplicationBuilder, GraphBuilder, State, action, when


class Desk(BaseModel):
    question: str | None = None
    notes: str | None = None
    rounds: int = 0
    scores: list[float] = []


class Research(BaseModel):
    topic: str | None = None
    summary: str | None = None
    hits: list[int] = []
    words: list[str] = []
    found: bool = False


@action(reads=[], writes=["question"])
def ask(state: State[Desk]) -> State[Desk]:
    return state.update(question="tea")


@action(reads=[], writes=[], requires=["notes"])
def report(state: State[Desk]) -> State[Desk]:
    return state


@action(reads=[], writes=["found"])
def look(state: State[Research], depth: int = 1) -> State[Research]:
    return state.update(found=depth > 1)


@action(reads=[], writes=["summary"])
def summarize(state: State[Research]) -> State[Research]:
    return state.update(summary="tea")


@action(reads=[], writes=[], requires=["topic"])
def search(state: State[Research]) -> State[Research]:
    return state


@action(reads=[], writes=[])
def sign(state: State, signer: str) -> State:
    return state


@action(reads=[], writes=[], waits=True)
def approve(state: State, approved: bool) -> State:
    return state


@action(reads=[], writes=[])
async def fetch(state: State) -> State:
    return state


@action(reads=["word"], writes=["length"])
def measure(state: State, unit: str = "") -> State:
    return state.update(length=len(state["word"]))


def graph_of(*edges, **actions):
    return GraphBuilder().with_actions(**actions).with_transitions(*edges).build()


always = graph_of(("look", "summarize"), look=look, summarize=summarize)
sometimes = graph_of(("look", "summarize", when(found=True)), look=look, summarize=summarize)
ASK, TELL = {"question": "topic"}, {"notes": "summary"}


def alone(child):
    builder = ApplicationBuilder().with_state(Desk()).with_actions(child=child)
    return builder.with_entrypoint("child").build()
