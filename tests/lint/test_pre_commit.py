"""The hooks, installed by the real pre-commit from a copy of this checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.markers import write

ROOT = Path(__file__).parents[2]
HOOK_FILES = [".pre-commit-hooks.yaml", "pyproject.toml", "README.md"]
PACKAGES = ["typedburr", "lint", "mypy_plugin", "stubs"]
HELPER = 'def text_of(state):\n    return state["prompt"]\n'
STEPS = """\
from bot.helpers import text_of
from typedburr import action

@action(reads=["prompt"], writes=["reply"])
def answer(state):
    return state.update(reply=text_of(state))
"""
CELL = {"cell_type": "code", "metadata": {}, "outputs": [], "source": ["%pip list\n", STEPS]}
NOTEBOOK = json.dumps({"cells": [CELL], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


@pytest.fixture
def run(tmp_path):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment = inherited | {
        "PRE_COMMIT_HOME": str(tmp_path / "cache"),
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
    }
    write(tmp_path, {"gitconfig": "[user]\nname = Test\nemail = test@example.com\n"})

    def run_in(folder, *command, status=0):
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run_in


def committed(run, folder):
    run(folder, "git", "init")
    run(folder, "git", "add", ".")
    run(folder, "git", "commit", "-m", "Start")
    return run(folder, "git", "rev-parse", "HEAD").strip()


def copy_of(names, folder):
    folder.mkdir()
    for name in names:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__py*__"))
        else:
            shutil.copy(ROOT / name, folder / name)
    return folder


def test_an_edit_to_a_helper_fails_the_commit_and_the_fix_hook_mends_the_action(run, tmp_path):
    hooks = copy_of(HOOK_FILES + PACKAGES, tmp_path / "hooks")
    settings = f"""
        repos:
          - repo: {hooks}
            rev: "{committed(run, hooks)}"
            hooks:
              - id: typedburr
              - id: typedburr-fix
                stages: [manual]
    """
    files = {"src/bot/__init__.py": "", "src/bot/helpers.py": HELPER, "src/bot/steps.py": STEPS}
    files |= {".pre-commit-config.yaml": settings, "try it.ipynb": NOTEBOOK}
    project = write(tmp_path / "my project", files)
    committed(run, project)
    pre_commit = project, sys.executable, "-m", "pre_commit"
    run(*pre_commit, "install")

    edited = HELPER.replace('"]', '"] + state["name"]')
    write(project, {"src/bot/helpers.py": edited, "untracked.py": STEPS})
    refusal = run(project, "git", "commit", "-am", "Edit the helper", status=1)
    assert 'src/bot/steps.py:6:31: undeclared-read Action "answer" reads "name"' in refusal
    assert "try it.ipynb:cell 1:7:31: undeclared-read" in refusal

    fixing = "run", "typedburr-fix", "--hook-stage=manual", "--files", "src/bot/helpers.py"
    assert "files were modified" in run(*pre_commit, *fixing, status=1)
    assert (project / "src/bot/steps.py").read_text() == STEPS.replace('t"]', 't", "name"]')
    assert (project / "untracked.py").read_text() == STEPS
    assert "Passed" in run(project, "git", "commit", "-am", "Edit the helper")

    notebook = project / "try it.ipynb"
    fixed = json.loads(notebook.read_text())["cells"][0]["source"]
    assert "".join(fixed) == "%pip list\n" + (project / "src/bot/steps.py").read_text()
    notebook.write_text(NOTEBOOK)
    assert "cell 1:7:31" in run(project, "git", "commit", "-am", "Edit the notebook", status=1)


def test_the_projects_own_hook_checks_its_examples(run, tmp_path):
    project = copy_of([".pre-commit-config.yaml", "docs/examples"], tmp_path / "project")
    committed(run, project)
    pre_commit = project, sys.executable, "-m", "pre_commit", "run", "--all-files"
    assert "Passed" in run(*pre_commit)
    write(project, {"docs/examples/demo.py": STEPS.replace("(reply=", "(other=")})
    assert "undeclared-write" in run(*pre_commit, status=1)
