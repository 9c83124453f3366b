"""The rules of masking, apart from those who use them."""

import json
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
        ["deploy", "--password", SECRET, "--force"],
        f"https://hooks.slack.com/services/T01/B02/{SECRET}",
        f"https://api.telegram.org/bot123:{SECRET}/sendMessage",
        json.dumps({"api_key": SECRET, "notes": "long " * 1000}).encode(),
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
        {"logprobs": [{"token": each} for each in (" understanding", "Tokenization", "<|end|>")]},
        {"logprobs": [{"token": each} for each in ("_internal", ".getElementById", "-" * 16)]},
        {"api_key": {"anyOf": [{"type": "string"}]}, "password": {"type": ["string", "null"]}},
        {"model_key": "gpt-4o-mini", "prompt_key": "summarize_document", "doc_key": "3f" * 16},
        {"customer_key": "550e8400-e29b-41d4-a716-446655440000", "api_key_last4": "abcd1234"},
        {"needs_password": "yes", "authorization": "approved", "prior_authorization": {"code": 1}},
        {"cookies": ["chocolate chip", "oat"], "favorite_cookie": "oat", "credentials": "MD, PhD"},
        {"first_pass": "On internationalization", "secret_scan_report": "Nothing in src/app2.py"},
        {"reply": "Connect to postgresql://postgres:postgres@localhost/db as a risk-" + "a1" * 12},
        {"reply": 'Try:\nlogin(password="hunter2", api_key=os.environ["KEY"], token=next_token_2)'},
        {"reply": "In .env put\nAPI_KEY=your-api-key-goes-here\nThe password: something memorable"},
        {"arguments": json.dumps({"code": "def f(token: CancellationToken, password='abc'): ..."})},
        {"arguments": json.dumps({"author": "ann", "key": "PROJ-1", "max_tokens": 5})},
    ],
)
def test_ordinary_values_stay(values):
    assert Mask().state(dict(State(values))) == {}


TEXTS = [
    f"It gave eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.{SECRET} as the access.",
    json.dumps({"arguments": json.dumps({"user": "ann", "password": SECRET})}),
    json.dumps({"password": f"a\"b'c {SECRET}"}),
    json.dumps({"credentials": {"user": "ann", "value": SECRET}}),
    json.dumps([{"name": "API_KEY", "value": SECRET}]),
    json.dumps({"db": f"postgres://ann:{SECRET}@db/shop"}).replace("/", "\\/"),
    json.dumps({"arguments": json.dumps({"api_key": SECRET, "cut": "short"})})[:-9],
    "Error code: 401 - " + repr({"error": {"api_key": SECRET}}),
    f"Client(timeout=3, api_key='{SECRET}')",
    f"GET / HTTP/1.1\r\nAuthorization: Basic {SECRET}\r\nAccept: */*",
    f"Set-Cookie: theme=dark; session={SECRET}",
    f"curl -H 'X-Api-Key: {SECRET}' https://example.com",
    f"DEBUG=1\nexport GITHUB_TOKEN={SECRET}\n",
    f"db:\n  password: {SECRET}\n",
    f"client_secret={SECRET}&grant_type=client_credentials",
    f"Command {['deploy', '--token', SECRET]} failed, as did deploy --api-key {SECRET}",
    f"<login><password>{SECRET}</password></login>",
    f"My key is sk-{SECRET}-Zx81hQ0aLm4Tt7Ww2Yy9, is it valid?",
]


@pytest.mark.parametrize("text", TEXTS)
def test_a_credential_inside_a_text_is_masked(text):
    for masked in Mask().state({"text": text})["text"], Mask().text(f"It failed: {text}"):
        assert SECRET not in masked and "<masked>" in masked
        assert Mask().state({"text": masked}) == {}


def test_a_tool_calls_arguments_stay_json_and_even_a_short_password_is_masked():
    masked = Mask().state({"arguments": '{"user":"Zoë","password":"abc","n":[1.0]}'})
    assert json.loads(masked["arguments"]) == {"user": "Zoë", "password": "<masked>", "n": [1.0]}


def test_source_code_keeps_the_names_of_its_variables():
    code = "def f(api_key: str, pw):\n  return g(api_key=api_key, password=pw, token=env.TOKEN)"
    assert Mask().text(code) == code


def test_the_dummy_password_of_a_local_server_is_just_a_word():
    mask = Mask()
    mask.search({"db_password": "postgres"}, 50)
    assert mask.state({"question": "Is postgres quick?"}) == {}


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
@pytest.mark.parametrize("name", ["", "a_key", "{sk-\\"])
def test_no_text_takes_long(name, unit):
    unit = name + unit
    start = time.process_time()
    Mask().named({"some_key": unit * 20_000, "log": unit * 20_000 + "@="}, is_log=True)
    assert time.process_time() - start < 2
