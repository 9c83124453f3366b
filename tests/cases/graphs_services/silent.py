from abc import ABC, abstractmethod
from typing import Protocol

from flows import Factory, Holder, chat, survey
from library import Client, connect

from typedburr import ApplicationBuilder, State, action


class Surveys(Holder):
    def make(self):
        return survey()

    def reply(self):
        self.app.run(halt_after=["ask"])


def of_a_subclass(holder: Holder):
    if isinstance(holder, Surveys):
        holder.app.run(halt_after=["ask"])


class Source(ABC):
    @abstractmethod
    def load(self, user):
        return chat()


class Loader(Protocol):
    def load(self, user): ...


def of_no_one_class(source: Source, loader: Loader, client: Client, either: Factory | Client):
    source.load("ada").run(halt_after=["ask"])
    loader.load("ada").run(halt_after=["ask"])
    client.load("ada").run(halt_after=["ask"])
    either.load("ada").run(halt_after=["ask"])
    with connect() as app:
        app.run(halt_after=["ask"])


class Cursor:
    def advance(self):
        self.node = self.node.next()
        self.node.run(halt_after=["ask"])


@action(reads=[], writes=["score"])
def rate(state: State) -> tuple[dict, State]:
    return {"score": 1}, state.update(score=1)


def rating():
    return ApplicationBuilder().with_actions(rate).with_entrypoint("rate").build()


def show(app):
    for step, _, state in app.iterate():
        if step.name == "rate":
            print(state["score"])


def one_helper_for_two_applications():
    show(chat())
    show(rating())


def a_key_that_the_result_may_lack():
    _, result, _ = rating().run(halt_after=["rate"])
    if result.get("error"):
        print(result["error"])
