import gc
import io
import sys
from typing import NamedTuple

import pytest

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
