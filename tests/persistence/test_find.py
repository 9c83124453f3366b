"""Listing applications by where they stand."""

import sqlite3
import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest

from persistence.apps import builder, count
from typedburr import ApplicationBuilder, State, action
from typedburr.errors import InputError
from typedburr.persistence import InMemoryPersister, SQLitePersister


@action(reads=[], writes=["approved"], waits=True)
def review(state: State, approved: bool) -> State:
    return state.update(approved=approved)


def found(store, **wanted):
    summaries = store.persister.find(**wanted)

    async def collect():
        return [each async for each in summaries]

    return store.wait(collect()) if store.persister.is_async() else list(summaries)


def ids(store, **wanted):
    return sorted(each.app_id for each in found(store, **wanted))


def line(persister, app_id, *actions):
    parts = ApplicationBuilder().with_actions(*actions).with_entrypoint("count").with_state(count=0)
    parts.with_transitions(*[("count", "review")] * (len(actions) - 1))
    return parts.with_identifiers(app_id, "p").with_state_persister(persister)


def test_applications_are_found_by_each_thing_that_their_summary_says(store):
    assert found(store) == []
    store.steps(store.build(builder(store.persister, "halted")))
    store.steps(store.build(line(store.persister, "finished", count)))
    store.steps(store.build(line(store.persister, "waiting", count, review)))
    with suppress(OSError):
        store.steps(store.build(builder(store.persister, "failed", "q")), error=OSError())
    store.steps(store.build(builder(store.persister, "child").with_spawning_parent("halted", 0)))

    assert {
        (s.partition_key, s.app_id, s.status, s.next_action, s.sequence_id) for s in found(store)
    } == {
        (None, "halted", "halted", "tock", 0),
        ("p", "finished", "finished", None, 0),
        ("p", "waiting", "waiting", "review", 0),
        ("q", "failed", "failed", "tick", 0),
    }
    assert abs(datetime.now(UTC) - found(store)[0].updated_at) < timedelta(hours=1)
    for status in "halted", "finished", "waiting", "failed":
        assert ids(store, status=status) == [status]
    assert ids(store, status="running") == ids(store, status="crashed") == []
    assert ids(store, partition_key=None) == ["halted"]
    assert ids(store, partition_key="p") == ["finished", "waiting"]
    assert ids(store, partition_key="p", status="failed") == []
    assert ids(store, next_action="review") == ["waiting"]
    assert ids(store, next_action="tock", children=True) == ["child", "halted"]
    assert ids(store, older_than=timedelta(days=1)) == ids(store, older_than=timedelta.max) == []
    assert ids(store, older_than=timedelta(0)) == ids(store)


def test_a_running_application_is_found_by_the_same_arguments():
    persister, seen = InMemoryPersister(), []
    wanted = [{"next_action": "tick"}, {"status": "running", "partition_key": "p"}]
    wanted += [{"next_action": "tock"}, {"status": "halted"}, {"older_than": timedelta(days=1)}]

    def look():
        seen.extend(len(list(persister.find(**each))) for each in wanted)

    builder(persister, "a", "p").build().step({"meanwhile": look})
    assert seen == [1, 1, 0, 0, 0]


def test_what_a_machine_with_a_fast_clock_has_just_saved_is_found(durable, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("time.time_ns", lambda clock=time.time_ns: clock() + 60 * 10**9)
        builder(durable.persister).build().step()
    assert ids(durable, status="halted") == ids(durable, next_action="tock") == ["a"]
    assert ids(durable, older_than=timedelta(0)) == []


@pytest.mark.parametrize("wanted", [{}, {"status": "halted"}, {"partition_key": None}])
def test_a_loop_over_it_may_change_what_it_finds(wanted):
    persister, names = InMemoryPersister(), [str(number) for number in range(450)]
    for name in names:
        persister.save(None, name, 0, "tick", State({"count": 0}), "completed")
    visited = []
    for each in persister.find(**wanted):
        visited.append(each.app_id)
        if len(visited) % 2:
            persister.delete(None, each.app_id)
        else:
            persister.save(None, each.app_id, 1, "tock", State(), "completed")
    assert sorted(visited) == sorted(names)


@pytest.mark.parametrize(
    "wanted",
    [
        {"status": "failed"},
        {"status": "crashed"},
        {"next_action": "review"},
        {"partition_key": "p"},
        {"partition_key": None, "status": "failed"},
        {"older_than": timedelta(days=1)},
    ],
)
def test_a_search_does_no_more_work_among_many_applications(wanted):
    with closing(sqlite3.connect(":memory:")) as connection:
        persister, work = SQLitePersister(":memory:", connection=connection), []
        for first, last in (0, 5), (5, 300):
            for number in range(first, last):
                persister.save(None, str(number), 0, "tick", State(), "completed")
            ticks = []
            connection.set_progress_handler(lambda ticks=ticks: ticks.append(None), 1)
            assert list(persister.find(**wanted)) == []
            connection.set_progress_handler(None, 1)
            work.append(len(ticks))
    assert work[1] < 1.5 * work[0]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"status": "wating"}, '"waiting"'),
        ({"older_than": 30}, "timedelta"),
        ({"next_action": review}, "name"),
    ],
)
def test_a_mistaken_search_is_refused_at_once(wanted, message):
    with pytest.raises(InputError, match=message):
        InMemoryPersister().find(**wanted)
