"""``typedburr migrate``: the files that it changes, what it prints, and its exit status."""

import subprocess
import sys

import pytest

from support.markers import write
from typedburr.cli import main

OLD, NEW = "from burr.core import State\n", "from typedburr import State\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_folder_is_ported_in_place_without_running_it(folder, capsys):
    trap = "open('ran', 'w').close()\n"
    files = {"my app/a.py": OLD + trap, "my app/b.py": "import os", ".venv/c.py": OLD}
    write(folder, files)
    assert main(["migrate", "."]) == 0
    assert capsys.readouterr() == ("", "Ported 1 file.\n")
    found = {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.py")}
    assert found == {**files, "my app/a.py": NEW + trap}
    assert not (folder / "ran").exists()
    assert main(["migrate", "."]) == 0
    assert capsys.readouterr().err == "Ported 0 files.\n"


@pytest.mark.parametrize(
    "user",
    ["from base import safe_expr", "from base import *\nsafe_expr", "import base\nbase.safe_expr"],
)
def test_an_old_name_that_another_file_takes_stays_as_an_alias(folder, user):
    base = "from burr.core import safe_expr\nalways = safe_expr('1')\n"
    write(folder, {"base.py": base, "user.py": user})
    assert main(["migrate", "."]) == 0
    assert "from typedburr import expr as safe_expr\n" in (folder / "base.py").read_text()


def test_a_name_that_each_file_takes_from_burr_is_renamed_in_all(folder):
    code = "from os import *\nfrom burr.core import safe_expr\nsafe_expr('1')\n"
    write(folder, {"a.py": code, "b.py": code, "c.py": "import burr.core\nburr.core.safe_expr"})
    assert main(["migrate", "."]) == 0
    assert not any("safe_expr" in path.read_text() for path in folder.iterdir())


def test_files_that_do_not_import_burr_need_no_libcst(folder):
    write(folder, {"a.py": f"# Once in burr.\n{NEW}größe = 'burr.core.State'\n"})
    program = "import sys, typedburr.cli; sys.modules['libcst'] = None; typedburr.cli.main()"
    done = subprocess.run([sys.executable, "-c", program, "migrate", "."], capture_output=True)
    assert done.stdout.startswith(b"a.py:3:9: a string names burr.core.State; write typedburr.")


def test_what_is_left_is_listed_with_its_column_in_characters(folder, capsys):
    write(folder, {"a.py": f"{OLD}größe = 1; import burr.telemetry\n"})
    assert main(["migrate", "a.py"]) == 1
    out, err = capsys.readouterr()
    assert out.startswith("a.py:2:19: burr.telemetry has no counterpart; delete it")
    assert err == "Ported 1 file. 1 left to do by hand.\n"


def test_a_constant_that_is_left_is_listed_with_its_value(folder, capsys):
    write(folder, {"a.py": "from burr.core.application import PRIOR_STEP\n"})
    assert main(["migrate", "a.py"]) == 1
    assert 'has no counterpart; write "__PRIOR_STEP"' in capsys.readouterr().out


@pytest.mark.parametrize("data", [b"import burr\ndef (", b"import burr\n'\xff'"])
def test_a_broken_file_is_named_and_left_and_the_others_are_ported(folder, data, capsys):
    (folder / "a.py").write_bytes(data)
    write(folder, {"b.py": OLD})
    assert main(["migrate", "."]) == 1
    assert capsys.readouterr().out.startswith("a.py:2:")
    assert ((folder / "a.py").read_bytes(), (folder / "b.py").read_text()) == (data, NEW)


def test_diff_prints_a_patch_and_changes_nothing(folder, capsys):
    write(folder, {"a.py": OLD})
    assert main(["migrate", "--diff", "a.py"]) == 1
    assert capsys.readouterr().out.endswith(f"-{OLD}+{NEW}")
    assert (folder / "a.py").read_text() == OLD


def test_a_caution_is_no_failure(folder, capsys):
    write(folder, {"a.py": "from burr.core import safe_expr\n"})
    assert main(["migrate", "a.py"]) == 0
    assert capsys.readouterr().out.startswith("a.py: note: safe_expr became expr")


def test_a_missing_path_is_misuse_and_nothing_is_changed(folder):
    write(folder, {"a.py": OLD})
    with pytest.raises(SystemExit) as stop:
        main(["migrate", "a.py", "absent"])
    assert (stop.value.code, (folder / "a.py").read_text()) == (2, OLD)
