"""The linter reports and fixes the same with several processes as with one."""

import ast
import gc
import multiprocessing
import os
import shutil

import pytest

from support.markers import CASES, write
from typedburr.cli import main
from typedburr_lint import workers

ACTION = """\
from typedburr import action

@action(reads=[], writes=["reply"])
def answer(state):
    return state.update(reply=state["promt"])
"""
GRAPH = """\
from typedburr import ApplicationBuilder
from {home} import answer

def build():
    builder = ApplicationBuilder().with_state(prompt="").with_actions(answer)
    return builder.with_entrypoint("answer").build()
"""
CLEAN = "Checked 6 files, 0 actions and 0 graphs.\nNo problems found.\n"
FILLER = "".join(f"SETTING_{number} = {number}\n" for number in range(40))


@pytest.fixture
def lint_with(monkeypatch, capsys):
    monkeypatch.setattr(gc, "freeze", lambda: None)  # it would keep other tests' garbage
    monkeypatch.setattr(workers, "_WORK_PER_PROCESS", 1)

    def lint(processes, folder, *flags):
        monkeypatch.setattr(workers, "processors", lambda: processes)
        monkeypatch.chdir(folder)
        status = main(["lint", "--no-cache", "--output-format=full", *flags])
        return status, *capsys.readouterr()

    return lint


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")  # other tests leave threads behind
class TestSeveralProcesses:
    @pytest.mark.parametrize("name", ["actions_helpers", "graphs_imports"])
    def test_report_the_same(self, name, lint_with, tmp_path):
        folder = shutil.copytree(CASES / name, tmp_path / name)
        write(folder, {"y_clean.py": FILLER, "z_broken.py": "def ("})
        alone = lint_with(1, folder)
        assert alone[0] == 1
        assert "syntax-error" in alone[1]
        assert lint_with(3, folder) == alone

    @pytest.mark.parametrize("home", ["a_action", "z_action"])
    @pytest.mark.parametrize("flags", [(), ("--diff", "--unsafe-fixes")])
    def test_let_a_fix_know_the_graph_in_a_clean_file(self, home, flags, lint_with, tmp_path):
        write(tmp_path, {f"{home}.py": ACTION, "b_clean.py": FILLER})
        without_graph = lint_with(1, tmp_path, *flags)
        write(tmp_path, {"m_graph.py": GRAPH.format(home=home)})
        alone = lint_with(1, tmp_path, *flags)
        assert "m_graph.py" not in alone[1]
        assert alone != without_graph
        assert lint_with(3, tmp_path, *flags) == alone

    @pytest.mark.parametrize("position", "abcdef")
    def test_find_the_one_breach_in_any_share(self, position, lint_with, tmp_path):
        write(tmp_path, {f"{name}.py": FILLER for name in "abcdef"})
        assert lint_with(3, tmp_path) == (0, "", CLEAN)
        write(tmp_path, {f"{position}.py": ACTION + FILLER})
        status, output, _ = lint_with(3, tmp_path)
        assert status == 1
        assert f"{position}.py:5:31: undeclared-read" in output

    def test_leave_their_shares_to_the_others(self, lint_with, tmp_path, monkeypatch):
        write(tmp_path, {f"{name}.py": FILLER for name in "abcdef"})
        here, parse = [], ast.parse

        def noting(code, path):
            here.append(os.path.basename(path))
            return parse(code, path)

        monkeypatch.setattr(ast, "parse", noting)
        assert lint_with(2, tmp_path)[0] == 0
        assert "a.py" in here
        assert "f.py" not in here
        assert multiprocessing.active_children() == []


def test_one_process_does_it_all_where_no_other_can_start(lint_with, tmp_path, monkeypatch):
    def refuse(*arguments, **keywords):
        raise PermissionError

    write(tmp_path, {"b_clean.py": FILLER, "z_action.py": ACTION})
    monkeypatch.setattr(multiprocessing.Process, "start", refuse)
    status, output, _ = lint_with(3, tmp_path)
    assert status == 1
    assert "z_action.py:5:31: undeclared-read" in output
