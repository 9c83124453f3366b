from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

if TYPE_CHECKING:
    from .flows.packing import Parcel


class Order(BaseModel):
    items: list[str] = []
    total: int = 0
    status: Literal["new", "packed", "lost"] = "new"
    parcel: Parcel | None = None
