"""A persister keeps decoded values, and never gives one that the store no longer has."""

import heapq
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import pytest

from persistence.apps import builder
from state.kit import Message
from typedburr import State, serde
from typedburr.codec.chains import start
from typedburr.codec.coding import EXACT
from typedburr.errors import StorageError
from typedburr.persistence import InMemoryPersister, SQLitePersister
from typedburr.storage.cache import Cache, Cached
from typedburr.storage.records import Ids


@pytest.fixture
def one_process(monkeypatch):
    """Elsewhere in the tests each persister has a cache of its own, and so really decodes."""
    shared = Cache()
    monkeypatch.setattr("typedburr.storage.cache.shared_cache", lambda: shared)


def test_a_new_persister_decodes_only_what_its_process_has_not_seen(make, durable, request):
    elsewhere, cls = durable.persister, type(durable.persister)
    request.getfixturevalue("one_process")
    with make(cls).persister as first:
        app = durable.steps(builder(first).build(), 3, who=Message(content="mine"))
    for added in range(3):
        log = make(cls).load(None, "a")["state"]["log"]
        assert log == [Message(content="mine")] * 3 + ["me"] * added
        assert log[0] is app.state["log"][0]
        builder(elsewhere).build().step()
    elsewhere.delete(None, "a")
    durable.steps(builder(elsewhere).build(), 5, who="new")
    assert make(cls).load(None, "a")["state"]["log"] == ["new"] * 5


def test_a_new_persister_notices_damage_to_what_its_process_has_seen(one_process, tmp_path):
    with SQLitePersister(tmp_path / "a.db") as persister:
        for _ in range(5):
            builder(persister).build().step()
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection, connection:
        connection.execute("DELETE FROM burr_state_changes WHERE revision = 2")
    for reader in persister, SQLitePersister(tmp_path / "a.db"):
        with reader, pytest.raises(StorageError, match="damaged"):
            reader.load(None, "a")


def test_a_load_decodes_only_what_another_worker_has_added(durable, make):
    other = make(type(durable.persister))
    app = durable.steps(builder(durable.persister).build(), 3, who=Message(content="mine"))
    other.steps(builder(other.persister).build(), 2, who={"text": "theirs"})
    log = durable.load(None, "a")["state"]["log"]
    assert log == [Message(content="mine")] * 3 + [{"text": "theirs"}] * 2
    assert log[0] is app.state["log"][0]
    assert len(durable.load(None, "a", 1)["state"]["log"]) == 2


def test_a_history_that_was_replaced_is_read_anew(durable, make):
    other = make(type(durable.persister))
    durable.steps(builder(durable.persister).build(), 2, who="old")
    for steps in 1, 2, 3:
        other.delete(None, "a")
        other.steps(builder(other.persister).build(), steps, who=steps)
        assert durable.load(None, "a")["state"]["log"] == [steps] * steps


def test_two_loads_never_share_an_object_that_can_change():
    class Box:
        def __init__(self, items):
            self.items = items

    serde.register(Box, lambda box: box.items, Box)
    persister, box = InMemoryPersister(), Box([1])
    persister.save(None, "a", 0, "go", State({"boxes": [box]}), "completed")
    box.items.append(2)
    persister.load(None, "a")["state"]["boxes"][0].items.append(3)
    assert persister.load(None, "a")["state"]["boxes"][0].items == [1]


@dataclass
class Text:
    text: str

    @cached_property
    def words(self):
        return self.text.split()


def test_two_loads_never_share_the_result_of_a_cached_property():
    persister = InMemoryPersister()
    persister.save(None, "a", 0, "go", State({"texts": [Text("a b")]}), "completed")
    persister.load(None, "a")["state"]["texts"][0].words.pop()
    assert persister.load(None, "a")["state"]["texts"][0].words == ["a", "b"]


def test_a_list_that_heapq_has_edited_is_loaded_as_it_is_stored():
    persister = InMemoryPersister()
    persister.save(None, "a", 0, "go", State({"jobs": {"open": [1, 2, 3]}}), "completed")
    for _ in range(2):
        assert heapq.heappop(persister.load(None, "a")["state"]["jobs"]["open"]) == 1


def test_the_cache_keeps_to_its_limit():
    cache, link = Cache(limit=9000), start("k", "x" * 4000, 0, 0, EXACT)[1]
    for key in "abca":
        cache.put(("", Ids(None, "a"), key), Cached(link, 0, None))
    assert [key for key in "abc" if cache.get(("", Ids(None, "a"), key))] == ["a", "c"]
