"""The user code in ``typed_usage``, under real type checkers and without our plugin."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

import typedburr
from support.checkers import by_mypy, by_pyright

USAGE = Path(__file__).parent / "typed_usage"
FILES = sorted(USAGE.glob("*.py"))


@pytest.mark.parametrize("check", [by_mypy, by_pyright])
def test_correct_code_passes_and_each_mistake_is_refused(check, tmp_path):
    marked = {
        (path.name, number)
        for path in FILES
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if line.endswith("# wrong")
    }
    reported = check(shutil.copytree(USAGE, tmp_path / "usage"))
    assert {place: message for place, message in reported.items() if place not in marked} == {}
    assert marked - reported.keys() == set()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_code_runs_and_silences_no_checker(path):
    assert runpy.run_path(str(path))["ApplicationBuilder"] is typedburr.ApplicationBuilder
    assert not re.search(r"#\s*(type|pyright|mypy):|\bcast\(", path.read_text())
