from collections.abc import Iterator

from trip_actions import Client
from trip_graph import build
from trip_models import Trip

from typedburr import Application
from typedburr.events import Item, StepFinished


class Service:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.apps: dict[str, Application[Trip]] = {}

    def app_of(self, user: str) -> Application[Trip]:
        if user not in self.apps:
            self.apps[user] = build(self.client, user)
        return self.apps[user]

    def say(self, user: str, text: str) -> str:
        app = self.app_of(user)
        last, _, state = app.run(halt_after=["respond"], inputs={"text": text, "stars": 4})
        return "Shall I book it?" if last.name == "approve" else state["reply"]

    def decide(self, user: str, accepted: bool) -> Iterator[str]:
        app = self.app_of(user)
        app.answer(app.requests[0].id, {"accepted": accepted})
        for event in app.events(halt_before=["listen"]):
            if isinstance(event, Item):
                yield event.item["delta"]
            elif isinstance(event, StepFinished) and event.action == "book":
                yield f"Charged {event.result['charged']}"

    def stream(self, user: str, text: str) -> str:
        _, container = self.app_of(user).stream_result(["respond"], inputs={"text": text})
        result, _ = container.get()
        return str(result["reply"])

    def rename(self, user: str) -> str:
        return self.app_of(user).state["traveller"].name
