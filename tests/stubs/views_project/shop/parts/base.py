import datetime as dt
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, Field

T = TypeVar("T")
Log = list[T]
Count = Annotated[int, Field(ge=0)]


class Message(BaseModel):
    text: str


class Base(BaseModel):
    history: Log[Message] = []
    turns: Count = 0
    date: dt.date | None = None
    note: Any = None
    kind: ClassVar[str] = "base"
    _cache: int = 0


class Box(BaseModel, Generic[T]):
    content: T
    spares: list[T] = []
