"""One tracker among applications, threads and processes."""

import gc
import multiprocessing
import pickle
import re
import threading
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from tracking.kit import command, count, entries, loop, outline, shown, summaries, take, tracked
from typedburr import State, action
from typedburr.parallelism import MapStates
from typedburr.tracking import LocalTrackingClient


def test_threads_keep_their_steps_and_spans_apart(tracker):
    meeting = threading.Barrier(8, timeout=60)

    @action(reads=[], writes=["count"])
    def work(state, *, __context, __tracer):
        meeting.wait()
        with __tracer(__context.app_id):
            return state.increment(count=1)

    names = [f"app {n}" for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: take(tracked(tracker, work, name), 40), names))
    for name in names:
        assert [[s["name"] for s in e["spans"]] for e in entries(tracker, name)[1:]] == [
            [name]
        ] * 40


def spawning_pool():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


def run_fifty(tracker, app_id):
    take(tracked(tracker, app_id=app_id), 50)


def test_spawned_workers_reconnect_and_go_on_with_the_runs_that_they_are_sent(tracker):
    names = ["a", "b", "c", "d"]
    with spawning_pool() as pool:
        list(pool.map(take, [tracked(tracker, app_id=name) for name in names], [50] * 4))
    assert sorted(summaries(tracker)) == [(name, "halted", 50) for name in names]


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_uses_the_inherited_tracker_while_the_parent_goes_on(tracker):
    steps = tracked(tracker).iterate()
    for _ in range(100):
        next(steps)
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=run_fifty, args=(tracker, name)) for name in "abc"]
    for child in children:
        child.start()
        next(steps)
    for child in children:
        child.join()
    steps.close()
    assert sorted(summaries(tracker)) == [
        ("a", "halted", 50),
        ("app", "halted", 103),
        ("b", "halted", 50),
        ("c", "halted", 50),
    ]


def test_an_unpickled_application_goes_on_with_its_run(tracker):
    app = pickle.loads(pickle.dumps(take(tracked(tracker), 1)))
    app.step()
    app.step()
    assert outline(tracker) == [
        "initial state",
        (0, "completed"),
        "resumed",
        (1, "completed"),
        (2, "completed"),
    ]


class Labelled(LocalTrackingClient):
    def __init__(self, folder):
        super().__init__("demo", folder)
        self.label = "mine"


def test_a_copy_keeps_its_class_and_its_folder_wherever_the_process_moves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tracker = Labelled("runs")
    monkeypatch.chdir(tmp_path.parent)
    for twin in (tracker.copy(), pickle.loads(pickle.dumps(tracker))):
        assert (type(twin), twin.label, twin.storage_dir) == (
            Labelled,
            "mine",
            str(tmp_path / "runs"),
        )


def test_a_spawned_application_and_its_parent_point_at_each_other(tracker):
    @action(reads=[], writes=[])
    def spawn(state, *, __context):
        builder = loop(app_id=f"child {__context.sequence_id}").with_tracker(__context.tracker)
        builder.with_spawning_parent(__context.app_id, __context.sequence_id)
        builder.with_state(count=0).with_entrypoint("work").build().step()
        return state

    take(tracked(tracker, spawn), 2)
    children = [[c.names.app_id for c in each.get("children", [])] for each in entries(tracker)]
    assert children == [[], ["child 0"], ["child 1"]]
    [parent] = shown(tracker, "child 1")["parents"]
    assert (parent["relation"], parent["app_id"], parent["step"]) == ("child", "app", 1)


class Fan(MapStates):
    reads, writes = [], ["count"]

    def action(self, state, inputs):
        return count

    def states(self, state, context, inputs):
        return (State({"count": number}) for number in range(6))

    def reduce(self, state, states):
        return state.update(count=sum(each["count"] for each in states))


@pytest.mark.parametrize("executor", [ThreadPoolExecutor, spawning_pool])
def test_parallel_children_get_the_parents_tracker(tracker, executor):
    builder = loop(Fan()).with_tracker(tracker).with_parallel_executor(executor)
    builder.with_entrypoint("work").build().step()
    children = entries(tracker)[-1]["children"]
    assert [(each.status, each.totals.steps) for each in children] == [("finished", 1)] * 6
    counts = [tracker.load(None, each.names.app_id)["state"]["count"] for each in children]
    assert sorted(counts) == [1, 2, 3, 4, 5, 6]


def test_children_do_not_crowd_their_parents_out_of_the_list(tracker):
    for name in "abcde":
        loop(Fan(), name).with_tracker(tracker).with_entrypoint("work").build().step()
    rows = command(tracker, "runs").splitlines()[2:]
    assert [row.split()[1] for row in rows[:5]] == list("edcba")
    assert all(re.search(r"  work\[[0-5]\] of [a-e]  ", row) for row in rows[5:20])


def test_readers_see_whole_steps_of_what_other_processes_are_still_writing(tracker):
    with spawning_pool() as pool:
        jobs = [pool.submit(take, tracked(tracker, app_id=name), 300) for name in "ab"]
        while not all(job.done() for job in jobs):
            if loaded := tracker.load(None, "a"):
                assert loaded["state"]["count"] - loaded["sequence_id"] in (0, 1)
    assert sorted(summaries(tracker)) == [(name, "halted", 300) for name in "ab"]


class Payload:
    pass


def test_nothing_of_a_finished_application_is_kept(tracker):
    payload = Payload()
    watched = weakref.ref(payload)
    take(tracked(tracker, payload=payload), 100)
    del payload
    gc.collect()
    assert watched() is None

    def growth(name):
        before = len(gc.get_objects())
        for number in range(600):
            tracked(tracker, app_id=f"{name}{number}").step()
        gc.collect()
        return len(gc.get_objects()) - before

    # sqlite3 keeps up to 200, for its cursors. A leak shows each time, and a cache that fills once.
    assert any(growth(name) < 300 for name in "abc")
