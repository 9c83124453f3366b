import shutil
from pathlib import Path

import pytest

from support.editor import Editor
from support.markers import write


@pytest.fixture(scope="package")
def running_editor(tmp_path_factory):
    with Editor(tmp_path_factory.mktemp("empty")) as editor:
        yield editor


@pytest.fixture
def edit(running_editor, tmp_path):
    """Opens a project that has these files. One server serves all the tests, as it would a day."""

    def open_project(files):
        running_editor.move_to(write(tmp_path, {"pyproject.toml": "", **files}))
        return running_editor

    return open_project


@pytest.fixture
def desk(edit, tmp_path):
    """An editor on a copy of the project in ``desk``."""
    shutil.copytree(Path(__file__).parent / "desk", tmp_path, dirs_exist_ok=True)
    return edit({})
