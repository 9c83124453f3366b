"""The user code in ``typed_usage``, under real type checkers and without our plugin."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import typedburr

USAGE = Path(__file__).parent / "typed_usage"
FILES = sorted(USAGE.glob("*.py"))
SOURCE_ROOT = Path(typedburr.__file__).parent.parent


def output_of(folder, *command):
    env = {**os.environ, "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}  # it would look for updates
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return done.stdout


def by_mypy(folder):
    output = output_of(folder, "mypy", "--strict", "--config-file=", ".")
    errors = re.findall(r"^(.+?):(\d+): error: (.*)$", output, re.MULTILINE)
    return {(path, int(line)): message for path, line, message in errors}


def by_pyright(folder):
    settings = {"typeCheckingMode": "standard", "extraPaths": [str(SOURCE_ROOT)]}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    output = output_of(folder, "pyright", "--outputjson", "--pythonpath", sys.executable)
    return {
        (Path(each["file"]).name, each["range"]["start"]["line"] + 1): each["message"]
        for each in json.loads(output)["generalDiagnostics"]
    }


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
