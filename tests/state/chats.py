"""The model that the tests of the model style edit."""

from dataclasses import dataclass
from functools import cached_property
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


@dataclass
class Tally:
    n: int = 0


def chat(**values):
    return Chat(**{"question": "a b", "history": [Message(content="hi")], **values})


def contents(state):
    return [message.content for message in state["history"]]
