"""What released.db and released.sql hold. Version 0.1.0 ran ``write``, and they must always open.

The second is ``pg_dump --inserts`` of its PostgreSQL tables.
"""

from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel

from typedburr import ApplicationBuilder, State, action
from typedburr.parallelism import map_reduce_action


@dataclass(frozen=True)
class Place:
    row: int


class Message(BaseModel):
    text: str
    read: bool = False


class Chat(BaseModel):
    turns: int = 0
    history: list[Message] = []
    window: list[str] = []
    index: dict[str, list[Place]] = {"long": [Place(row) for row in range(20)]}
    seen: set[int] = set(range(1000, 1200))
    draft: str = "kept until it is deleted"


FIELDS = ["turns", "history", "window", "index", "seen"]


@action.pydantic(reads=FIELDS, writes=FIELDS)
def talk(state: Chat, fails: bool = False) -> Chat:
    if fails:
        raise ValueError
    state.turns += 1
    state.history.append(Message(text=f"{state.turns} " + "é" * 200))
    state.history[state.turns // 2].read = True
    state.window = [*state.window, f"{state.turns:300}"][-3:]
    state.index.setdefault(str(state.turns % 2), []).append(Place(state.turns))
    state.seen ^= {state.turns, 1000 + state.turns}
    return state


@action(reads=["number"], writes=["number"])
def square(state: State, fails_at: int = 0) -> State:
    if state["number"] == fails_at:
        raise ValueError
    return state.update(number=state["number"] ** 2)


def _next_two(state, context, inputs):
    return [State({"number": state["number"] + more}) for more in (1, 2)]


def _summed(state, states):
    return state.update(number=sum(each["number"] for each in states))


def _spread(child):
    return map_reduce_action(child, _next_two, _summed, ["number"], ["number"])


def _builder(persister, app_id, step, state, **fork):
    return (
        ApplicationBuilder()
        .with_actions(first=step, second=step)
        .with_transitions(("first", "second"), ("second", "first"))
        .with_identifiers(app_id=app_id, partition_key="p")
        .initialize_from(persister, True, state, "first", **fork)
        .with_state_persister(persister)
    )


def chat(persister, app_id, **fork):
    return _builder(persister, app_id, talk, Chat(), **fork).build()


def family(persister, app_id):
    """A step has two children, and each of those two more."""
    return _builder(persister, app_id, _spread(_spread(square)), {"number": 1}).build()


CHATS = "chat", "fork", "pruned", "failed", "updated"
FAMILIES = "family", "half done"


def write(persister):
    for app_id, turns in ("chat", 8), ("pruned", 6), ("failed", 2):
        for _ in range(turns):
            chat(persister, app_id).step()
    app = chat(persister, "chat")
    app.update_state(app.state.wipe(delete=["draft"]))
    chat(persister, "fork", fork_from_app_id="chat", fork_from_sequence_id=4).step()
    persister.prune("p", "pruned", 2)
    with suppress(ValueError):
        chat(persister, "failed").step({"fails": True})
    app = chat(persister, "updated")
    app.update_state(app.state.update(turns=1, history=[Message(text="before the first step")]))
    app = family(persister, "family")
    app.step(), app.step()
    with suppress(ValueError):
        family(persister, "half done").step({"fails_at": 5})
