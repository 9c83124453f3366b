"""On a cold run, another process makes the reports while mypy is busy with the libraries."""

import time

import pytest

from support import mypy_runs
from support.markers import marked, write
from typedburr.analysis.reports import ahead
from typedburr.analysis.reports.workspace import Caching, Workspace

STEPS = f"""\
from helpers import text_of
from typedburr import State, action

@action(reads=[], writes=["reply"])
def answer(state: State) -> State:
    return state.update(reply=text_of(state))  # E: undeclared-read
{"# Enough text to be worth a process." * 1000}
"""
HELPERS = 'from typing import Any\ndef text_of(state: Any) -> Any:\n    return state["prompt"]\n'
FILES = {"steps.py": STEPS, "helpers.py": HELPERS}


def test_the_host_finds_the_report_that_it_would_have_made(tmp_path, monkeypatch):
    monkeypatch.setattr(ahead, "processors", lambda: 2)
    path = str(write(tmp_path, {"pyproject.toml": "", **FILES}) / "steps.py")
    host, alone = Workspace(Caching()), Workspace()
    ahead.start([subject := host.open(path)])
    deadline = time.monotonic() + 30
    while (report := host.known_report(subject)) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    assert report == alone.report(alone.open(path))
    assert len(report.findings) == 1


@pytest.mark.parametrize("cache_is_writable", [True, False])
def test_mypy_does_not_depend_on_it(project, cache_is_writable):
    write(project, FILES if cache_is_writable else {".typedburr_cache": "a file", **FILES})
    assert mypy_runs.errors(mypy_runs.run(project, "--strict", ".")) == marked(project)
