"""Every persister, called directly."""

import datetime as dt
import pickle
import threading

import pytest

from support.postgres import PASSWORD, USER
from typedburr import State
from typedburr.errors import ConflictError, InputError, SerializationError, StorageError
from typedburr.persistence import (
    AsyncPostgresPersister,
    AsyncSQLitePersister,
    InMemoryPersister,
    PersistedStateData,
    PostgresPersister,
    SQLitePersister,
)

AWKWARD = ["", "null", "'; DROP TABLE x; --", '"', "%s ? {apps}", "../x", "é\0\ud800", "A", "a"]


def test_a_record_comes_back_as_it_was_saved(store):
    assert store.load("p", "a") is None
    store.save("p", "a", 1, "first", State({"z": (1, 2), "b": None}), "completed")
    loaded = store.load("p", "a")
    assert loaded.keys() == PersistedStateData.__annotations__.keys()
    age = dt.datetime.now(dt.UTC) - dt.datetime.fromisoformat(loaded.pop("created_at"))
    assert abs(age) < dt.timedelta(hours=1)
    assert list(loaded.pop("state").items()) == [("z", (1, 2)), ("b", None)]
    assert loaded == {
        "partition_key": "p",
        "app_id": "a",
        "sequence_id": 1,
        "position": "first",
        "status": "completed",
    }


def test_each_number_loads_its_own_state(store):
    states = [{"a": [1]}, {"a": [1, 2], "b": 1}, {"b": 1.0}, {"b": True, "a": []}, {}]
    for number, values in enumerate(states):
        store.save(None, "a", 2 * number, "go", State(values), "failed" if number else "any")
    for number, values in enumerate(states):
        assert repr(store.load(None, "a", 2 * number)["state"].get_all()) == repr(values)
    assert store.load(None, "a", 1) is store.load(None, "a", 99) is None
    assert [record.status for record in store.history(None, "a")] == ["any"] + ["failed"] * 4


@pytest.mark.parametrize("number", [0, 1])
def test_a_number_that_has_been_passed_is_a_conflict(store, number):
    store.save(None, "mine", 1, "go", State({"k": 1}), "completed")
    with pytest.raises(ConflictError, match='"mine"'):
        store.save(None, "mine", number, "other", State({"k": 2}), "completed")
    assert store.load(None, "mine")["state"] == {"k": 1}


def test_ids_keys_and_positions_stay_data(store):
    for partition in [None, *AWKWARD]:
        name = partition or "x"
        store.save(partition, name, 0, name, State({name: partition}), "completed")
    for partition in [None, *AWKWARD]:
        name = partition or "x"
        assert store.list_app_ids(partition) == [name]
        loaded = store.load(partition, name)
        assert (loaded["position"], loaded["state"]) == (name, {name: partition})


@pytest.mark.parametrize("cls", [SQLitePersister, PostgresPersister])
def test_table_names_stay_data(make, cls):
    names = ['x"; DROP TABLE y; --', "%s ? {apps} 100%", "Mixed Case.é", "select"]
    for name in names:
        make(cls, table_name=name).save(None, name, 0, "go", State(), "completed")
    assert [make(cls, table_name=name).list_app_ids(None) for name in names] == [[n] for n in names]


@pytest.mark.parametrize("name", ["", "x" * 51, "a\0", None])
def test_a_name_that_no_table_can_have_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="table_name"):
        SQLitePersister(tmp_path / "a.db", name)


def test_the_last_saved_application_comes_first(store):
    for number, app_id in enumerate("abca"):
        store.save("p", app_id, number, "go", State(), "completed")
    assert store.list_app_ids("p") == ["a", "c", "b"]
    assert store.load("p", None)["app_id"] == "a"
    assert store.list_app_ids("other") == []


@pytest.mark.parametrize(
    "wrong",
    [
        {"partition_key": object()},
        {"app_id": None},
        {"app_id": "x" * 2000},
        {"sequence_id": "1"},
        {"sequence_id": -2},
        {"sequence_id": 2**63},
        {"position": None},
        {"state": {"k": 1}},
        {"state": State({"__SEQUENCE_ID": "one"})},
    ],
)
def test_a_malformed_record_is_refused(wrong):
    persister = InMemoryPersister()
    record = {"partition_key": None, "app_id": "a", "sequence_id": 0, "position": "go"}
    with pytest.raises(InputError) as caught:
        persister.save(**record | {"state": State(), "status": "completed"} | wrong)
    assert [caught.value.key] == list(wrong)
    assert persister.list_app_ids(None) == []


def test_a_value_that_cannot_be_stored_saves_nothing(store):
    with pytest.raises(SerializationError, match='"lock"'):
        store.save(None, "a", 0, "go", State({"k": 1, "lock": threading.Lock()}), "completed")
    assert store.list_app_ids(None) == []


def test_deleting_removes_one_application(store):
    for partition, app_id in ("pa", "pb", "qa"):
        store.save(partition, app_id, 3, "go", State({"old": 1}), "completed")
    assert (store.delete("p", "a"), store.delete("p", "a")) == (True, False)
    assert (store.list_app_ids("p"), store.list_app_ids("q")) == (["b"], ["a"])
    assert (store.load("p", "a"), store.history("p", "a")) == (None, [])
    store.save("p", "a", 0, "go", State({"new": 1}), "completed")
    assert store.load("p", "a")["state"] == {"new": 1}


def test_pruning_keeps_at_least_the_last_step(store):
    store.save(None, "a", 0, "go", State(), "completed")
    with pytest.raises(InputError, match="keep_last"):
        store.prune(None, "a", 0)
    assert (store.prune(None, "a", 1), store.prune(None, "a", 5)) == (0, 0)
    assert store.prune(None, "unknown", 1) == 0
    assert store.numbers() == [0]


def test_the_tables_need_no_set_up_but_may_be_given_one(store):
    assert not store.is_initialized()
    store.initialize()
    store.initialize()
    assert store.is_initialized()


def test_a_persister_works_again_after_cleanup(store):
    store.save(None, "a", 0, "go", State(), "completed")
    store.cleanup()
    assert store.numbers() == [0]


def test_a_copy_and_a_pickle_reach_the_same_store(durable):
    durable.save(None, "a", 0, "go", State(), "completed")
    with pickle.loads(pickle.dumps(durable.persister)) as twin:
        twin.save(None, "a", 1, "go", State(), "completed")
    durable.copy().save(None, "a", 2, "go", State(), "completed")
    assert durable.numbers() == [0, 1, 2]


def test_a_store_in_memory_refuses_to_leave_its_process():
    with pytest.raises(StorageError, match="in memory"):
        pickle.dumps(InMemoryPersister())


def test_burr_s_constructors_work(make, server, tmp_path, table):
    wait = make(InMemoryPersister).wait
    login = {"db_name": "postgres", "user": USER, "password": PASSWORD, "table_name": table}
    login |= {"host": server.host, "port": server.port}
    file = {"db_path": str(tmp_path / "a.db"), "table_name": table}

    async def read(cls, config):
        async with cls.from_config(config) as first, await cls.from_values(**config) as second:
            return await first.list_app_ids(None) + await second.list_app_ids(None)

    for cls, twin, config in [
        (SQLitePersister, AsyncSQLitePersister, file),
        (PostgresPersister, AsyncPostgresPersister, login),
    ]:
        with cls.from_config(config) as persister:
            persister.save(None, "a", 0, "go", State(), "completed")
        assert wait(read(twin, config)) == ["a", "a"]
