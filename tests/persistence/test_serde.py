"""Registered codecs, lenient coding, and a decoder that is given anything."""

import json
import random
import sqlite3
import sys
import threading
import zlib
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pytest
from pydantic import BaseModel, SecretStr

from persistence.apps import builder
from persistence.format_1 import FIRST, SECOND
from state.kit import Box, everything_said, picture, through_json
from typedburr import State, serde
from typedburr.codec.coding import EXACT, Coding
from typedburr.codec.registry import registry
from typedburr.codec.stored import Placeholder
from typedburr.errors import SerializationError, StateTypeError, TypedBurrError
from typedburr.persistence import InMemoryPersister, SQLitePersister


class Money:
    def __init__(self, cents):
        self.cents = cents


class Debt(Money):
    pass


@dataclass
class Plain:
    value: Any


class Sealed(BaseModel):
    padding: str = "x" * 1000
    content: Any = None


@pytest.fixture(autouse=True)
def registrations(monkeypatch):
    for table in ("serializers", "deserializers", "fields"):
        monkeypatch.setattr(registry, table, {})


def test_a_registered_type_comes_back_at_any_depth():
    serde.register(Money, lambda money: (money.cents,), lambda parts: Money(*parts))
    assert through_json(State({"k": [Box(item=Money(5))]}))["k"][0].item.cents == 5
    assert serde.deserialize(serde.serialize({"a": Money(6)}))["a"].cents == 6


def test_burr_s_way_to_register_works_and_gets_the_persister_s_keywords():
    @serde.serialize.register(Money)
    def write(value, *, scale, **kwargs):
        return {serde.KEY: "money", "amount": value.cents / scale}

    @serde.deserializer.register("money")
    def read(data, *, scale, **kwargs):
        return Money(data["amount"] * scale)

    data = State({"k": Money(250)}).serialize(scale=100)
    assert State.deserialize(data, scale=10)["k"].cents == 25
    persister = InMemoryPersister(serde_kwargs={"scale": 100})
    look_alike = {serde.KEY: "money", "amount": 1}
    persister.save(None, "a", 0, "go", State({"k": Money(250), "data": look_alike}), "completed")
    persister.set_serde_kwargs({"scale": 10})
    state = persister.load(None, "a")["state"]
    assert (state["k"].cents, state["data"]) == (25, look_alike)


def test_a_subclass_that_would_come_back_as_its_base_is_refused():
    serde.register(Money, lambda money: money.cents, Money)
    with pytest.raises(SerializationError, match=r'Debt would come back as a Money.*"k"'):
        State({"k": Debt(1)}).serialize()


def test_a_serializer_without_its_deserializer_is_refused_before_anything_is_stored():
    serde.serialize.register(Money)(lambda value, **_: {serde.KEY: "money"})
    with pytest.raises(SerializationError, match='no deserializer named "money"'):
        State({"k": Money(1)}).serialize()


def test_a_codec_s_own_error_shows_no_value():
    serde.register(Money, lambda money: int(money.cents), Money)
    with pytest.raises(SerializationError, match='"k"') as caught:
        State({"k": Money("hunter2")}).serialize()
    assert "hunter2" not in everything_said(caught.value)


@pytest.mark.parametrize("cls", [object, dict, str, "Money"])
def test_json_s_own_types_take_no_codec(cls):
    with pytest.raises(SerializationError):
        serde.register(cls, repr, str)


def test_a_field_s_codec_gets_its_whole_value_on_each_change():
    serde.register_field_serde(
        "log",
        lambda log, **_: {"cents": [money.cents for money in log]},
        lambda data, **_: list(map(Money, data["cents"])),
    )
    persister = InMemoryPersister()
    for cents in range(3):
        builder(persister).build().step({"who": Money(cents)})
    assert [money.cents for money in persister.load(None, "a")["state"]["log"]] == [0, 1, 2]
    registry.fields.clear()
    with pytest.raises(SerializationError, match=r'no deserializer.*"log"'):
        persister.load(None, "a")


def test_a_model_with_a_codec_is_never_stored_past_it():
    serde.register(
        Sealed, lambda s: [s.padding, s.content.cents], lambda d: Sealed(content=Money(d[1]))
    )
    persister = InMemoryPersister()
    for number in range(2):
        persister.save(None, "a", number, "go", State({"k": Sealed(content=Money(number))}), "ok")
    assert persister.load(None, "a")["state"]["k"].content.cents == 1


def test_lenient_coding_leaves_placeholders_that_exact_decoding_refuses():
    lenient = Coding(lenient=True)
    data = lenient.encode("k", [1, threading.Lock(), Box(item=SecretStr("hunter2"))])
    assert "hunter2" not in json.dumps(data)
    assert lenient.decode("k", data) == [1, Placeholder("lock"), Box(item=Placeholder("SecretStr"))]
    with pytest.raises(SerializationError, match=r'placeholder.*"k"'):
        State.deserialize({"k": data})


def kind(name, value):
    return {"__kind__": name, "value": value}


def nest(levels, around):
    value = 0
    for _ in range(levels):
        value = around(value)
    return value


class Turn(BaseModel):
    text: str
    calls: list[dict] = []


class Open(Turn, extra="allow"):
    pass


class Aside(Turn):
    _seen: int = 0


@pytest.mark.parametrize("odd_one", [Turn(text="", calls=[{"a": (1,)}]), Aside(text=""), {}, 1])
def test_a_long_history_of_models_is_decoded_as_its_messages_are_one_by_one(odd_one):
    history = [*(Turn(text=str(number)) for number in range(20)), odd_one]
    decoded = EXACT.decode("k", EXACT.encode("k", history))
    singly = [EXACT.decode("k", EXACT.encode("k", each)) for each in history]
    assert list(map(picture, decoded)) == list(map(picture, singly))
    assert [each.model_fields_set for each in decoded[:20]] == [{"text"}] * 20
    with pytest.raises(TypedBurrError):
        decoded[0].text = "changed"


@pytest.mark.parametrize("last", [Open(text=""), Open(text="", more=[1])])
def test_so_is_one_of_several_classes(last):
    history = [*(cls(text=str(number)) for number in range(9) for cls in (Turn, Open)), last]
    decoded = EXACT.decode("k", EXACT.encode("k", history))
    assert list(map(picture, decoded)) == list(map(picture, State({"k": history})["k"]))
    with pytest.raises(TypedBurrError):
        decoded[1].model_extra["more"] = 1


def test_the_deepest_value_that_a_state_holds_comes_back():
    for around in (lambda v: [v], lambda v: (v,), lambda v: {1: v}):
        state = State({"k": nest(100, around)})
        assert through_json(state) == state
        persister, entries = InMemoryPersister(), {"long": "x" * 5000}
        for number, value in enumerate([entries, entries | {"deep": nest(99, around)}]):
            persister.save(None, "a", number, "go", State({"k": value}), "completed")
        assert persister.load(None, "a")["state"]["k"] == value
    with pytest.raises(StateTypeError, match="100 levels"):
        State({"k": nest(202, Plain)})


DOUBLING = [kind("tuple", [0]), *(kind("tuple", [kind("part", n)] * 2) for n in range(60))]
LAST = kind("part", 60)


@pytest.mark.parametrize(
    "data",
    [
        nest(101, lambda value: [value]),
        nest(100_000, lambda value: [value]),
        kind("shared", [[], *([kind("part", n)] for n in range(100_000))]),
        *(kind("shared", [*DOUBLING, kind(name, [LAST, 0])]) for name in ("set", "dict")),
        kind("shared", [*DOUBLING, kind("re:RegexFlag", LAST)]),
        kind("Fraction", "1e999999999"),
        kind("state.kit:Box", [{"item": 1}, [], 5, None]),
        kind("datetime", ["2030-01-01T00:00:00", 0, "../../etc/passwd"]),
    ],
    ids=lambda data: "",
)
def test_data_that_asks_for_endless_work_or_a_broken_object_is_refused(data):
    with pytest.raises(SerializationError, match='"k"'):
        State.deserialize({"k": data})


KINDS = [
    *"int float complex bytes bytearray dict OrderedDict Counter defaultdict deque tuple".split(),
    *"set frozenset Decimal Fraction UUID PosixPath datetime time date timedelta".split(),
    *"shared part placeholder registered field this:s os:system re:RegexFlag".split(),
    *(f"state.kit:{name}" for name in ("Box", "OpenBox", "Bag", "Pair", "Message", "Box[x]")),
    f"{__name__}:Plain",
    "pydantic.types:SecretStr",
]
LEAVES = [None, True, 0, -1, 2**70, 1.5, "", "1", "list", "2030-01-01", "00:00", "this/s", [], {}]


def noise(rng, depth):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice(LEAVES)
    items = [noise(rng, depth - 1) for _ in range(rng.randrange(1, 5))]
    names = ["item", "root", "value", "__dict__", "__kind__", serde.KEY]
    entries = dict(zip(rng.sample(names, len(items)), items, strict=True))
    name = rng.choice(KINDS)
    moment = ["2030-01-01", 0, items[0]]
    model = [entries, [], *rng.choices([None, entries], k=2)]
    return rng.choice(
        [items, entries, *(kind(name, each) for each in (items, items[0], moment, model))]
    )


def test_any_data_gives_a_value_or_a_refusal_and_imports_nothing():
    rng, built, modules = random.Random(0), 0, set(sys.modules)
    for _ in range(10_000):
        try:
            State.deserialize({rng.choice(["k"] * 20 + ["__k"]): noise(rng, 3)}).get_all()
            built += 1
        except SerializationError:
            pass
    assert 1000 < built < 9000
    assert set(sys.modules) == modules


def mangled(rng, data):
    """Other bytes: a piece of these is moved, dropped or replaced."""
    start, source = rng.randrange(len(data)), rng.randrange(len(data))
    piece = rng.choice([b"", rng.randbytes(1), b"0", data[source : source + rng.randrange(20)]])
    return data[:start] + piece + data[start + rng.randrange(4) :]


def test_any_stored_bytes_give_a_value_or_a_refusal():
    rng, built = random.Random(0), 0
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        persister = SQLitePersister(":memory:", connection=connection)
        for number, values in enumerate([FIRST, SECOND]):
            persister.save(None, "a", number, "go", State(values), "completed")
        rows = connection.execute(
            "SELECT key, revision, data FROM burr_state_changes "
            "WHERE key = ? OR (key = ? AND revision = 1) ORDER BY 1, 2",
            ('"table"', '"kinds"'),
        ).fetchall()
        for _ in range(1500):
            victim, checksums = rng.choice(rows), {}
            for key, revision, data in rows:  # with checksums that pass
                data = mangled(rng, data) if data is victim[2] else data
                checksums[key] = zlib.crc32(data, checksums.get(key, 0))
                connection.execute(
                    "UPDATE burr_state_changes SET data = ?, checksum = ? "
                    "WHERE (key, revision) = (?, ?)",
                    (data, checksums[key], key, revision),
                )
            try:
                persister.load(None, "a")["state"].get_all()
                built += 1
            except SerializationError:
                pass
    assert 100 < built < 1400
