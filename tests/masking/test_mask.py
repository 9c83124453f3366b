"""The rules of masking, apart from those who use them."""

import os
import random
import time
from collections import OrderedDict, deque
from dataclasses import dataclass
from types import MappingProxyType, SimpleNamespace
from typing import NamedTuple

import pytest
from pydantic import AnyUrl, BaseModel, ConfigDict, PrivateAttr, SecretStr

from typedburr import State
from typedburr.masking import Mask

SECRET = "correct-horse-battery"


class Settings(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)
    api_key: str = ""
    _password: str = PrivateAttr(default="")


def with_private(password):
    settings = Settings()
    settings._password = password
    return settings


@dataclass(frozen=True, slots=True)
class Account:
    user: str
    password: str


class Login(NamedTuple):
    user: str
    host: str
    password: str


def spelt(value):
    return repr(value) + repr(getattr(value, "_password", ""))


@pytest.mark.parametrize(
    "value",
    [
        {"a": [{"b": OrderedDict(Authorization=f"Bearer {SECRET}")}]},
        MappingProxyType({"x-api-key": SECRET}),
        [("Accept", "text/html"), ("Authorization", SECRET)],
        ([b"cookie", SECRET.encode()],),
        deque([{"token": SECRET}]),
        {"auth": ("ann", SECRET)},
        Settings(api_key=SECRET),
        Settings(github_token=SECRET),
        with_private(SECRET),
        Account("ann", SECRET),
        Login("ann", "db", SECRET),
        {"llm": SecretStr(SECRET)},
        f"postgresql://ann:{SECRET}@db/shop",
        {f"redis://:{SECRET}@cache"},
        AnyUrl(f"https://example.com/v1?q=1&key={SECRET}"),
        {f"https://example.com/?access_token={SECRET}": "a page"},
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_credential_is_masked_wherever_it_is_and_so_is_its_text(value):
    before = spelt(value)
    for masked_by in (Mask.named, lambda mask, values: mask.state(dict(State(values)))):
        mask = Mask()
        masked = masked_by(mask, {"said": f"It is {SECRET}.", "held": value})
        assert SECRET not in spelt(masked["held"])
        assert masked["said"] == mask.text(f"It is {SECRET}.") == "It is <masked>."
    assert spelt(value) == before


@pytest.mark.parametrize(
    "values",
    [
        dict.fromkeys(["first_token", "next_page_token", "idempotency_key", "s3_key"], SECRET),
        dict.fromkeys(["max_tokens", "key", "keys", "tokens", "secretary", "api_key_id"], SECRET),
        {"token": "Hello", "logprob": -0.1, "jira_key": "PROJ-123", "secret_word": "banana"},
        {"api_key": "", "password": None, "secret": 42, "password_attempts": 3, "secrets": []},
        {"pwd": "/home/ann/projects/shop", "database_url": "sqlite:///shop-2024.db"},
        {"tool": {"properties": {"password": {"type": "string"}}}, "fields": ["password", "email"]},
        {"reply": "Use postgresql://user:password@host/db, or https://a.com/?api_key=YOUR_API_KEY"},
        {"reply": 'Write {"api_key": "abc"}, or see http://example.com:80/a@b?key=name'},
    ],
)
def test_ordinary_values_stay(values):
    assert Mask().state(dict(State(values))) == {}


def test_what_is_only_searched_is_masked_in_an_error():
    mask = Mask()
    client = SimpleNamespace(options=SimpleNamespace(api_key="a b/c\\d e f"), rows=[0] * 10**6)
    mask.search({"client": client, "password": "hunter2"}, 50)
    text = f"{client.options.api_key!r} a%20b%2Fc%5Cd%20e%20f hunter2 hunter22"
    assert mask.text(text) == "'<masked>' <masked> <masked> hunter22"


def test_the_environment_does_not_get_on_record_by_being_masked(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    assert repr(Mask().named({"env": os.environ})) == "{'env': <_Environ>}"


def test_masking_step_by_step_gives_what_masking_afresh_does():
    dice, mask = random.Random(1), Mask()
    state = State({"items": [], "table": {}, "text": "word " * 1000})

    def part():
        url = f"https://ann:pw-{dice.random()}@example.com "
        return dice.choice(["plain", url, {"api_key": "k"}, ("password", "p"), [url, "x", "y"]])

    for _ in range(500):
        items, table, at = list(state["items"]), dict(state["table"]), dice.randrange(5)
        changes = dice.choice(
            [
                {"items": [*items, part()]},
                {"items": [*items[1:], part()]},
                {"items": [*items[:at], part(), *items[at + 1 :]]},
                {"table": table | {at: part()}},
                {"table": {key: value for key, value in table.items() if key != at}},
                {"text": state["text"] + str(part())},
                {"text": "word " * 1000},
            ]
        )
        state = state.update(**changes)
        assert mask.state(dict(state)) == Mask().state(dict(state))


def test_only_the_new_parts_of_a_state_are_looked_at():
    looked_at = []

    class Text(str):
        def __contains__(self, part):
            looked_at.append(self)
            return super().__contains__(part)

    mask, history = Mask(), [{"content": Text(n), "api_key": "k"} for n in range(50)]
    mask.state({"history": history})
    looked_at.clear()
    mask.state({"history": [*history[1:], {"content": Text("new")}]})
    assert set(looked_at) == {"new"}


@pytest.mark.parametrize("unit", ["a", "a=", "?a", "://a:", "://", "'a':", '"', "a1", " a="])
def test_no_text_takes_long(unit):
    start = time.process_time()
    Mask().named({"some_key": unit * 50_000, "log": unit * 50_000 + "@="}, is_log=True)
    assert time.process_time() - start < 5
