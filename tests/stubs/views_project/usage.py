"""A checker must refuse the lines that are marked, and no other."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, assert_type, cast

from shop import models, parts
from shop.models import Chat
from shop.models_views import ChatView, CrateView, NamesView, ShareView, StateView

from typedburr import Action, ApplicationBuilder, State, action, lmda


@action(reads=["history"], writes=["reply", "turns", "history"])
def answer(state: ChatView) -> ChatView:
    reply = f"Message {len(state['history'])}"
    return state.update(reply=reply).increment(turns=1).append(history=parts.Message(text=reply))


@action(reads=["reply"], writes=[])
async def report(state: "ChatView") -> tuple[dict[str, str], ChatView]:
    return {"reply": state["reply"]}, state


@action.pydantic(reads=["reply"], writes=["note"])
def remember(state: Chat) -> Chat:
    state.note = state.reply
    return state


def reads(state: ChatView) -> None:
    assert_type(state["history"], list[parts.Message])
    assert_type(state["alerts"], list[models.Message] | None)
    assert_type(state["turns"], int)
    assert_type(state["date"], date | None)
    assert_type(state["note"], str)
    assert_type(state["größe"], float)
    assert_type(state["mood"], Chat.Mood)
    assert_type(state["calm"], Literal[Chat.Mood.CALM])
    assert_type(state["mode"], Literal["ask", 'say "no"'])
    assert_type(state["user"], models.UserId)
    assert_type(state["pair"], tuple[int, ...])
    assert_type(state["hook"], Callable[[int], str])
    assert_type(state["parent"], Chat | None)
    assert_type(state.get("turns"), int)
    assert_type(state.get("reply"), str | None)
    assert_type(state.get("reply", ""), str)
    assert_type(state.get("history", []), list[parts.Message])
    assert_type(state.get("turns", None), int | None)
    assert_type(state.data.reply, str)
    assert_type(state.wipe(delete=["reply"])["turns"], int)
    print(state["__PRIOR_STEP"].upper(), "reply" in state, state.get_all(), dict(state.items()))


def writes(state: ChatView, result: dict[str, Any]) -> State[Chat]:
    state = state.update(self=1, mode="ask", alerts=[], **result)
    state = state.append(alerts=models.Message(code=1)).extend(history=iter(state["history"]))
    return state.increment(self=1, größe=0.5, price=Decimal(1), user=1, tries=1)


def others(share: ShareView, crate: CrateView[int], names: NamesView, own: StateView) -> None:
    assert_type(share["part"], Fraction)
    assert_type(crate["content"], list[int])
    assert_type(crate.append(content=1)["spares"], list[list[int]])
    assert_type(names["content"], list[str])
    assert_type(own["done"], bool)
    assert_type(own.data, models.State)
    for key in own.keys():
        print(own[key])


def computed(state: State[Chat], key: str) -> object:
    return state[key]


class Greet(Action):
    reads = writes = ["reply"]

    def run(self, state: ChatView) -> dict[str, str]:
        return {"reply": state["reply"].title()}

    def update(self, result: dict[str, str], state: ChatView) -> ChatView:
        return state.update(reply=result["reply"])


def is_long(state: ChatView) -> bool:
    return state["turns"] > 9


conditions = lmda(is_long, ["turns"]), lmda(lambda state: state["turns"] > 9, ["turns"])


def mistakes(state: ChatView, crate: CrateView[int], model: Chat) -> None:
    print(state["replly"])  # E: unknown-key
    print(state.get("replly"))  # E: unknown-key
    print(state.get("replly", ""))  # E: unknown-key
    print(state["kind"])  # E: unknown-key
    print(state["_cache"])  # E: unknown-key
    print(crate["lable"])  # E: unknown-key
    print(state.update(replly=""))  # E: unknown-key
    print(state["turns"].upper())  # T
    print(state.update(turns=state["reply"]))  # T
    print(state.update(mode="tell"))  # T
    print(state.append(history=models.Message(code=1)))  # T
    print(state.append(reply="more"))  # T
    print(state.extend(history=[1]))  # T
    print(state.increment(turns=0.5))  # T
    print(state.increment(reply=1))  # T
    print(crate.append(content="one"))  # T
    print(state.data.turns.upper())  # T
    model.turns = "one"  # T


app = (
    ApplicationBuilder()
    .with_state(Chat(reply=""))
    .with_actions(answer, remember)
    .with_transitions(("answer", "remember"))
    .with_entrypoint("answer")
    .build()
)
app.run(halt_after=["remember"])
assert cast("ChatView", app.state)["note"] == "Message 0"
assert computed(answer(ChatView({"history": []})), "turns") == 1
