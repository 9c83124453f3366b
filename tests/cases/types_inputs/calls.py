"""mypy knows the type of an input that is no literal."""

from contextlib import suppress
from datetime import date
from typing import Any, Literal, TypedDict
from unittest.mock import MagicMock

from steps import Client, Item, Note, Size, make

from typedburr import Application, ApplicationBuilder, State, action
from typedburr.errors import InputError

app = make()


class Parrot:
    def say(self) -> str:
        return ""


class Form(TypedDict):
    text: str
    count: list[int]


class GoodForm(TypedDict):
    text: str


def misfits(text: str, number: int, item: Item, texts: list[str], form: Form) -> None:
    app.run(inputs={"text": number})  # T
    app.run(inputs={"text": item})  # T
    app.run(inputs={"count": texts})  # T
    app.run(inputs={"item": text})  # T
    app.run(inputs={"items": item})  # T
    app.run(inputs={"items": texts})  # T
    app.run(inputs={"prices": {"tea": item}})  # T
    app.run(inputs={"size": texts})  # T
    app.run(inputs={"mode": number})  # T
    app.run(inputs={"client": text})  # T
    app.run(inputs={"voice": Client()})  # T
    app.run(inputs={"callback": text})  # T
    app.run(inputs={"day": text})  # T
    app.run(inputs={"label": number})  # T
    app.run(inputs={"shared": item})  # T
    app.step({"text": len(text)})  # T
    app.iterate(halt_after=["order"], inputs=dict(text=number))  # T
    app.run(inputs=form)  # T
    (
        make().run(
            halt_after=["order"],
            inputs={"mode": "slow", "prices": {"é😀": 1}, "text": texts},  # T
        )
    )
    inputs: dict[str, object] = {"text": number}  # T
    inputs["count"] = item  # T
    app.run(inputs=inputs)


async def answers(text: str, item: Item, values: dict[str, str]) -> None:
    app.answer(text, {"approved": item, "due": text, "note": values})  # T
    await app.aanswer(text, {"approved": text, "due": text, "note": item})  # T
    app.answer(text, {"approved": text, "due": date.today(), "note": Note(text)})
    app.answer(text, values)
    await app.arun(inputs={"text": item})  # T


def given_the_application(given: Application[Any], item: Item) -> None:
    given.run(inputs={"text": item})  # T


given_the_application(make(), Item(name=""))


def what_can_fit(
    text: str,
    number: float,
    perhaps: str | None,
    anything: Any,
    something: object,
    item: Item,
    raw: list[dict[str, str]],
    speed: Literal["fast", "other"],
    form: GoodForm,
) -> None:
    app.run(inputs={"count": text, "size": text, "mode": text, "text": text.encode()})
    app.run(inputs={"count": number, "text": Size.SMALL, "mode": speed})
    app.run(inputs={"text": perhaps, "count": anything, "item": something})
    app.run(inputs={"item": raw[0], "items": raw, "prices": raw[0]})
    app.run(inputs={"items": (item, item), "item": item})
    app.run(inputs={"items": (each for each in [item]), "prices": {}})
    app.run(inputs={"client": MagicMock(), "voice": Parrot(), "callback": lambda text: None})
    app.run(inputs={"words": text, "lenient": text, "names": [text]})
    app.run(inputs={"shared": [text]})
    app.run(inputs=form)
    app.run(inputs={"text": item})  # typedburr: ignore[input-type]
    with suppress(InputError):
        app.run(inputs={"text": item})


def a_value_that_is_replaced(item: Item, text: str, others: dict[str, Any]) -> None:
    inputs: dict[str, Any] = {"text": item}
    inputs["text"], inputs["item"] = text, item
    app.run(inputs=inputs)
    app.run(inputs={"text": item, **others})


@action(reads=[], writes=[])
def step(state: State[Any], size: int) -> State[Any]:
    return state


def a_local_function_is_not_the_global_one(texts: list[str]) -> None:
    @action(reads=[], writes=[])
    def step(state: State[Any], size: list[str]) -> State[Any]:
        return state

    local = ApplicationBuilder().with_actions(step).with_entrypoint("step").build()
    local.run(inputs={"size": texts})


def given_either(given: Application[Any], item: Item, texts: list[str]) -> None:
    given.run(inputs={"size": texts})
    given.run(inputs={"size": item})  # T


@action(reads=[], writes=[])
def listed(state: State[Any], size: list[str]) -> State[Any]:
    return state


def both(item: Item) -> None:
    given_either(make(), item, [])
    other = ApplicationBuilder().with_actions(listed).with_entrypoint("listed").build()
    given_either(other, item, [])
