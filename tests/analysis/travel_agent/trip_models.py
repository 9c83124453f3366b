from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel


class Intent(StrEnum):
    BOOK = "book"
    CANCEL = "cancel"
    CHAT = "chat"


class Offer(BaseModel):
    hotel: str
    price: float


@dataclass
class Traveller:
    name: str = ""
    wishes: list[str] = field(default_factory=list)


class Trip(BaseModel):
    messages: list[str] = []
    traveller: Traveller = Traveller()
    intent: Intent = Intent.CHAT
    city: str | None = None
    offer: Offer | None = None
    verdict: Literal["open", "approved", "declined"] = "open"
    booking: str | None = None
    reply: str = ""


class Search(BaseModel):
    place: str | None = None
    offers: list[Offer] = []
    best: Offer | None = None
    attempts: int = 0
