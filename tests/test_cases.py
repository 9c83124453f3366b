"""Every project under ``cases`` gets exactly its markers, from the linter and from mypy."""

import shutil

import pytest

from support import mypy_runs
from support.markers import CASES, TYPE_ERROR, assert_lint_matches_markers, marked

ALL = sorted(folder.name for folder in CASES.iterdir())
FULLY_TYPED = [
    name for name in ALL if name in ("acceptance", "whole_application") or name.startswith("types_")
]


def mypy_errors(project, name, *flags):
    shutil.copytree(CASES / name, project, dirs_exist_ok=True)
    (project / "pyproject.toml").write_text(mypy_runs.SETTINGS)
    return mypy_runs.errors(mypy_runs.run(project, "--strict", *flags, "."))


def assert_strictly_matches(found, expected):
    """``# T`` asks for any error, and so also for one of the plugin's that needs types."""
    any_error = {(path, line) for path, line, rule in expected if rule == TYPE_ERROR}
    assert {
        (*each[:2], TYPE_ERROR) if each[:2] in any_error else each for each in found
    } == expected


@pytest.mark.parametrize("name", ALL)
def test_linter_reports_the_marked_lines(name, tmp_path):
    assert marked(CASES / name)
    assert_lint_matches_markers(shutil.copytree(CASES / name, tmp_path / name))


@pytest.mark.parametrize("name", sorted(set(ALL) - set(FULLY_TYPED)))
def test_mypy_reports_the_marked_rules(name, project):
    expected = marked(CASES / name)
    any_error = {(path, line) for path, line, rule in expected if rule == TYPE_ERROR}
    found = mypy_errors(project, name)
    assert any_error <= {each[:2] for each in found}
    ours = {each for each in found if each[2] != TYPE_ERROR and each[:2] not in any_error}
    assert ours == {each for each in expected if each[2] != TYPE_ERROR}


@pytest.mark.parametrize("name", FULLY_TYPED)
def test_strict_mypy_reports_the_marked_lines_and_nothing_else(name, project):
    assert_strictly_matches(mypy_errors(project, name), marked(CASES / name))


@pytest.mark.parametrize(
    "plugins", [["pydantic.mypy", "typedburr_mypy"], ["typedburr_mypy", "pydantic.mypy"]]
)
def test_key_types_are_the_same_beside_pydantics_plugin(plugins, tmp_path):
    folder = shutil.copytree(CASES / "types_keys", tmp_path / "project")
    (folder / "pyproject.toml").write_text(f"[tool.mypy]\nplugins = {plugins}\n")
    # Only pydantic's plugin knows that a field of a frozen model is read-only.
    (folder / "theirs.py").write_text(
        "from pydantic import BaseModel, ConfigDict\n"
        "class Fixed(BaseModel):\n"
        "    model_config = ConfigDict(frozen=True)\n"
        "    size: int = 0\n"
        "Fixed().size = 1  # T\n"
    )
    found = mypy_runs.errors(mypy_runs.run(folder, "--strict", "."))
    assert_strictly_matches(found, marked(folder))
