"""A folder that typedburr 0.1 wrote, with steps that were still in a spool. See ``format_1.py``."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tracking.format_1 import MANUAL, WORDS, talk
from tracking.kit import all_bytes, entries, outline, page_of, resumed, runs, shown, summaries
from typedburr.errors import SerializationError
from typedburr.testing import replay_step

RUNS = [
    ("broken", "failed", 1),
    ("chat", "halted", 5),
    ("child", "halted", 1),
    ("crashed", "crashed", 3),
    ("fork", "halted", 1),
    ("locked", "halted", 1),
    ("lost power", "halted", 4),
    ("parent", "halted", 1),
    ("twice", "halted", 2),
    ("twice", "halted", 3),
]


@pytest.fixture(params=["as it is", "upgraded"])
def old(tracker, request):
    shutil.copytree(Path(__file__).with_name("format_1_folder"), tracker.storage_dir)
    if request.param == "upgraded":
        resumed(tracker, app_id="twice")
        assert not list(Path(tracker.storage_dir).glob("*spool*"))
    return tracker


def test_every_run_is_there_and_reading_changes_nothing(old, tmp_path):
    old.close()
    before = all_bytes(old)
    assert sorted(summaries(old)) == RUNS
    for run in runs(old):
        page_of(old, run["id"], "-o", str(tmp_path / "page.html"))
    assert all_bytes(old) == before


def test_steps_keep_their_notes_and_links(old):
    assert outline(old, "lost power")[3:] == [(2, "running"), "resumed", (2, "completed")]
    last = entries(old, "chat")[-1]
    assert (last["result"], last["spans"][0]["attributes"]) == ({"turn": 4}, {"turn": 4})
    assert entries(old, "broken")[-1]["error"]["message"] == "no route"
    links = [(name, *shown(old, name)["parents"]) for name in ("fork", "child")]
    assert [(name, to["app_id"], to["entry"]) for name, to in links] == [
        ("fork", "chat", 2),
        ("child", "parent", 1),
    ]


def test_it_is_resumed_and_replayed(old):
    assert replay_step(talk, old, "chat", 4).state["count"] == 12
    app = resumed(old, talk, "chat")
    app.step(inputs={"manual": MANUAL})
    assert (app.state["count"], app.state["pair"], len(app.state["history"])) == (13, (1, 2.0), 6)
    assert app.state["window"] == WORDS[6:] + [f"turn {turn}" for turn in range(6)]
    assert ("chat", "halted", 6) in summaries(old)
    with pytest.raises(SerializationError, match='"pin"'):
        old.load("ann", "locked")


READER = """
import contextlib, io, os, sys
from typedburr.cli import main

with contextlib.redirect_stdout(io.StringIO()):  # what is imported on the way may be root's to read
    main(["runs", "--storage-dir", sys.argv[1]])
if os.geteuid() == 0:  # who may write anywhere
    os.setgid(65534), os.setuid(65534)
main(["runs", "--json", "--storage-dir", sys.argv[1]])
"""


def test_every_run_is_there_in_a_read_only_folder(old):
    old.close()
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(old.storage_dir, Path(name, "runs"))
        for path in Path(name), folder, *folder.iterdir():
            path.chmod(0o555)
        listed = json.loads(subprocess.check_output([sys.executable, "-c", READER, folder]))
    assert sorted((run["app_id"], run["status"], run["steps"]) for run in listed) == RUNS
