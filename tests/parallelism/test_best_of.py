import runpy
import shutil
from pathlib import Path

from support import mypy_runs
from support.markers import lint

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "best_of.py"


def test_the_example_picks_the_best_answer(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "Answer with a reason: Why is the sky blue?",
        "The sky is blue because air scatters short wavelengths most. (score 0.8)",
    ]


def test_the_example_passes_both_checkers(project):
    shutil.copy(EXAMPLE, project)
    assert lint(project) == []
    assert mypy_runs.errors(mypy_runs.run(project, "--strict", ".")) == set()
