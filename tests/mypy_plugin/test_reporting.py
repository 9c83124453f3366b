"""Findings behave as mypy's own errors do."""

import os
import subprocess
import sys

import pytest
from mypy.version import __version__ as mypy_version

from support import mypy_runs
from support.markers import marked, write

BREACH = """\
from typedburr import State, action

@action(reads=[], writes=["reply"])
def answer(state: State) -> State:
    return state.update(reply="", replly="")
"""


def check(project, files, *flags):
    return mypy_runs.run(write(project, files), *flags, *files)


def test_the_message_names_the_action_the_key_and_the_near_match(project):
    output = check(project, {"chat.py": BREACH}, "--strict", "--show-column-numbers")
    assert output.splitlines()[0] == (
        'chat.py:5:35: error: Action "answer" writes "replly", which is not in writes=["reply"]; '
        'did you mean "reply"?  [undeclared-write]'
    )


def test_ignore_comments_work_and_unused_ones_are_reported(project):
    source = """
        from typedburr import State, action

        @action(reads=[], writes=["a"])
        def step(state: State) -> State:
            print(state["b"])  # type: ignore[undeclared-read]
            print(state["c"])  # type: ignore[typedburr, unused-ignore]
            print(state["d"])  # typedburr: ignore[undeclared-read]
            print(state.get(  # type: ignore[undeclared-read]
                "e",
            ))
            print(state.get(
                "f",
            ))  # type: ignore[undeclared-read]
            print(state["g"])  # typedburr: ignore[unknown-key]  # E: undeclared-read
            return state.update(a=1)  # type: ignore[undeclared-write]  # T
    """
    output = check(project, {"steps.py": source}, "--strict")
    assert mypy_runs.errors(output) == marked(project)
    assert "[unused-ignore]" in output


def test_a_rule_or_all_of_them_can_be_disabled(project):
    for code in ("undeclared-write", "typedburr"):
        output = check(project, {"chat.py": BREACH}, "--strict", "--disable-error-code", code)
        assert output.startswith("Success")


def test_unannotated_code_is_checked_under_default_settings(project):
    files = {
        "steps.py": """
            from typedburr import action

            @action(reads=[], writes=["a"])
            def step(state):
                return state.update(a=state["b"])  # E: undeclared-read
        """,
        "graph.py": """
            import typedburr
            from steps import step

            def make():
                builder = typedburr.ApplicationBuilder().with_actions(step)
                return builder.with_entrypoint("stpe").build()  # E: unknown-action

            for object in range(3):
                pass
        """,
    }
    assert mypy_runs.errors(check(project, files)) == marked(project)


def test_code_that_has_nothing_to_do_with_us_is_checked_as_before(project):
    files = {
        "empty.py": "",
        "plain.py": """
            "A docstring."
            from __future__ import annotations

            name: str[int] = ""
            size: int = __name__
            marker: int = object()
            raise SystemExit
        """,
    }
    with_plugin = check(project, files, "--strict", "--warn-unreachable")
    assert len(mypy_runs.errors(with_plugin)) == 3
    (project / "pyproject.toml").write_text("[tool.mypy]\n")
    assert with_plugin == check(project, files, "--strict", "--warn-unreachable")


def test_a_shadow_file_is_what_gets_checked(project):
    write(project, {"chat.py": BREACH.replace(', replly=""', ""), "unsaved.txt": BREACH})
    output = mypy_runs.run(
        project, "--strict", "--shadow-file", "chat.py", "unsaved.txt", "chat.py"
    )
    assert mypy_runs.errors(output) == {("chat.py", 5, "undeclared-write")}


def test_a_program_without_a_file_gets_a_note(project):
    output = mypy_runs.run(project, "--strict", "-c", BREACH)
    assert "note: typedburr's rules skip this module, as its source is not in a file" in output


def test_a_file_as_people_save_it_gives_the_same_finding(project):
    text = BREACH.replace("    ", "\t").replace("answer", "réponse")
    (project / "bom.py").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    latin = text.replace("action\n\n", "action\n", 1)
    (project / "latin.py").write_bytes(f"# coding: latin-1\n{latin}".encode("latin-1"))
    found = mypy_runs.errors(mypy_runs.run(project, "--strict", "."))
    assert found == {(name, 5, "undeclared-write") for name in ("bom.py", "latin.py")}


def test_bad_settings_get_a_message_rather_than_a_crash(project):
    settings = mypy_runs.SETTINGS + '[tool.typedburr]\nignore = ["unknwon-key"]\n'
    write(project, {"pyproject.toml": settings, "chat.py": BREACH})
    command = [sys.executable, "-m", "mypy", "chat.py"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert 'no rule "unknwon-key"; did you mean "unknown-key"?' in done.stdout + done.stderr
    assert "INTERNAL ERROR" not in done.stdout + done.stderr


@pytest.mark.parametrize("hook", ["get_type_analyze_hook", "get_function_hook"])
@pytest.mark.parametrize("flags", [(), ("--cache-dir", os.devnull)], ids=["cache", "no cache"])
def test_a_run_fails_if_the_checks_were_never_started(hook, flags, project):
    """As when another plugin takes the hook, or a new mypy no longer calls it."""
    if flags and mypy_version.startswith("1."):
        pytest.skip("without a cache, mypy 1 asks a plugin nothing after a module")
    rival = f"""
        from mypy.plugin import Plugin
        from typedburr_mypy import plugin as ours

        def plugin(version):
            return type("Deaf", (ours(version),), {{"{hook}": Plugin.{hook}}})
    """
    settings = mypy_runs.SETTINGS.replace("typedburr_mypy", "deaf.py")
    write(project, {"pyproject.toml": settings, "deaf.py": rival, "chat.py": BREACH})
    command = [sys.executable, "-m", "mypy", "--follow-imports=skip", *flags, "chat.py"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "did not start typedburr's checks on this module" in done.stdout
