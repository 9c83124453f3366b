from collections.abc import Iterator
from typing import Any, Protocol

from trip_models import Intent, Offer, Search, Trip

from typedburr import Retry, State, action, streaming_action


class Client(Protocol):
    def ask(self, prompt: str) -> str: ...
    def hotels(self, city: str) -> list[Offer]: ...


def transcript(state: State[Trip]) -> str:
    return "\n".join(state["messages"][-10:])


@action(reads=[], writes=["messages", "offer", "verdict"])
def listen(state: State[Trip], text: str) -> State[Trip]:
    return state.append(messages=text).update(offer=None, verdict="open")


@action(reads=["messages", "traveller"], writes=["intent", "city"])
def understand(state: State[Trip], client: Client) -> State[Trip]:
    intent = Intent(client.ask(f"What does {state['traveller'].name} want? {transcript(state)}"))
    if intent is not Intent.BOOK:
        return state.update(intent=intent)
    return state.update(intent=intent, city=client.ask("Which city?"))


@action(reads=[], writes=["offers", "attempts"], requires=["place"], retry=Retry(attempts=2))
def query(state: State[Search], client: Client, stars: int = 3) -> State[Search]:
    return state.extend(offers=client.hotels(f"{state['place']} {stars}")).increment(attempts=1)


@action.pydantic(reads=["offers"], writes=["best"])
def rank(state: Search) -> Search:
    if state.offers:
        state.best = min(state.offers, key=lambda offer: offer.price)
    return state


@action(reads=[], writes=["verdict"], requires=["offer"], waits=True)
def approve(state: State[Trip], accepted: bool) -> State[Trip]:
    return state.update(verdict="approved" if accepted else "declined")


@action(reads=[], writes=["booking"], requires=["offer"], tags=["paid"])
def book(state: State[Trip], client: Client) -> tuple[dict[str, float], State[Trip]]:
    offer = state["offer"]
    return {"charged": offer.price}, state.update(booking=client.ask(f"Book {offer.hotel}"))


@action(reads=[], writes=["booking"], requires=["booking"], tags=["paid"])
def cancel(state: State[Trip], client: Client) -> State[Trip]:
    client.ask(f"Cancel {state['booking']}")
    return state.update(booking=None)


@streaming_action(reads=["messages"], writes=["reply", "messages"])
def respond(
    state: State[Trip], client: Client
) -> Iterator[tuple[dict[str, Any], State[Trip] | None]]:
    words = client.ask(transcript(state)).split()
    for word in words:
        yield {"delta": word}, None
    reply = " ".join(words)
    yield {"reply": reply}, state.update(reply=reply).append(messages=reply)
