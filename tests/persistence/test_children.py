"""Children are deleted with their parent, and do not store its values again."""

import sqlite3
from contextlib import closing

import pytest

from persistence.apps import builder
from typedburr.persistence import SQLitePersister

LONG = [f"{number} {'x' * 100}" for number in range(50)]


def child(store, app_id, parent, **state):
    parts = builder(store.persister, app_id, default_state={"count": 0, **state})
    return store.steps(store.build(parts.with_spawning_parent(parent.uid, parent.sequence_id)))


def parent(store):
    return store.steps(
        store.build(builder(store.persister, default_state={"count": 0, "log": LONG}))
    )


def test_deleting_removes_children_at_any_depth_and_nothing_else(store):
    top = parent(store)
    child(store, "c", child(store, "b", top))
    store.steps(store.build(builder(store.persister, "fork", fork_from_app_id="a")))
    store.steps(store.build(builder(store.persister, "d").with_spawning_parent("a", 0, "other")))
    assert store.delete(None, "a")
    assert sorted(store.list_app_ids(None)) == ["d", "fork"]


@pytest.mark.parametrize("key", ["log", "renamed"])
def test_a_child_builds_on_its_parent_s_values_which_outlast_pruning(durable, make, key):
    top = parent(durable)
    first = child(durable, "b", top, **{key: top.state["log"]})
    second = child(durable, "c", first, **{key: first.state[key]})
    for each in top, first:
        each.update_state(each.state.update(log=[]))
        durable.steps(each, 2)
        assert durable.prune(None, each.uid, 1) == 3
    reader = make(type(durable.persister))
    for each in top, first, second:
        assert list(reader.load(None, each.uid)["state"].items()) == list(each.state.items())


@pytest.mark.parametrize("start", [lambda log: log, lambda log: [*log, "more"]])
def test_a_child_in_another_process_stores_only_what_it_adds(make, start):
    first, second = make(SQLitePersister), make(SQLitePersister)

    def stored():
        with closing(sqlite3.connect(first.persister.db_path)) as connection:
            table = f"{first.persister.table_name}_changes"
            return connection.execute(f"SELECT sum(length(data)) FROM {table}").fetchone()[0]

    top = parent(first)
    before = stored()
    app = child(second, "b", top, log=start(top.state.get_all()["log"]))
    assert stored() - before < 100
    assert first.load(None, "b")["state"] == app.state
