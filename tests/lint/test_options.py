"""Flags, settings and comments: which files and findings count, and the exit status."""

import pytest

from support.markers import write

STEP = """\
from typedburr import action

@action(reads=[], writes=[])
def step(state):
    print(state["a"])
    return state
"""
FIXED = STEP.replace("reads=[]", 'reads=["a"]')


@pytest.fixture
def tree(tmp_path):
    def make(*names, settings="", **files):
        table = {"pyproject.toml": f"[tool.typedburr]\n{settings}\n"}
        return write(tmp_path, {**table, **dict.fromkeys(names, STEP), **files})

    return make


def test_what_git_ignores_is_skipped_unless_it_is_named(run_lint, tree):
    ignores = {".gitignore": "out/\r\n*_gen.py\r\n!\r\n/top.py", "a/.gitignore": "!kept_gen.py"}
    names = ["a/kept_gen.py", "a/lost_gen.py", "a/out/x.py", "a/top.py", "mine.py", "top.py"]
    tree(*names, **ignores, **{".git/info/exclude": "mine.py"})
    assert run_lint().paths == run_lint("a").paths == ["a/kept_gen.py", "a/top.py"]
    assert run_lint("top.py", "a/out").paths == ["a/out/x.py", "top.py"]
    assert run_lint("--no-respect-gitignore").paths == names
    tree(settings="respect-gitignore = false")
    assert run_lint().paths == names


@pytest.mark.parametrize("glob", ["old", "a/old/", "./a/old", "a/**/x.py", "a/*", "x.*", "**/old"])
def test_an_excluded_file_is_checked_only_if_it_is_named_and_exclusion_is_not_forced(
    run_lint, tree, glob
):
    tree("a/old/x.py", "new.py")
    assert run_lint("--exclude", glob).paths == ["new.py"]
    tree(settings=f"exclude = [{glob!r}]")
    assert run_lint().paths == ["new.py"]
    assert run_lint("a/old/x.py").status == 1
    assert run_lint("--force-exclude", "a/old/x.py").status == 0
    tree(settings=f"extend-exclude = [{glob!r}]\nforce-exclude = true")
    assert run_lint("a/old/x.py").status == 0


def test_forced_exclusion_minds_only_the_folders_inside_the_project(
    run_lint, tmp_path, monkeypatch
):
    monkeypatch.chdir(write(tmp_path / ".work" / "build", {"x.py": STEP, ".tox/y.py": STEP}))
    assert run_lint("--force-exclude", "x.py", ".tox/y.py", ".").paths == ["x.py"]


def test_rules_can_be_ignored_for_some_files(run_lint, tree):
    tree("tests/deep/a.py", "b.py", settings='per-file-ignores = {"tests/*" = ["undeclared-read"]}')
    assert run_lint().paths == run_lint("--select=ALL").paths == ["b.py"]


def test_src_names_further_folders_to_import_from(run_lint, tree):
    step = "from helpers import read\n" + STEP.replace('print(state["a"])', "read(state)")
    tree(**{"steps.py": step, "lib/helpers.py": "def read(state):\n    return state['a']\n"})
    assert run_lint("steps.py").rules == []
    tree(settings='src = ["lib"]')
    assert run_lint("steps.py").rules == ["undeclared-read"]


def test_the_settings_can_fix_and_a_flag_overrules_them(run_lint, tree):
    folder = tree("a.py", settings='fix = true\noutput-format = "json"')
    assert run_lint("--no-fix", "--output-format=concise").rules == ["undeclared-read"]
    assert run_lint()[:2] == (0, b"[]\n")
    assert (folder / "a.py").read_text() == FIXED


def test_bad_settings_are_told_once_and_every_file_is_still_checked(run_lint, tree):
    bad = {"bad/pyproject.toml": '[tool.typedburr]\nfix = "yes"'}
    folder = tree("bad/a.py", "bad/b.py", "good.py", **bad)
    done = run_lint("--fix")
    assert (done.status, done.paths) == (2, ["bad/a.py", "bad/b.py"])
    assert done.errors.count("pyproject.toml: fix takes true or false") == 1
    assert [(folder / name).read_text() for name in ("bad/a.py", "good.py")] == [STEP, FIXED]


@pytest.mark.parametrize(
    ("flags", "status", "summary"),
    [
        ([], 1, "Found 1 problem. 1 fixable with --fix.\n"),
        (["--exit-zero", "--quiet"], 0, ""),
        (["--fix"], 0, "Found 1 problem (1 fixed, 0 remaining).\n"),
        (["--fix", "--exit-non-zero-on-fix", "-q"], 1, ""),
        (["--fix", "--diff"], 1, "Found 1 problem (1 would be fixed, 0 remaining).\n"),
        (["--diff", "--ignore=undeclared-read"], 0, "No problems found.\n"),
    ],
)
def test_the_exit_status_and_the_summary(run_lint, tree, flags, status, summary):
    tree("a.py")
    done = run_lint(*flags)
    checked = "Checked 1 file, 1 action and 0 graphs.\n" * bool(summary)
    assert (done.status, done.errors) == (status, checked + summary)


def test_stdin_stands_in_for_the_named_file_and_has_its_imports(run_lint, tree):
    files = {"bot/steps.py": "", "bot/keys.py": 'KEY = "a"'}
    folder = tree(**files)
    source = ("from .keys import KEY\n" + STEP.replace('"a"', "KEY")).encode()
    for name in ("bot/steps.py", "bot/unsaved.py"):
        assert run_lint("--stdin-filename", name, stdin=source).paths == [name]
        done = run_lint("--fix", "--stdin-filename", name, "-", stdin=source)
        assert done.output == source.replace(b"reads=[]", b'reads=["a"]')
    assert sorted(path.name for path in (folder / "bot").iterdir()) == ["keys.py", "steps.py"]
    assert (folder / "bot/steps.py").read_text() == ""


@pytest.mark.parametrize(
    ("name", "source", "status"),
    [("a.py", FIXED, 0), ("a.py", "", 0), ("a.py", "def broken(:\n", 1), ("old.py", STEP, 0)],
)
def test_fixing_stdin_always_gives_the_source_back(run_lint, tree, name, source, status):
    tree(settings='exclude = ["old.py"]')
    done = run_lint("--fix", "--force-exclude", "--stdin-filename", name, stdin=source.encode())
    assert (done.status, done.text, "syntax-error" in done.errors) == (status, source, status)


@pytest.mark.parametrize(
    ("line", "comment", "message"),
    [
        (5, "ignore", None),
        (5, "ignore[undeclared-read]", None),
        (5, "ignore[undeclared-read, unknown-key]", 'nothing for ["unknown-key"]; take that out'),
        (6, "ignore", "6:19: unused-ignore This comment suppresses nothing; remove the comment"),
        (6, "ignore[]", "suppresses nothing"),
        (6, "ignore[undeclared-raed]", 'no rule "undeclared-raed"; did you mean "undeclared-read"'),
        (6, "ignore[undeclared-read, unused-ignore]", None),
    ],
)
def test_a_comment_that_suppresses_nothing_is_reported(run_lint, line, comment, message):
    lines = STEP.split("\n")
    lines[line - 1] += f"  # typedburr: {comment}"
    done = run_lint("--select=unused-ignore", "-", stdin="\n".join(lines).encode())
    assert message in done.text if message else done.status == 0


def test_a_comment_that_only_build_or_mypy_can_need_is_not_reported(run_lint):
    source = """\
from pydantic import BaseModel
from typedburr import ApplicationBuilder, State, action

class Ours(BaseModel):
    a: int = 0
class Theirs(BaseModel):
    a: str = ""

@action(reads=input().split(), writes=[])
def step(state: State[Theirs]):
    print(state["a"])  # typedburr: ignore[undeclared-read]
    return state

builder = ApplicationBuilder().with_actions(step)  # typedburr: ignore[state-type]
builder.with_state(Ours()).with_entrypoint("step").build()
"""
    assert run_lint("--select=unused-ignore", "-", stdin=source.encode()).rules == []


@pytest.mark.parametrize(
    "code",
    [
        "@action([], [])\ndef step(s):\n    unseen(s)  # typedburr: ignore\n    return s",
        "def an_action_elsewhere(state):\n    state['a']  # typedburr: ignore[undeclared-read]",
        "ApplicationBuilder().with_actions(unseen).build()  # typedburr: ignore[read-before-write]",
    ],
)
def test_a_comment_on_what_the_linter_cannot_follow_is_not_reported(run_lint, code):
    source = f"from typedburr import ApplicationBuilder, action\nfrom lib import unseen\n{code}"
    assert run_lint("--select=unused-ignore", "-", stdin=source.encode()).rules == []


def test_unused_comments_are_reported_only_on_request(run_lint):
    assert run_lint("-", stdin=b"x = 1  # typedburr: ignore").status == 0
    assert run_lint("--select=ALL", "-", stdin=b"x = 1  # typedburr: ignore").status == 1


def test_importers_are_the_files_that_depend_on_the_named_one(run_lint, tree):
    step = "from bot import read\n" + STEP.replace('print(state["a"])', "read(state)")
    files = {
        "src/bot/__init__.py": "from .middle import read",
        "src/bot/middle.py": "from . import deep\ndef read(state):\n    deep.read(state)",
        "src/bot/deep.py": "def read(state):\n    return state['a']",
        "steps.py": step,
        "mentions.py": f"# Not about deep.\n{STEP}",
    }
    tree("unrelated.py", **files)
    assert run_lint("src/bot/deep.py").paths == []
    assert run_lint("--with-importers", "src/bot/deep.py").paths == ["steps.py"]
