import enum
from datetime import datetime
from typing import Annotated, Any, ClassVar, Generic, Literal, Optional, TypeVar, Union

import pydantic
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, computed_field

T = TypeVar("T")
Percent = Annotated[int, Field(ge=0, le=100)]
Basic = Literal["low", "high"]


class Priority(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Note(BaseModel):
    text: str = ""


class Tracked(pydantic.BaseModel):
    created: datetime | None = None
    owner: str = Field("", alias="ownerName", max_length=8)


class Box(BaseModel, Generic[T]):
    content: T | None = None


class Ticket(Tracked, Box[int]):
    class Stage(str, enum.Enum):
        OPEN = "open"
        CLOSED = "closed"

    model_config = ConfigDict(populate_by_name=True)
    LIMIT: ClassVar[int] = 3
    _cache: dict = PrivateAttr(default_factory=dict)

    stage: Stage = Stage.OPEN
    progress: Percent = 0
    share: Optional[Percent] = None
    level: Literal[Basic, "urgent"] = "low"
    priority: Priority = Priority.LOW
    size: "Union[int, Literal['auto']]" = "auto"
    note: Optional["Note"] = None
    labels: list[str] = Field(default_factory=list)
    ratio: float = 0.0
    closed: bool = False
    extra: Any = None
    words: Annotated[list[str], BeforeValidator(str.split)] = []

    @computed_field
    def summary(self) -> str:
        return self.owner
