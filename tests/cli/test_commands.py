"""The command line, as a process."""

import os
import subprocess
import sys

import pytest

from support.markers import write
from typedburr import __version__
from typedburr.analysis.rules import RULES

STEPS = """\
from typedburr import action

@action(reads=["unused"], writes=["reply"])
def answer(state):
    return state.update(reply=state["prompt"])
"""
FINDING = (
    'steps.py:5:31: undeclared-read Action "answer" reads "prompt", which is not in '
    'reads=["unused"]; add it to reads\n'
)
SUMMARY = "Checked {}, 1 action and 0 graphs.\nFound 1 problem. 1 fixable with --fix.\n"


@pytest.fixture
def typedburr(tmp_path):
    write(tmp_path, {"steps.py": STEPS, "clean.py": "x = 1\n"})

    def run(*arguments, **options):
        command = [sys.executable, "-m", "typedburr", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=False, **options
        )

    return run


def rules_in(done):
    return [line.split()[1] for line in done.stdout.splitlines()]


def test_lint_prints_each_finding_once_and_exits_with_one(typedburr):
    for files, *arguments in (["2 files"], ["1 file", "steps.py"], ["2 files", ".", "steps.py"]):
        done = typedburr("lint", *arguments)
        assert (done.returncode, done.stdout, done.stderr) == (1, FINDING, SUMMARY.format(files))


def test_lint_exits_with_zero_on_clean_code(typedburr):
    done = typedburr("lint", "clean.py")
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required"),
        (["lint", "missing.py"], "missing.py does not exist"),
        (["lint", "--select", "unknwon-key"], 'did you mean "unknown-key"?'),
        (["lint", "-", "steps.py"], "stdin cannot be checked together with files"),
        (["lint", "--output-format", "xml"], "invalid choice"),
        (["rule", "undeclared-raed"], 'did you mean "undeclared-read"?'),
    ],
)
def test_misuse_exits_with_two(typedburr, arguments, message):
    done = typedburr(*arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_flags_choose_the_rules(typedburr):
    assert rules_in(typedburr("lint", "--select", "unused-read")) == ["unused-read"]
    assert rules_in(typedburr("lint", "--ignore", "undeclared-read,unknown-key")) == []


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ('extend-select = ["unused-read"]', ["unused-read", "undeclared-read"]),
        ('select = ["unused-read"]', ["unused-read"]),
        ('ignore = ["undeclared-read"]', []),
    ],
)
def test_settings_choose_the_rules(typedburr, tmp_path, setting, expected):
    write(tmp_path, {"pyproject.toml": f"[tool.typedburr]\n{setting}\n"})
    assert rules_in(typedburr("lint")) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.typedburr]\nselcet = []", 'did you mean "select"?'),
        ('[tool.typedburr]\nignore = "unknown-key"', "takes a list"),
        ("[tool]\ntypedburr = 1", "a table"),
        ("[tool.typedburr", "pyproject.toml"),
    ],
)
def test_bad_settings_are_explained(typedburr, tmp_path, text, message):
    write(tmp_path, {"pyproject.toml": text})
    done = typedburr("lint")
    assert done.returncode == 2
    assert message in done.stderr


def test_a_terminal_that_cannot_show_a_name_still_gets_the_finding(
    typedburr, tmp_path, monkeypatch
):
    write(tmp_path, {"steps.py": STEPS.replace("prompt", "вопрос")})
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert rules_in(typedburr("lint")) == ["undeclared-read"]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [("lint -q", 1), ("lint -q --diff", 1), ("rule --all", 0), ("runs --json --storage-dir .", 0)],
)
def test_a_closed_pipe_is_no_error(typedburr, tmp_path, arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "typedburr", *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [("--fix clean.py", False), ("steps.py", False), ("--fix steps.py", True)],
)
def test_libcst_is_imported_only_to_make_a_fix(typedburr, arguments, needed):
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    assert ("libcst" in typedburr("lint", *arguments.split(), env=environment).stderr) == needed


def test_rule_lists_and_explains(typedburr):
    assert [line.split()[0] for line in typedburr("rule").stdout.splitlines()] == list(RULES)
    explained = typedburr("rule", "missing-write").stdout
    assert RULES["missing-write"].explanation in explained
    assert RULES["missing-write"].reported in explained
    assert "suppresses nothing" in typedburr("rule", "unused-ignore").stdout


def test_version(typedburr):
    assert typedburr("--version").stdout == f"typedburr {__version__}\n"
