"""The tracker as a source, and runs that share an app id."""

import threading
from functools import partial

import pytest
from pydantic import SecretStr

from tracking.kit import (
    Message,
    entries,
    loop,
    outline,
    resumed,
    runs,
    shown,
    summaries,
    take,
    tracked,
)
from typedburr import State, action
from typedburr.errors import SerializationError, StorageError
from typedburr.persistence import InMemoryPersister
from typedburr.tracking import LocalTrackingClient


def completed(*numbers):
    return [(number, "completed") for number in numbers]


def test_an_application_resumes_exactly_and_its_run_goes_on(tracker):
    values = {"pair": (1, {2.0}), "history": [Message(role="user", content="hi")]}
    take(tracked(tracker, **values), 2)
    app = resumed(tracker.copy())
    assert (app.sequence_id, app.state.get_all()) == (1, {"count": 2, **values})
    app.step()
    assert outline(tracker) == ["initial state", *completed(0, 1), "resumed", *completed(2)]
    assert [each["changes"] for each in entries(tracker)[3:]] == [[], [["set", "count", 3]]]
    assert summaries(tracker) == [("app", "halted", 3)]


def test_load_state_gives_what_a_builder_or_an_update_takes(tracker):
    take(tracked(tracker, partition_key="ann"), 3)
    load = partial(LocalTrackingClient.load_state, "demo", "app", storage_dir=tracker.storage_dir)
    assert [load(number)[0]["count"] for number in (0, 2, -1, -3, None)] == [1, 3, 3, 1, 3]
    state, entrypoint = load()
    app = loop().with_state(**state).with_entrypoint(entrypoint).build()
    app.step()
    assert (app.sequence_id, app.state["count"]) == (3, 4)
    app.update_state(State(state))
    assert app.state["count"] == 3
    for missing in (partial(load, 3), partial(load, -4), partial(tracker.load_state, "demo", "a")):
        with pytest.raises(ValueError, match="has no step"):
            missing()


def test_an_application_with_no_record_starts_from_its_defaults(tracker):
    assert tracker.load(None, "app") is tracker.load(None, None) is None
    assert take(resumed(tracker), 1).state["count"] == 1


def test_an_update_or_a_fork_is_resumed_even_before_its_first_step(tracker):
    app = tracked(tracker)
    app.update_state(app.state.update(count=7))
    resumed(tracker, app_id="fork", fork_from_app_id="app")
    assert [resumed(tracker, app_id=name).state["count"] for name in ("app", "fork")] == [7, 7]


def test_a_failed_step_runs_again(tracker):
    @action(reads=[], writes=[])
    def broken(state):
        raise OSError

    take(tracked(tracker), 1)
    with pytest.raises(OSError):
        resumed(tracker, broken).step()
    assert tracker.load(None, "app")["status"] == "failed"
    assert take(resumed(tracker), 1).state["count"] == 2
    assert outline(tracker)[2:] == ["resumed", (1, "failed"), "resumed", (2, "completed")]


def test_a_fork_and_its_parent_point_at_each_other(tracker):
    take(tracked(tracker), 3)
    fork = resumed(tracker, app_id="fork", fork_from_app_id="app", fork_from_sequence_id=1)
    assert take(fork, 1).state["count"] == 3
    [parent] = shown(tracker, "fork")["parents"]
    assert (parent["relation"], parent["app_id"], parent["step"]) == ("fork", "app", 1)
    assert [[c.names.app_id for c in e.get("children", [])] for e in entries(tracker, "app")] == [
        [],
        [],
        ["fork"],
        [],
    ]
    with pytest.raises(StorageError, match="no step 9"):
        resumed(tracker, app_id="late", fork_from_app_id="app", fork_from_sequence_id=9)


def test_what_a_resumption_overrides_does_not_alter_the_step_before_it(tracker):
    take(tracked(tracker), 2)
    resumed(tracker, override_state_values={"count": 50}).step()
    assert [tracker.load(None, "app", n)["state"]["count"] for n in range(3)] == [1, 2, 51]


def test_reusing_an_id_keeps_the_earlier_run_which_its_own_id_still_reaches(tracker):
    take(tracked(tracker), 3)
    take(tracked(tracker, count=100), 1)
    tracked(tracker, count=-1)
    assert summaries(tracker) == [
        ("app", "halted", 0),
        ("app", "halted", 1),
        ("app", "halted", 3),
    ]
    assert tracker.load(None, "app")["state"]["count"] == 101
    assert tracker.load(None, runs(tracker)[2]["id"])["state"]["count"] == 3
    assert tracker.list_app_ids(None) == ["app"]


def test_going_back_to_an_earlier_step_keeps_the_later_ones(tracker):
    take(tracked(tracker), 4)
    builder = loop().with_identifiers(sequence_id=0).with_tracker(tracker)
    builder.initialize_from(tracker, True, {}, "work").build().step()
    assert summaries(tracker) == [("app", "halted", 1), ("app", "halted", 4)]


def test_two_live_applications_with_one_id_keep_their_own_steps(tracker):
    apps = [tracked(tracker, count=start) for start in (0, 100)]
    for app in apps * 3:
        app.step()
    counts = [[e["changes"][0][2] for e in entries(tracker, run["id"])] for run in runs(tracker)]
    assert counts == [[100, 101, 102, 103], [0, 1, 2, 3]]


def test_two_that_resume_from_one_place_both_keep_their_record(tracker):
    take(tracked(tracker), 1)
    first, second = resumed(tracker), resumed(tracker.copy(), override_state_values={"count": 50})
    for app in (first, second, first, second):
        app.step()
    assert [tracker.load(None, run["id"])["state"]["count"] for run in runs(tracker)] == [52, 3]
    for app in (first, second):
        app.step()
    assert summaries(tracker) == [("app", "halted", 3), ("app", "halted", 4)]
    assert [tracker.load(None, run["id"])["state"]["count"] for run in runs(tracker)] == [53, 4]


def test_an_application_that_is_only_built_does_not_disturb_the_one_that_runs(tracker):
    app = take(tracked(tracker), 1)
    resumed(tracker)
    app.step()
    assert outline(tracker) == ["initial state", *completed(0, 1)]


def test_projects_and_partitions_are_kept_apart(tracker):
    take(tracked(tracker, partition_key="ann"), 1)
    other = LocalTrackingClient("other", tracker.storage_dir)
    run_id = runs(tracker)[0]["id"]
    assert tracker.load("ann", "app")["partition_key"] == "ann"
    assert (
        tracker.load("bob", "app")
        is tracker.load("bob", run_id)
        is other.load("ann", run_id)
        is None
    )
    assert (tracker.list_app_ids("ann"), tracker.list_app_ids("bob")) == (["app"], [])


@pytest.mark.parametrize("value", [threading.Lock(), [{"deep": SecretStr("hidden")}]])
def test_resuming_from_a_placeholder_is_refused_until_it_has_been_replaced(tracker, value):
    app = take(tracked(tracker, odd=value), 1)
    with pytest.raises(SerializationError, match='"odd"'):
        resumed(tracker)
    app.update_state(app.state.update(odd=None))
    assert resumed(tracker).state.get_all() == {"count": 1, "odd": None}


def test_with_a_persister_a_resumed_applications_record_is_whole(tracker):
    persister = InMemoryPersister()
    take(resumed(tracker, source=persister, override_state_values={}), 1)
    app = resumed(tracker, source=persister, override_state_values={"key": SecretStr("hidden")})
    app.step()
    take(resumed(tracker.copy(), source=persister), 1)
    assert outline(tracker) == [
        "initial state",
        *completed(0),
        "resumed",
        *completed(1),
        "resumed",
        *completed(2),
    ]
    assert len(runs(tracker)) == 1


def test_steps_taken_without_the_tracker_show_as_the_change_at_a_resumption(tracker):
    persister = InMemoryPersister()
    take(resumed(tracker, source=persister), 1)
    untracked = loop().with_state_persister(persister).initialize_from(persister, True, {}, "work")
    take(untracked.build(), 5)
    resumed(tracker, source=persister).step()
    assert [each["changes"][0][2] for each in entries(tracker)] == [0, 1, 6, 7]


def test_a_save_that_fails_is_the_steps_error(tracker):
    @action(reads=[], writes=["lock"])
    def unstorable(state):
        return state.update(lock=threading.Lock())

    with pytest.raises(SerializationError):
        resumed(tracker, unstorable, source=InMemoryPersister()).step()
    step = entries(tracker)[-1]
    assert (step["error"]["type"], step["changes"]) == ("SerializationError", [])
    assert summaries(tracker) == [("app", "failed", 1)]


def test_every_step_of_a_long_run_is_there_once(tracker):
    steps = 123
    take(tracked(tracker), steps)
    assert outline(tracker) == ["initial state", *completed(*range(steps))]
    counts = [tracker.load(None, "app", number)["state"]["count"] for number in range(steps)]
    assert counts == list(range(1, steps + 1))


@pytest.mark.parametrize("earlier", [0, 2])
@pytest.mark.parametrize("source", [lambda: None, InMemoryPersister], ids=["tracker", "persister"])
def test_looking_at_an_application_in_the_middle_of_a_call_leaves_no_run(tracker, source, earlier):
    source = source()

    @action(reads=["count"], writes=["count"])
    def work(state):
        resumed(tracker, source=source)
        return state.increment(count=1)

    take(resumed(tracker, work, source=source), earlier + 1)
    assert summaries(tracker) == [("app", "halted", earlier + 1)]


@pytest.mark.parametrize("earlier", [0, 2])
def test_builds_before_the_first_tracked_step_share_its_run(tracker, earlier):
    source = InMemoryPersister()
    untracked = (
        loop().with_state_persister(source).initialize_from(source, True, {"count": 0}, "work")
    )
    take(untracked.build(), earlier)
    apps = [resumed(tracker, source=source) for _ in range(3)]
    apps[-1].step()
    assert summaries(tracker) == [("app", "halted", 1)]
    assert tracker.load(None, "app")["state"]["count"] == earlier + 1


def test_an_application_whose_unused_run_was_taken_over_keeps_its_own_steps(tracker):
    first, second = (tracked(tracker, count=start) for start in (0, 100))
    take(second, 2), take(first, 1)
    assert [tracker.load(None, run["id"])["state"]["count"] for run in runs(tracker)] == [1, 102]


def test_looking_at_a_step_that_another_worker_has_passed_leaves_no_run(tracker):
    take(tracked(tracker), 3)
    builder = loop().with_identifiers(sequence_id=1).with_tracker(tracker)
    assert builder.initialize_from(tracker, True, {}, "work").build().state["count"] == 2
    assert summaries(tracker) == [("app", "halted", 3)]
