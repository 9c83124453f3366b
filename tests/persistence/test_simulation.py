"""Racing workers and answers, kills, pauses past the lease, and a crash of the database."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

SEEDS = range(int(os.environ.get("TYPEDBURR_SIMULATIONS", "1")))


def simulate(where, table, folder, seed, meanwhile=lambda: None):
    command = [sys.executable, "-m", "persistence.simulation", where, table, folder, str(seed)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], text=True, **options) as process:
        try:
            process.stdout.readline()
            meanwhile()
            errors = process.communicate(timeout=120)[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert (errors, process.returncode) == ("", 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_step_and_answer_counts_once_on_sqlite(tmp_path, seed):
    simulate(tmp_path / "a.db", "state", tmp_path, seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_step_and_answer_counts_once_on_a_postgres_that_crashes(
    server, table, tmp_path, seed
):
    def crash():
        time.sleep(0.5)
        server.stop("immediate")
        server.start()

    simulate(server.conninfo(), table, tmp_path, seed, crash)
