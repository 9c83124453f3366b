"""A persister keeps decoded values, and never gives one that the store no longer has."""

from persistence.apps import builder
from state.kit import Message
from typedburr import State, serde
from typedburr.codec.chains import start
from typedburr.codec.coding import EXACT
from typedburr.persistence import InMemoryPersister
from typedburr.storage.cache import Cache
from typedburr.storage.records import Ids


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


def test_the_cache_keeps_to_its_limit():
    cache, link = Cache(limit=9000), start("k", "x" * 4000, 0, 0, EXACT)[1]
    for app_id in "abca":
        cache.put(Ids(None, app_id), "k", link, 0)
    assert [cache.get(Ids(None, each), "k") is not None for each in "abc"] == [True, False, True]
