"""What one process saves, another loads; and a refusal says where the trouble is."""

import datetime as dt
import json
import logging
import shutil
import subprocess
import sys
import threading
import zoneinfo
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

import pytest
from dateutil import tz
from pydantic import BaseModel, Field, PrivateAttr

from state.kit import everything_said, through_json
from typedburr import State
from typedburr.codec.coding import outline
from typedburr.errors import SerializationError

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    items: list[T]


class Item(BaseModel):
    held: Any = None


@dataclass
class Crate:
    content: Any


def pages():
    return [
        Page[Item](items=[Item()]),
        Page[dict[str, Page[int] | None]](items=[{"a": {"items": [1]}}]),
        Page[tuple[Literal["a", 1], ...]](items=[("a",)]),
        Page[Annotated[int, Field(gt=0)]](items=[1]),
    ]


def test_a_generic_model_loads_in_a_process_that_never_spelled_out_its_parameters():
    program = f"""
import json, sys
sys.path.insert(0, {str(Path(__file__).parent.parent)!r})
from {__name__} import State, pages
loaded = State.deserialize(json.load(sys.stdin))["k"]
assert loaded == pages() and list(map(type, loaded[:3])) == list(map(type, pages()[:3]))
"""
    data = json.dumps(State({"k": pages()}).serialize())
    subprocess.run([sys.executable, "-c", program], input=data, text=True, check=True)


@pytest.mark.parametrize(
    ("kind", "text"), [("WindowsPath", "reports\\2030\\a.txt"), ("PosixPath", "reports/2030/a.txt")]
)
def test_a_path_from_any_system_loads_as_this_system_s(kind, text):
    loaded = State.deserialize({"k": {"__kind__": kind, "value": text}})["k"]
    assert loaded == Path("reports", "2030", "a.txt")


@pytest.mark.parametrize(
    ("make", "path"),
    [
        (lambda lock: [{"ok": 1}, {"handle": lock}], 'k[1]["handle"]'),
        (lambda lock: Item(held=(0, Crate(deque([lock])))), "k.held[1].content[0]"),
        (lambda lock: {"ann@example.com": {lock}}, "k[...][...]"),
    ],
)
def test_a_refusal_gives_the_path_and_no_data(make, path):
    with pytest.raises(SerializationError) as caught:
        State({"k": make(threading.Lock())}).serialize()
    assert f'A lock cannot be serialized at {path}, under the key "k"' in str(caught.value)
    assert "ann@" not in everything_said(caught.value)


class Tally:
    count = 0


class Worker(BaseModel):
    name: str = "w"
    _lock: Any = PrivateAttr(default_factory=threading.Lock)
    _log: Any = PrivateAttr(default_factory=lambda: logging.getLogger("worker"))
    _tally: Any = PrivateAttr(default_factory=Tally)
    _client: Any = None
    _seen: int = 0
    _socket: Any


def test_a_private_attribute_that_holds_no_data_is_made_anew():
    worker = Worker()
    worker._seen, worker._client = 3, threading.Lock()
    back = through_json(State({"k": worker}))["k"]
    assert (back._seen, back._client, back._log) == (3, None, worker._log)
    assert back._lock.acquire() and back._tally.count == 0


def test_one_whose_default_would_lose_something_is_refused():
    counted, connected = Worker(), Worker()
    counted._tally.count = 1
    connected._socket = threading.Lock()
    for worker, name in (counted, "_tally"), (connected, "_socket"):
        with pytest.raises(SerializationError, match=f"at k.{name}"):
            State({"k": worker}).serialize()


def test_an_outline_needs_no_class():
    data = State({"k": [Item(held=Crate((1,))), Page[int](items=[1])]}).serialize()["k"]
    shown = outline(json.loads(json.dumps(data).replace(__name__, "elsewhere")))
    assert shown == [{"held": {"content": (1,)}}, {"items": [1]}]
    assert [each.class_name for each in shown] == ["elsewhere:Item", "elsewhere:Page[int]"]


def test_a_fixed_offset_keeps_its_name():
    noon = dt.datetime(2030, 1, 1, 12, tzinfo=dt.timezone(dt.timedelta(hours=1), "CET"))
    assert State.deserialize(State({"at": noon}).serialize())["at"].tzname() == "CET"


@pytest.mark.parametrize("find", [zoneinfo.ZoneInfo, tz.gettz])
def test_a_named_zone_keeps_its_daylight_saving(find):
    winter = dt.datetime(2030, 1, 1, 9, tzinfo=find("America/New_York"))
    loaded = State.deserialize(State({"at": winter, "daily": winter.timetz()}).serialize())
    half_a_year = dt.timedelta(days=180)
    assert loaded["at"] + half_a_year == winter + half_a_year
    assert loaded["daily"].tzinfo.key == "America/New_York"


def test_a_zone_from_a_file_of_the_users_is_stored_as_its_offset(tmp_path):
    shutil.copy(tz.gettz("Asia/Tokyo")._filename, tmp_path / "office")
    at = dt.datetime(2030, 1, 1, 9, tzinfo=tz.tzfile(str(tmp_path / "office")))
    loaded = State.deserialize(State({"at": at}).serialize())["at"]
    assert (loaded, loaded.tzinfo) == (at, dt.timezone(dt.timedelta(hours=9)))
