from models import Mail, Ticket

from typedburr import State, action


def last_draft(state):
    return state.get("draft") or ""


@action(reads=[], writes=["question"])
def listen(state: State[Ticket], text: str, channel: str = "mail") -> State[Ticket]:
    return state.update(question=text)


@action(reads=["question", "draft"], writes=["draft", "rounds"], tags=["slow"])
def write(state: State[Ticket]) -> State[Ticket]:
    return state.update(draft=last_draft(state) + state["question"]).increment(rounds=1)


@action.pydantic(reads=[], writes=["draft"], requires=["draft"])
def send(state: Ticket) -> Ticket:
    print({"status": "draft", "step": "write"}, Mail(draft=False).draft)
    state.draft = f"{state.draft}!"
    return state
