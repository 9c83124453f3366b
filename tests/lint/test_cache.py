"""The cache saves work, and never changes what is reported."""

import ast
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from support import random_edits
from support.markers import write
from typedburr.analysis.reports import cache, making

HELPER = 'def text_of(state):\n    return state["prompt"]\n'
STEPS = """\
from helpers import text_of
from typedburr import action

@action(reads=[], writes=["reply"])
def answer(state):
    return state.update(reply=text_of(state))
"""
CACHE = Path(".typedburr_cache")


@pytest.fixture
def analysed(tmp_path, monkeypatch):
    """The names of the modules that have been analysed in a project with one finding."""
    write(tmp_path, {"helpers.py": HELPER, "steps.py": STEPS, "other.py": "import typedburr\n"})
    names, original = [], making.analysed

    def noted(report, module):
        names.append(report.module)
        return original(report, module)

    monkeypatch.setattr(making, "analysed", noted)
    return names


def entries():
    return [path for path in CACHE.iterdir() if path.name.isalnum()]


@pytest.mark.parametrize("seed", range(3))
def test_after_each_random_edit_a_warm_run_gives_what_a_cold_one_gives(seed, run_lint, tmp_path):
    rng, outputs = random.Random(seed), set()
    for step, files in enumerate(random_edits.states(seed, 25)):
        if rng.random() < 0.1:
            files[rng.choice(sorted(files))] += "\n("
        random_edits.bring_to(tmp_path, files)
        flags = "--select=ALL", "--output-format=full"
        if rng.random() < 0.3:  # which leaves the cache partly out of date
            flags += (rng.choice(sorted(files)),)
        outputs.add(warm := run_lint(*flags))
        assert warm == run_lint(*flags, "--no-cache"), step
    assert len(outputs) > 10


def test_an_edit_has_only_the_modules_that_consulted_the_file_analysed_again(run_lint, analysed):
    assert run_lint() == run_lint()
    assert analysed == ["other", "steps"]
    before = os.stat("helpers.py")
    Path("helpers.py").write_text(HELPER.replace("prompt", "topics"))
    os.utime("helpers.py", ns=(before.st_atime_ns, before.st_mtime_ns))  # same size, same time
    assert '"topics"' in run_lint().text
    assert analysed == ["other", "steps", "steps"]


def test_a_warm_run_loads_neither_the_interpreter_nor_libcst(run_lint, analysed):
    run_lint()
    command = [sys.executable, "-X", "importtime", "-m", "typedburr", "lint"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "1 fixable" in done.stderr
    assert [name for name in ("analysis.interpreter", "libcst") if name in done.stderr] == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"undeclared-read", b"unused-read"),
        lambda data: b"\xff\0" * 100,
        lambda data: data.partition(b"\n")[2],
    ],
)
def test_a_damaged_entry_is_made_again(damage, run_lint, analysed):
    cold = run_lint()
    for path in entries():
        path.write_bytes(damage(path.read_bytes()))
    assert run_lint() == cold == run_lint()
    assert analysed.count("steps") == 2


def test_another_versions_entries_are_not_used(run_lint, analysed, monkeypatch):
    cold = run_lint()
    monkeypatch.setattr(cache, "analysis_version", lambda: "the next one")
    assert run_lint() == cold
    assert analysed.count("steps") == 2
    assert len(entries()) == 3


def test_a_cache_that_cannot_be_written_is_done_without(run_lint, analysed):
    CACHE.write_text("a file in the folder's place")
    assert run_lint().rules == run_lint().rules == ["undeclared-read"]


@pytest.mark.parametrize("how", ["--no-cache", "-n", "TYPEDBURR_NO_CACHE"])
def test_no_cache_neither_reads_nor_writes(how, run_lint, analysed, monkeypatch):
    def without_cache():
        with monkeypatch.context() as patch:
            patch.setenv("TYPEDBURR_NO_CACHE", str(how.isupper()))
            return run_lint(*[how] * how.startswith("-"))

    cold = without_cache()
    assert not CACHE.exists()
    assert run_lint() == cold == without_cache()
    assert analysed.count("steps") == 3


def test_the_flag_comes_before_the_variable_and_that_before_the_setting(
    run_lint, analysed, monkeypatch, tmp_path
):
    def folders():
        return {path.parent.name for path in tmp_path.glob("*/CACHEDIR.TAG")}

    Path("pyproject.toml").write_text('[tool.typedburr]\ncache-dir = "setting"\n')
    monkeypatch.setenv("TYPEDBURR_CACHE_DIR", "variable")
    run_lint("--cache-dir=flag")
    assert folders() == {"flag"}
    run_lint()
    assert folders() == {"flag", "variable"}
    monkeypatch.delenv("TYPEDBURR_CACHE_DIR")
    run_lint()
    assert folders() == {"flag", "variable", "setting"}


def test_git_does_not_see_the_cache(run_lint, analysed):
    subprocess.run(["git", "init", "--quiet"], check=True)
    run_lint()
    assert entries()
    assert b"cache" not in subprocess.check_output(["git", "status", "--short"])


def test_a_warm_run_parses_nothing_even_to_tell_what_is_relevant(run_lint, analysed, monkeypatch):
    write(Path(), {"user.py": "from steps import answer\n"})
    cold = run_lint("user.py")
    with monkeypatch.context() as patch:
        patch.delattr(ast, "parse")
        warm = run_lint("user.py")
    assert warm == cold
