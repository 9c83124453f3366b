"""The views of ``views_project``, under real checkers and a real language server."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import mypy_runs
from support.checkers import (
    ENVIRONMENT,
    SOURCE_ROOT,
    by_mypy,
    by_pyrefly,
    by_pyright,
    by_ty,
    output_of,
)
from support.editor import CURSOR, PYRIGHT, PYRIGHT_SETTINGS, Editor
from support.markers import assert_lint_matches_markers, marked, write
from typedburr.cli import main


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("views") / "my project"
    shutil.copytree(Path(__file__).parent / "views_project", folder)
    assert main(["stubs", str(folder / "shop" / "models.py"), str(folder / "together.py")]) == 0
    return folder


@pytest.mark.parametrize("check", [by_mypy, by_pyright, by_ty, by_pyrefly])
def test_a_checker_without_the_plugin_refuses_just_the_mistakes(check, generated):
    mistakes = {(path, line) for path, line, _ in marked(generated)}
    reported = check(generated)
    assert {place: text for place, text in reported.items() if place not in mistakes} == {}
    assert mistakes - reported.keys() == set()


def test_the_plugin_reports_each_mistake_once_as_for_a_state(generated, project):
    shutil.copytree(generated, project, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    assert mypy_runs.errors(mypy_runs.run(project, "--strict", ".")) == marked(project)


def test_the_linter_knows_a_views_model(generated):
    assert_lint_matches_markers(generated)


def test_ruff_leaves_the_generated_files_alone(generated):
    files = [str(path) for path in generated.rglob("*_views.py*")]
    assert "All checks passed" in output_of(generated, "ruff", "check", "--select=ALL", *files)
    assert "4 files already formatted" in output_of(generated, "ruff", "format", "--check", *files)
    unsuppressed = output_of(generated, "ruff", "check", "--ignore-noqa", "--select=F,E9", *files)
    assert "All checks passed" in unsuppressed


def python(folder, *arguments):
    command = [sys.executable, "-W", "error", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_view_is_the_state_of_its_model_at_run_time(generated):
    code = (
        "from shop.models_views import *; from shop.models import Chat, Crate; import usage\n"
        "from typedburr import State\n"
        "print(ChatView == State[Chat], CrateView[int] == State[Crate[int]])"
    )
    assert python(generated, "-c", code) == "True True\n"


@pytest.mark.parametrize(
    "start",
    [
        ["together.py"],
        ["-m", "together"],
        ["-c", "import together"],
        ["-c", "import runpy; runpy.run_path('together.py')"],
        ["-c", "from together_views import TallyView as V; assert V.__args__[0]().total == 0"],
    ],
    ids=["script", "module", "import", "by path", "views first"],
)
def test_a_models_own_module_can_import_its_view_and_runs_once(start, generated):
    assert python(generated, *start) == "started\n1\n"


def test_a_language_server_completes_keys_keywords_and_fields(generated):
    head = (
        "from shop.models import Crate\nfrom shop.models_views import CrateView, ChatView\n"
        "def step(state: CrateView[int], chat: ChatView, model: Crate[int]):\n    "
    )
    keys = {"content", "spares", "label"}
    with Editor(generated, PYRIGHT, settings=PYRIGHT_SETTINGS, env=ENVIRONMENT) as editor:

        def offered(line):
            name, text = f"draft{len(editor.texts)}.py", f"{head}{line}\n"
            editor.open(name, text.replace("|", ""))
            items = editor.completions(name, text.replace("|", CURSOR))
            return {each.label.strip("\"'=") for each in items}

        assert offered('state["|"]') == keys | {"__PRIOR_STEP", "__SEQUENCE_ID"}
        assert offered('state.get("|")') >= keys
        for line in ("state.update(|)", "state.data.|", "model.|"):
            assert offered(line) >= keys
        for line in ("state.append(|)", "state.extend(|)"):
            assert offered(line) & keys == {"content", "spares"}
        assert offered("chat.increment(|)") & {"turns", "price", "reply"} == {"turns", "price"}


def test_pyright_narrows_and_types_a_required_key_as_the_manual_says(tmp_path):
    page = (SOURCE_ROOT / "docs" / "ide.md").read_text("utf-8")
    usage = """
        from page import Job
        from page_views import JobView, PlannedView
        from typedburr import State

        def sizes(job: JobView, planned: PlannedView, plain: State[Job]) -> None:
            print(len(planned["plan"]))
            print(len(plain.data.plan))  # T
            assert job["plan"] is not None
            print(len(job["plan"]))  # T
    """
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    write(tmp_path, {"page.py": code, "usage.py": usage})
    assert main(["stubs", str(tmp_path / "page.py")]) == 0
    assert by_pyright(tmp_path).keys() == {each[:2] for each in marked(tmp_path)}
