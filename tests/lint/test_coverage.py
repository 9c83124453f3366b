"""Success is never reported for what was not read, and today's findings can be set aside."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.markers import write

STEPS = '''\
from typedburr import ApplicationBuilder, action

@action(reads=[], writes=["a"])
def step(state):
    print(state["b"], state["c"].pop())  # type: ignore[misc]
    print(state["d"])  # typedburr: ignore[unknown-key]  # as before
    total = state["e"] + \\
        1
    text = f"""é {state["f"]}
    """
    return state.update(a=state.get(
        "g",
    ))

ApplicationBuilder().with_actions(step).with_entrypoint("step").build()
'''
IGNORE = "  # typedburr: ignore[undeclared-read]"


def test_the_summary_counts_files_actions_and_graphs(run_lint, tmp_path):
    write(tmp_path, {"steps.py": STEPS, "plain.py": "", "broken.py": "("})
    for _ in ("cold", "warm"):
        first = run_lint().errors.splitlines()[0]
        assert first == "Checked 2 files, 1 action and 1 graph. Could not check 1 file."


def test_the_summary_names_an_import_that_could_not_be_parsed(run_lint, tmp_path):
    step = "from kit import action\n@action(reads=[], writes=[])\ndef step(state): return state"
    write(tmp_path, {"step.py": step, "kit.py": "from typedburr import action\n("})
    for _ in ("cold", "warm"):
        assert "Could not follow imports into kit" in run_lint("step.py").errors
    write(tmp_path, {"kit.py": "from typedburr import action"})
    assert run_lint("step.py").errors.startswith("Checked 1 file, 1 action and 0 graphs.\n")


def test_finding_no_files_is_not_called_success(run_lint, tmp_path):
    write(tmp_path, {"steps.py": STEPS, ".gitignore": "*.py"})
    assert run_lint().errors == "No Python files or notebooks were found, so nothing was checked.\n"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"# coding: latin-1\n{text}".rstrip().encode("latin-1"),
    ],
)
def test_add_ignore_suppresses_each_finding_and_changes_nothing_else(run_lint, saved):
    (path := Path("steps.py")).write_bytes(saved(STEPS))
    patch = run_lint("--add-ignore", "--diff", "--select=undeclared-read").output
    assert patch.count(b"\n+ ") == 5
    assert path.read_bytes() == saved(STEPS)
    done = run_lint("--add-ignore", "--select=undeclared-read")
    assert (done.status, done.text) == (0, "")
    assert "Found 6 problems (6 suppressed, 0 remaining)." in done.errors
    expected = STEPS.replace("[unknown-key]", "[unknown-key, undeclared-read]")
    for end in ("ignore[misc]", "        1", '    """', "state.get("):
        expected = expected.replace(f"{end}\n", f"{end}{IGNORE}\n")
    assert path.read_bytes() == saved(expected)
    assert run_lint("--select=undeclared-read").status == 0


def test_add_ignore_leaves_a_syntax_error_reported(run_lint, tmp_path):
    write(tmp_path, {"broken.py": "("})
    assert run_lint("--add-ignore").rules == ["syntax-error"]


@pytest.mark.parametrize(
    ("code", "version"),
    [
        ("type Pair = tuple[int, int]", (3, 12)),
        ("def first[T](items: list[T]): ...", (3, 12)),
        ('print(f"{a["b"]}")', (3, 12)),
        ("class Box[T = int]: ...", (3, 13)),
        ('query = t"{a}"', (3, 14)),
        ("try: ...\nexcept A, B: ...", (3, 14)),
        ("merged = {**d for d in ds}", (3, 15)),
        ("lazy import json", (3, 15)),
    ],
)
def test_newer_syntax_is_checked_or_else_named(run_lint, tmp_path, code, version):
    write(tmp_path, {"steps.py": f"{STEPS}{code}\n"})
    done = run_lint()
    if sys.version_info >= version:
        assert "undeclared-read" in done.rules
    else:
        assert done.rules == ["syntax-error"]
        assert "needs Python {}.{}, and is too new for the Python".format(*version) in done.text


@pytest.mark.parametrize("code", ["def f(:", "print 'a'", "x = f'{a}' +", "type x", "t 'a' b"])
def test_a_plain_mistake_is_not_called_too_new(run_lint, tmp_path, code):
    write(tmp_path, {"steps.py": code})
    done = run_lint()
    assert (done.rules, "too new" in done.text) == (["syntax-error"], False)


def test_annotations_have_paths_from_the_root_of_the_repository(run_lint, tmp_path, monkeypatch):
    subprocess.run(["git", "init", "--quiet"], check=True)
    monkeypatch.chdir(write(tmp_path / "services" / "bot", {"steps.py": STEPS}))
    assert ",file=services/bot/steps.py," in run_lint("--output-format=github").text
    assert '"uri": "services/bot/steps.py"' in run_lint("--output-format=sarif").text
    Path(".git").write_text("gitdir: ../../.git/modules/bot")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    assert ",file=services/bot/steps.py," in run_lint("--output-format=github").text
