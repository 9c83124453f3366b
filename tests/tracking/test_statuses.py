"""Where a run stands, and what resuming from the tracker keeps of that."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import burr.core
import pytest

from tracking.kit import (
    all_bytes,
    count,
    entries,
    loop,
    outline,
    resumed,
    run_of,
    runs,
    take,
    tracked,
)
from typedburr import ApplicationBuilder, GraphBuilder, Migration, action, subgraph
from typedburr.errors import SerializationError, StorageError
from typedburr.persistence import InMemoryPersister
from typedburr.tracking import LocalTrackingClient, outbox
from typedburr.ui.questions import Questions


@action(reads=["count"], writes=["count"], waits=True)
def approve(state, extra: int, password: str = ""):
    return state.update(count=state["count"] // extra)


def approval(tracker, source=None):
    builder = ApplicationBuilder().with_actions(count, approve).with_tracker(tracker)
    builder.with_transitions(("count", "approve")).with_identifiers("app")
    if source is not None:
        builder.with_state_persister(source)
    return builder.initialize_from(source or tracker, True, {"count": 9}, "count").build()


def standing(tracker):
    [run] = runs(tracker)
    return run["status"], run["action"]


@pytest.mark.parametrize("source", [lambda: None, InMemoryPersister])
def test_a_wait_is_shown_and_its_request_and_answer_outlast_a_restart(tracker, source):
    source = source()
    first = approval(tracker, source)
    first.run()
    [request] = first.requests
    assert standing(tracker) == ("waiting", "approve")
    assert entries(tracker)[-1]["requests"][0]["action"] == "approve"
    approval(tracker, source).answer(request.id, {"extra": 2})
    assert standing(tracker) == ("halted", "approve")
    assert approval(tracker, source).run()[2]["count"] == 5
    assert standing(tracker) == ("finished", None)
    assert outline(tracker)[2:] == [
        (None, "waiting"), "resumed", "answered", "resumed", (1, "completed"),
    ]  # fmt: skip


def test_a_child_that_waits_before_its_first_step_keeps_its_run(tracker):
    child = subgraph(GraphBuilder().with_actions(approve).build(), "approve", reads=["count"])

    def build():
        return resumed(tracker, child)

    build().run()
    assert [run["status"] for run in runs(tracker)] == ["waiting", "waiting"]
    app = build()
    app.answer(app.requests[0].id, {"extra": 2})
    build().step()
    assert [run["status"] for run in runs(tracker)] == ["halted", "finished"]
    last = {"run": run_of(tracker).id, "entry": run_of(tracker).totals.entries - 1}
    assert Questions(tracker.archive()).answer("entry", last)["earlier_children"]["step"] == 0


def test_a_migration_runs_once(tracker):
    def build():
        builder = loop().with_tracker(tracker).initialize_from(tracker, True, {}, "work")
        return builder.with_migrations(Migration(lambda old: {"count": old["count"] * 10})).build()

    take(tracked(tracker), 1)
    assert [take(build(), 1).state["count"] for _ in range(2)] == [11, 12]
    assert len(runs(tracker)) == 1


def test_a_failure_names_its_action(tracker):
    app = approval(tracker)
    app.run()
    app.answer(app.requests[0].id, {"extra": 0})
    with suppress(ZeroDivisionError):
        app.run()
    assert standing(tracker) == ("failed", "approve")
    assert (1, "failed") in outline(tracker)


def test_a_credential_in_an_answer_is_masked(tracker):
    app = approval(tracker)
    app.run()
    app.answer(app.requests[0].id, {"extra": 1, "password": "made-up-0123456789"})
    with pytest.raises(SerializationError, match="An answer"):
        approval(tracker)
    app.run()
    assert b"made-up" not in all_bytes(tracker)


@pytest.mark.parametrize(("silence", "status"), [(1, "running"), (60, "crashed")])
def test_another_machines_run_has_crashed_once_it_is_silent(tracker, silence, status):
    take(tracked(tracker), 1)
    change = "SET status = 'running', worker = 'elsewhere 1 1', seen = seen - ?"
    with closing(sqlite3.connect(Path(tracker.storage_dir, "tracking.db"))) as file, file:
        file.execute(f"UPDATE tracking_runs {change}", [silence * 10**6])
    assert standing(tracker)[0] == status


def test_a_long_step_gives_signs_of_life(tracker, monkeypatch):
    monkeypatch.setattr(outbox, "LEASE", 0.04)

    @action(reads=[], writes=[])
    def linger(state):
        seen, deadline = set(), time.monotonic() + 20
        while len(seen) < 3 and time.monotonic() < deadline:
            seen.update(tracker.archive().select("SELECT seen FROM {T_runs}"))
            time.sleep(0.01)
        return {"signs": len(seen)}, state

    assert tracked(tracker, linger).step()[1] == {"signs": 3}


def test_an_app_that_only_burrs_logs_have_does_not_start_afresh(tracker):
    work = burr.core.action(reads=[], writes=[])(lambda state: state)
    builder = burr.core.ApplicationBuilder().with_actions(work=work).with_entrypoint("work")
    builder.with_transitions(("work", "work")).with_identifiers(app_id="old")
    builder.with_tracker(project="demo", params={"storage_dir": tracker.storage_dir}).build().step()
    with pytest.raises(StorageError, match="import-burr"):
        resumed(tracker, app_id="old")
    assert resumed(tracker, app_id="new").state["count"] == 0


def test_a_closed_tracker_leaves_one_file_and_can_be_used_again(tmp_path):
    with LocalTrackingClient("demo", tmp_path / "runs") as tracker:
        app = take(tracked(tracker), 1)
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["tracking.db"]
    app.step()
    assert runs(tracker)[0]["steps"] == 2
