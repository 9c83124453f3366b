"""The model that the tests of the model style edit."""

from functools import cached_property
from types import SimpleNamespace
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from state.kit import (
    Message,
)

Loud = Annotated[str, AfterValidator(lambda text: text + "!")]


class Chat(BaseModel):
    question: str
    reply: Loud = Field("", alias="answer")
    turns: int = 0
    history: list[Message] = []
    anything: Any = None
    _notes: list[str] = []

    @property
    def last(self):
        return self.history[-1]

    @last.setter
    def last(self, message):
        self.history[-1] = message

    @cached_property
    def words(self):
        return self.question.split()

    def say(self, content):
        self.history.append(Message(content=content))


class Tally(SimpleNamespace):
    """An object that a State holds by reference."""

    def __init__(self, n=0):
        super().__init__(n=n)


def chat(**values):
    return Chat(**{"question": "a b", "history": [Message(content="hi")], **values})


def contents(state):
    return [message.content for message in state["history"]]
