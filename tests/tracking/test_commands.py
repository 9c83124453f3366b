"""``typedburr runs`` and ``typedburr view``."""

import os
import webbrowser
from datetime import datetime
from pathlib import Path

import pytest

from tracking.kit import command, loop, page_of, runs, shown, take, tracked
from typedburr.cli import main
from typedburr.tracking import LocalTrackingClient


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    addresses = []
    monkeypatch.setattr(webbrowser, "open", addresses.append)
    return addresses


@pytest.fixture
def busy(tracker):
    take(tracked(tracker, app_id="first", partition_key="ann"), 3)
    take(tracked(LocalTrackingClient("other", tracker.storage_dir), app_id="second"), 1)
    return tracker


def refusal(capsys, tracker, *words):
    with pytest.raises(SystemExit) as stop:
        command(tracker, *words)
    assert stop.value.code == 2
    return capsys.readouterr().err


def test_runs_lists_each_project_with_its_runs_the_latest_first(busy):
    other, demo = (part.splitlines() for part in command(busy, "runs").split("\n\n"))
    assert (other[0], demo[0]) == ("other (1 run)", "demo (1 run)")
    assert demo[1].split()[:7] == ["RUN", "APP", "ID", "PARTITION", "STATUS", "STEPS", "TIME"]
    assert demo[2].split()[:5] == [runs(busy)[1]["id"], "first", "ann", "halted", "3"]
    assert "second" not in command(busy, "runs", "--project", "demo")


def test_runs_as_json(busy):
    run = runs(busy)[1]
    assert (run["project"], run["partition_key"], run["status"], run["steps"]) == (
        "demo",
        "ann",
        "halted",
        3,
    )
    assert datetime.fromisoformat(run["started"]) <= datetime.fromisoformat(run["updated"])


def test_a_long_listing_is_cut_unless_all_are_asked_for(tracker):
    for number in range(23):
        tracked(tracker, app_id=f"app{number}")
    assert command(tracker, "runs").endswith("and 3 more, which --all lists\n")
    assert command(tracker, "runs", "--all").count("halted") == len(runs(tracker)) == 23


def test_an_id_cannot_speak_to_the_terminal(tracker):
    tracked(tracker, app_id="a\x1b[2J\nb")
    assert r"'a\x1b[2J\nb'" in command(tracker, "runs")


def test_with_no_runs_nothing_is_created(tracker, capsys):
    assert (command(tracker, "runs"), runs(tracker)) == ("", [])
    assert "no runs" in capsys.readouterr().err
    assert "with_tracker" in refusal(capsys, tracker, "view")
    assert not Path(tracker.storage_dir).exists()


def test_view_opens_the_latest_run_from_the_home_folder(opened, home, capsys):
    tracker = LocalTrackingClient("demo")
    for name in ("first", "second"):
        take(tracked(tracker, app_id=name), 1)
    assert main(["view"]) == 0
    page = Path(capsys.readouterr().out.strip())
    assert (opened, page.is_relative_to(home)) == ([page.as_uri()], True)
    assert '"app_id":"second"' in page.read_text("utf-8")


def test_view_takes_an_app_id_a_runs_id_or_a_project(busy, opened):
    for words in (["first"], [runs(busy)[1]["id"]], ["--project", "demo"]):
        assert shown(busy, *words)["app_id"] == "first"
    assert opened == []


def test_view_prefers_a_parent_to_its_child(tracker):
    take(tracked(tracker), 1)
    child = loop(app_id="child").with_tracker(tracker).with_spawning_parent("app", 0)
    child.with_state(count=0).with_entrypoint("work").build().step()
    assert shown(tracker)["app_id"] == "app"


def test_view_writes_where_it_is_told(busy, tmp_path, capsys):
    assert page_of(busy, "-o", str(tmp_path / "my run.html")) == tmp_path / "my run.html"
    assert (tmp_path / "my run.html").read_text("utf-8").startswith("<!doctype html>")
    for unfit in (tmp_path / "absent" / "page.html", tmp_path):
        assert "cannot be written" in refusal(capsys, busy, "view", "-o", str(unfit))


def test_a_misspelt_name_gets_the_near_match(busy, capsys):
    assert 'did you mean "first"' in refusal(capsys, busy, "view", "frist")
    assert 'did you mean "demo"' in refusal(capsys, busy, "runs", "-p", "dmeo")


@pytest.mark.parametrize("name", ["runs", "view"])
def test_a_damaged_file_gets_a_message(tracker, capsys, name):
    Path(tracker.storage_dir).mkdir()
    Path(tracker.storage_dir, "tracking.db").write_bytes(b"\xff" * 4096)
    assert "is damaged" in refusal(capsys, tracker, name)


def test_view_writes_here_if_the_trackers_folder_is_read_only(busy, tmp_path, monkeypatch):
    folder, access = Path(busy.storage_dir), os.access
    # No mode keeps root out, and the tests may run as root.
    monkeypatch.setattr(os, "access", lambda path, mode: path != folder and access(path, mode))
    monkeypatch.chdir(tmp_path)
    assert page_of(busy) == tmp_path / "view.html"
    assert not (folder / "view.html").exists()
