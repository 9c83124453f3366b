import gc
import io
import sys
from typing import NamedTuple

import pytest

from support.fix_cases import versions
from support.markers import write
from typedburr.cli import main


class Done(NamedTuple):
    status: int
    output: bytes
    errors: str

    @property
    def text(self):
        return self.output.decode()

    @property
    def rules(self):
        return [line.split(": ", 1)[1].split()[0] for line in self.text.splitlines()]

    @property
    def paths(self):
        return [line.partition(":")[0] for line in self.text.splitlines()]


@pytest.fixture
def run_lint(tmp_path, monkeypatch, capsysbinary):
    """``typedburr lint`` in ``tmp_path``, without the cost of a process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gc, "freeze", lambda: None)  # it would keep other tests' garbage

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main(["lint", *arguments])
        output, errors = capsysbinary.readouterr()
        return Done(status, output, errors.decode())

    return run


@pytest.fixture
def check(run_lint, tmp_path):
    """Fix the files twice over, and give the rules that are still reported."""

    def fix(case, *flags, **others):
        cases = {f"{name}.py": versions(text) for name, text in {"steps": case, **others}.items()}
        write(tmp_path, {name: before for name, (before, _) in cases.items()})
        for _ in range(2):
            done = run_lint("--fix", *flags)
            assert {n: (tmp_path / n).read_text("utf-8") for n in cases} == {
                name: after for name, (_, after) in cases.items()
            }
            assert done.status == bool(done.rules)
        return done.rules

    return fix
