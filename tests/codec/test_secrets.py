"""A secret is stored encrypted or not at all."""

import json

import pytest
from pydantic import BaseModel, Secret, SecretBytes, SecretStr

from codec.chain import Chain
from state.kit import everything_said
from typedburr import State
from typedburr.codec.coding import outline
from typedburr.codec.stored import Placeholder
from typedburr.errors import SerializationError

OLD, NEW = "o" * 32, "n" * 40
VARIABLE = "TYPEDBURR_SECRET_KEY"


class Token(SecretStr):
    pass


class Login(BaseModel):
    password: SecretStr


@pytest.fixture
def keys(monkeypatch):
    monkeypatch.setenv(VARIABLE, OLD)
    return lambda *keys: monkeypatch.setenv(VARIABLE, ", ".join(keys))


@pytest.mark.parametrize(
    "secret",
    [
        *(SecretStr("hunter2"), SecretBytes(b"hunter2"), Token("hunter2")),
        *(Secret(("hunter2", 1)), Login(password="hunter2"), {SecretStr("hunter2"): 1}),
    ],
    ids=lambda secret: type(secret).__name__,
)
def test_a_secret_comes_back_and_is_not_readable(keys, secret):
    state = State({"k": secret})
    text = json.dumps(state.serialize())
    assert "hunter2" not in text and "aHVudGVyMg" not in text
    assert text != json.dumps(state.serialize())
    assert State.deserialize(json.loads(text)) == state


def test_without_a_key_the_refusal_shows_both_ways_out(keys):
    keys()
    with pytest.raises(SerializationError, match=rf"k\[0\].password.*{VARIABLE}.*bind") as caught:
        State({"k": [Login(password="hunter2")]}).serialize()
    assert "hunter2" not in everything_said(caught.value)


def test_a_short_key_is_refused_without_being_shown(keys):
    keys(OLD, "hunter2")
    with pytest.raises(SerializationError, match="32 characters") as caught:
        State({"k": SecretStr("s")}).serialize()
    assert "hunter2" not in everything_said(caught.value)


@pytest.mark.parametrize("now", [(), (NEW,)])
def test_a_secret_does_not_load_without_its_key(keys, now):
    data = State({"k": SecretStr("s")}).serialize()
    keys(*now)
    with pytest.raises(SerializationError, match=f'"k".*{VARIABLE}'):
        State.deserialize(data)
    assert outline(data["k"]) == Placeholder("SecretStr")


def test_an_altered_secret_is_refused(keys):
    data = State({"k": SecretStr("s")}).serialize()
    sealed = data["k"]["value"]
    token = sealed["value"]
    sealed["value"] = token[:40] + "AB"[token[40] == "A"] + token[41:]
    with pytest.raises(SerializationError, match="altered"):
        State.deserialize(data)


def test_the_next_save_moves_a_secret_to_the_first_key(keys):
    chain = Chain(Login(password="s"))
    assert not chain.load().rewrite
    keys(NEW, OLD)
    chain.link = chain.load()
    assert chain.link.rewrite and chain.save(chain.value)
    keys(NEW)
    assert chain.load().value == Login(password="s")


def test_a_secret_that_was_stored_readable_loads_and_is_encrypted_once_there_is_a_key(
    keys, monkeypatch
):
    keys()
    with monkeypatch.context() as format_1:
        format_1.setattr("typedburr.codec.encoder.secrets.is_secret", lambda cls: False)
        chain = Chain(SecretStr("hunter2"))
    assert b"hunter2" in chain.changes[0].data
    chain.link = chain.load()
    assert chain.value == SecretStr("hunter2") and chain.save(chain.value) is None
    keys(NEW)
    chain.link = chain.load()
    assert b"hunter2" not in chain.save(chain.value).data


def test_an_edit_beside_a_secret_needs_no_key(keys):
    chain = Chain({"key": SecretStr("s"), "text": "x" * 2000})
    keys()
    assert chain.save(chain.value | {"n": 1}).operation == "patch"
