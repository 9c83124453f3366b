from typing import Any

from typedburr import Application, ApplicationBuilder, State, action
from typedburr.persistence import InMemoryPersister


@action(reads=[], writes=["grams"])
def weigh(state: State, grams: int, fragile: bool) -> State:
    return state.update(grams=grams)


@action(reads=["grams"], writes=[])
def price(state: State, tariff: object) -> tuple[dict[str, int], State]:
    return {"cents": state["grams"] * 2}, state


@action(reads=[], writes=[])
async def notify(state: State) -> State:
    return state


def resumed(last: Any) -> Application[Any]:
    builder = (
        ApplicationBuilder().with_actions(weigh, price=last).with_transitions(("weigh", "price"))
    )
    return builder.initialize_from(InMemoryPersister(), True, {}, "weigh").build()


def make() -> Application[Any]:
    return resumed(price.bind(tariff=1))


def calls(text: str) -> None:
    make().run()
    make().run(inputs={"grams": 1})  # E: missing-input
    make().run(inputs={"grams": "heavy", "fragile": True})  # E: input-type
    make().run(inputs={"grams": [text], "fragile": True})  # T
    resumed(price).run(inputs={"grams": 1, "fragile": True})  # E: missing-input
    resumed(price).run(halt_after=["weigh"], inputs={"grams": 1, "fragile": True})
    resumed(notify).run()  # E: sync-call
    last, result, _ = make().run(halt_after=["price"], inputs={"grams": 1, "fragile": False})
    print(result["cents"], last.name == "price")
    print(result["cnets"])  # E: unknown-key
    print(last.name == "prcie")  # E: unknown-action


class Shop:
    def __init__(self) -> None:
        self.app: Any = None

    def open(self) -> None:
        self.app = make()

    def sell(self) -> None:
        self.app.run(halt_after=["wiegh"])  # E: unknown-action


current: Any = None


def start_up() -> None:
    global current
    current = make()


def handle() -> None:
    current.run(halt_after=["wiegh"])  # E: unknown-action


async def drive(app: Application[Any]) -> None:
    await app.arun(halt_after=["wiegh"])  # E: unknown-action


async def main() -> None:
    await drive(make())


class Factory:
    def __init__(self) -> None:
        self.builder = ApplicationBuilder().with_actions(weigh)

    def build(self) -> Application[Any]:
        return self.builder.with_entrypoint("wiegh").build()  # E: unknown-action
