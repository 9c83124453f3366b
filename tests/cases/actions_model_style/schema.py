from typing import Any

from pydantic import BaseModel, Field, computed_field


class Message(BaseModel):
    role: str
    content: str
    tags: list[str] = []


class Usage(BaseModel):
    tokens: int = 0

    def add(self, tokens: int) -> None:
        self.tokens += tokens

    def doubled(self) -> int:
        return 2 * self.tokens


class Chat(BaseModel):
    history: list[Message] = Field(default_factory=list)
    usage: Usage = Usage()
    options: dict[str, Any] = {}
    reply: str = ""
    turns: int = 0
    client: Any = None

    @property
    def last(self) -> Message:
        return self.history[-1]

    @computed_field
    @property
    def size(self) -> int:
        return len(self.history)

    def say(self, text: str) -> None:
        self.history.append(Message(role="assistant", content=text))


def reset(chat: Chat) -> None:
    chat.turns = 0
