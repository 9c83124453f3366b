"""The tracker never fails a run."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from tracking.kit import entries, outline, resumed, summaries, take, tracked
from typedburr import action
from typedburr.errors import StorageError
from typedburr.persistence import SQLitePersister
from typedburr.tracking import LocalTrackingClient


def file_of(tracker):
    return Path(tracker.storage_dir, "tracking.db")


def test_a_folder_that_cannot_be_made_is_logged_once(tmp_path, caplog):
    (tmp_path / "file").touch()
    tracker = LocalTrackingClient("demo", tmp_path / "file" / "runs")
    for twin in (tracker, tracker.copy()):
        assert take(tracked(twin), 5).state["count"] == 5
    [warning] = caplog.messages
    assert str(tmp_path / "file") in warning


@pytest.mark.parametrize("content", [b"not a database", b"\xff" * 4096])
def test_a_damaged_file_is_left_as_it_is_and_refused_as_a_source(tracker, content, caplog):
    file_of(tracker).parent.mkdir()
    file_of(tracker).write_bytes(content)
    assert take(tracked(tracker), 5).state["count"] == 5
    assert "damaged" in caplog.text
    with pytest.raises(StorageError, match="damaged"):
        resumed(tracker)
    assert file_of(tracker).read_bytes() == content


@action(reads=[], writes=["count", "text"])
def bulky(state):
    return state.increment(count=1).update(text=os.urandom(10_000).hex())


def test_a_lock_is_waited_for_once_and_the_record_catches_up(tracker, caplog):
    app = take(tracked(tracker, bulky), 1)
    with closing(sqlite3.connect(file_of(tracker))) as other:
        other.execute("BEGIN IMMEDIATE")
        for _ in range(100):
            app.step()
    app.step()
    assert "locked" in caplog.text
    assert outline(tracker)[1:] == [(number, "completed") for number in range(102)]


def test_only_so_much_is_kept_for_a_folder_that_is_out_of_reach(tmp_path):
    (tmp_path / "runs").touch()
    tracker = LocalTrackingClient("demo", tmp_path / "runs")
    app = take(tracked(tracker, bulky), 500)
    (tmp_path / "runs").unlink()
    tracker.close()
    app.step()
    assert outline(tracker) == ["steps were lost", (500, "completed")]
    assert tracker.load(None, "app")["state"] == app.state
    assert 300 < summaries(tracker)[1][2] < 400


def test_recording_goes_on_after_the_folder_is_cleared(tracker, caplog):
    old = take(tracked(tracker, app_id="old"), 2)
    shutil.rmtree(tracker.storage_dir)
    take(tracked(tracker, app_id="new"), 1)
    old.step()
    assert summaries(tracker) == [("old", "halted", 1), ("new", "halted", 1)]
    assert (tracker.load(None, "old")["state"]["count"], caplog.text) == (3, "")


def in_a_process(tracker, code):
    prelude = (
        "import os, sys\nfrom tracking.kit import *\n"
        "from typedburr.tracking import LocalTrackingClient\n"
        "tracker = LocalTrackingClient('demo', sys.argv[1])\n"
    )
    arguments = [sys.executable, "-B", "-c", prelude + code, tracker.storage_dir]
    return subprocess.run(
        arguments, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False
    )


FULL_DISK = """
import resource
app = take(tracked(tracker), 1)
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
take(app, 20)
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
print(take(app, 1).state["count"])
"""


def test_a_file_that_cannot_grow_costs_no_step_once_it_can(tracker):
    pytest.importorskip("resource")
    done = in_a_process(tracker, FULL_DISK)
    assert (done.stdout, done.stderr.count("The run goes on")) == ("22\n", 1)
    assert summaries(tracker) == [("app", "halted", 22)]


CRASH = """
from typedburr.persistence import SQLitePersister

@action(reads=["count"], writes=["count"])
def crash(state, word):
    return os._exit(9) if state["count"] == {0} else state.increment(count=1)

resumed(tracker, crash, source={1}).run(inputs=dict(word="last"))
"""


@pytest.mark.parametrize("persisted", [False, True])
def test_a_crash_leaves_a_crashed_step_which_a_resumption_keeps(tracker, tmp_path, persisted):
    path = str(tmp_path / "state.db")
    source = f"SQLitePersister({path!r})" if persisted else None
    assert in_a_process(tracker, CRASH.format(2, source)).returncode == 9
    assert summaries(tracker) == [("app", "crashed", 3)]
    assert entries(tracker)[-1]["inputs"] == {"word": "last"}
    app = resumed(tracker, source=SQLitePersister(path) if persisted else None)
    assert take(app, 1).state["count"] == 3
    assert outline(tracker)[2:] == [
        (1, "completed"),
        (2, "running"),
        "resumed",
        (2, "completed"),
    ]
    assert summaries(tracker) == [("app", "halted", 4)]


def test_a_crash_in_a_tight_loop_loses_no_step(tracker):
    assert in_a_process(tracker, CRASH.format(200, None)).returncode == 9
    assert summaries(tracker) == [("app", "crashed", 201)]
    assert tracker.load(None, "app")["state"]["count"] == 200


def test_a_process_that_ends_leaves_one_file(tracker):
    done = in_a_process(tracker, "app = take(tracked(tracker), 100)")
    assert (done.stderr, os.listdir(tracker.storage_dir)) == ("", ["tracking.db"])
    assert summaries(tracker) == [("app", "halted", 100)]


class Hostile:
    def _refuse(self, *_):
        raise RuntimeError("do not touch")

    __repr__ = __str__ = __eq__ = __bool__ = __len__ = __iter__ = __getattr__ = _refuse
    __hash__ = object.__hash__


class Nameless(Hostile):
    __class__ = property(Hostile._refuse)


@dataclass(eq=False)
class Ring:
    link: object = None


class Mute(Exception):
    __str__ = __repr__ = Hostile._refuse


def test_values_and_errors_that_cannot_be_read_become_placeholders(tracker, caplog):
    ring, endless = Ring(), []
    ring.link = ring
    endless.append(endless)

    @action(reads=["count"], writes=["count", "odd", "log"])
    def work(state, given, *, __tracer):
        __tracer.log_attributes(logged=Nameless())
        if state["count"]:
            raise Mute
        return {"odd": Hostile(), 3: endless}, state.update(count=1, odd=Hostile()).append(log=ring)

    with pytest.raises(Mute):
        tracked(tracker, work, log=[]).run(inputs={"given": Nameless()})
    _, first, second = entries(tracker)
    assert ["set", "odd", {"__kind__": "placeholder", "value": "Hostile"}] in first["changes"]
    odd = first["inputs"]["given"], first["attributes"]["logged"], first["result"]["3"][0]
    kinds = {each["__kind__"] for each in odd}
    assert (kinds, second["error"]["type"], caplog.text) == ({"placeholder"}, "Mute", "")


def test_an_input_that_contains_itself_does_not_cost_the_step(tracker):
    ring = Ring()
    ring.link = ring
    tracked(tracker, action(reads=[], writes=[])(lambda state, ring: state)).step({"ring": ring})
    assert outline(tracker) == ["initial state", (0, "completed")]
