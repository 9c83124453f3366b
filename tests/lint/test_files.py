"""Which files the linter reads, how it resolves their imports, and what it makes of their bytes."""

import re

import pytest

from support.markers import assert_lint_matches_markers, lint, write
from typedburr.analysis.settings import DEFAULT_RULES
from typedburr_lint import Linter

HELPER = 'def reply_of(state):\n    return state["reply"]\n'
STEP = """\
from typedburr import action
{imports}

@action(reads=[], writes=["size"])
def measure(state):
    return state.update(size=len(reply_of(state)))  # E: undeclared-read
"""
BREACH = """\
# A first line.
from typedburr import action

@action(reads=[], writes=["réponse"])
def répondre(state):
    return state.update(réponse="é", clé=1)
"""


@pytest.mark.parametrize(
    ("step", "imports", "helper", "packages"),
    [
        ("steps.py", "helpers", "helpers.py", []),
        ("bot/steps.py", "bot.helpers", "bot/helpers.py", ["bot"]),
        ("bot/steps.py", ".helpers", "bot/helpers.py", ["bot"]),
        ("bot/steps.py", "bot.helpers", "bot/helpers.py", []),
        ("bot/steps.py", ".helpers", "bot/helpers.py", []),
        ("bot/a/steps.py", "..helpers", "bot/helpers.py", ["bot"]),
        ("bot/a/steps.py", "..helpers", "bot/helpers.py", []),
        ("src/bot/a/steps.py", "..helpers", "src/bot/helpers.py", ["src/bot", "src/bot/a"]),
        ("src/bot/steps.py", ".helpers", "src/bot/helpers.py", []),
        ("scripts/steps.py", "bot.helpers", "src/bot/helpers.py", ["src/bot"]),
        ("my examples/steps.py", "helpers", "my examples/helpers.py", []),
    ],
)
def test_a_single_file_has_its_imports_followed(tmp_path, step, imports, helper, packages):
    files = {step: STEP.format(imports=f"from {imports} import reply_of"), helper: HELPER}
    write(tmp_path, {"pyproject.toml": "", **files, **{f"{p}/__init__.py": "" for p in packages}})
    [found] = Linter().check(tmp_path / step, DEFAULT_RULES)
    assert (found.line, found.rule) == (6, "undeclared-read")
    assert "helpers.py:2)" in found.message


def test_modules_of_one_name_in_two_folders_are_kept_apart(tmp_path):
    step = STEP.format(imports="from helpers import reply_of")
    files = {"a/steps.py": step, "a/helpers.py": HELPER}
    files["b/steps.py"] = step.replace("  # E: undeclared-read", "")
    files["b/helpers.py"] = "def reply_of(state):\n    return ''\n"
    assert_lint_matches_markers(write(tmp_path, {"pyproject.toml": "", **files}))


def test_the_code_is_never_run(tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    step = STEP.format(imports="from helpers import reply_of") + trap
    assert_lint_matches_markers(write(tmp_path, {"steps.py": step, "helpers.py": HELPER + trap}))
    assert not (tmp_path / "ran").exists()


def test_environments_and_hidden_folders_are_skipped(tmp_path):
    folders = ["env/lib", ".tox", "node_modules", "build", "bot/build", "bot"]
    files = {f"{folder}/steps.py": BREACH for folder in folders}
    write(tmp_path, {**files, "env/pyvenv.cfg": "", "bot/build/__init__.py": ""})
    found = {each.path.parent.relative_to(tmp_path).as_posix() for each in lint(tmp_path)}
    assert found == {"bot", "bot/build"}


@pytest.mark.parametrize(
    ("data", "column"),
    [
        (BREACH.encode(), 38),
        (BREACH.replace("\n", "\r\n").encode(), 38),
        (BREACH.replace("\n", "\r").encode(), 38),
        (BREACH.encode("utf-8-sig"), 38),
        (BREACH.replace("A first line.", "-*- coding: latin-1 -*-").encode("latin-1"), 38),
        (BREACH.replace("A first line.", "A form\ffeed, a\u2028separator").encode(), 38),
        (BREACH.replace("    ", "\t").rstrip().encode(), 35),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_finding(tmp_path, data, column):
    (tmp_path / "étapes.py").write_bytes(data)
    [found] = lint(tmp_path)
    assert (found.line, found.column, found.rule) == (6, column, "undeclared-write")
    assert 'Action "répondre" writes "clé"' in found.message


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"x = 1\ndef broken(:\n", "syntax"),
        (b"\n\n\nx = '\xe9'\n", "utf-8"),
        (BREACH.encode("utf-16"), "encoding|null bytes"),
        (b"# coding: unheard-of\n", "unheard-of"),
        (b"x = 1\0\n", "null"),
        (b"x = " + b"(" * 1000 + b")" * 1000, "nested"),
    ],
)
def test_a_file_that_python_would_refuse_is_reported_and_the_rest_checked(tmp_path, data, cause):
    (tmp_path / "bad.py").write_bytes(data)
    write(tmp_path, {"good.py": "import bad\nfrom bad import *\n" + BREACH})
    bad, good = lint(tmp_path)
    assert (bad.rule, good.rule) == ("syntax-error", "undeclared-write")
    assert re.search(cause, bad.message)


def test_a_broken_link_is_reported(tmp_path):
    (tmp_path / "gone.py").symlink_to(tmp_path / "nowhere.py")
    assert [each.rule for each in lint(tmp_path)] == ["unreadable-file"]


def test_a_comment_suppresses_only_its_rules_and_a_string_nothing(tmp_path):
    source = """
        from typedburr import action

        @action(reads=[], writes=[])
        def step(state):
            print(state["a"])  # typedburr: ignore
            print(state["b"])  # typedburr: ignore[unused-ignore, undeclared-read]
            print(state["c"])  # typedburr: ignore[unknown-key]  # E: undeclared-read
            print(state["d"], "# typedburr: ignore")  # E: undeclared-read
            return state
    """
    assert_lint_matches_markers(write(tmp_path, {"steps.py": source}))


def test_a_folder_is_not_taken_for_an_installation_by_part_of_its_name(tmp_path):
    files = {"helper.py": HELPER, "steps.py": STEP.format(imports="from helper import reply_of")}
    (folder := tmp_path / "my-site-packages-tool").mkdir()
    assert [each.rule for each in lint(write(folder, files))] == ["undeclared-read"]
