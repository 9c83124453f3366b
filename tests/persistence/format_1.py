"""What format_1.db holds. The file was written once, by ``write``, and must always load."""

import datetime as dt
import enum
from dataclasses import dataclass
from decimal import Decimal

from pydantic import BaseModel, SecretStr

from typedburr import State


class Mood(enum.Enum):
    CALM = 1


@dataclass
class Point:
    x: float


class Note(BaseModel):
    text: str
    seen: bool = False


LONG = "é" * 600
FIRST = {
    "count": 0,
    "draft": None,
    "log": ["a"],
    "text": LONG,
    "table": {"long": LONG, "rows": [1, 2, 3], "note": Note(text="a"), "tags": {"a"}, "old": 0},
    "kinds": [
        *(2**70, float("inf"), (1,), b"\xff", {1: 2}, {"__kind__": "tuple"}, Decimal("1.10")),
        *(dt.datetime(2030, 1, 31, tzinfo=dt.UTC), Mood.CALM, Point(0.5), SecretStr("s")),
    ],
}
TABLE = {"long": LONG, "rows": [1, 0, 3], "note": Note(text="a", seen=True), "tags": {"a", "b"}}
SECOND = {key: FIRST[key] for key in FIRST if key != "draft"}
SECOND |= {"count": 1, "log": ["a", "b"], "text": LONG + "!", "table": TABLE | {"new": 1}}


def write(persister):
    from persistence.apps import builder

    persister.save("p", "a", 0, "tick", State(FIRST), "completed")
    persister.save("p", "a", 1, "tock", State(SECOND), "completed")
    persister.save("p", "a", 2, "tick", State(SECOND), "failed")
    fork = builder(persister, "b", fork_from_app_id="a", fork_from_partition_key="p").build()
    fork.step()
    fork.update_state(fork.state.update(count=10))
