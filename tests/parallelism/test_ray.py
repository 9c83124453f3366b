"""Runs the shared suite and ``on_ray.py`` on one real cluster, in a pytest of their own."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from parallelism import ray_cluster
from support import postgres
from support.needs import unmet
from typedburr.errors import MissingExtraError
from typedburr.integrations.ray import RayExecutor

HERE = Path(__file__).parent


def test_the_shared_suite_and_a_killed_worker_on_a_cluster(tmp_path):
    if importlib.util.find_spec("ray") is None:
        unmet('Ray is not installed (pip install "typedburr[ray]")')
    postgres.binaries()
    files = [
        HERE / f"{name}.py"
        for name in ("test_executors", "test_agents", "test_transport", "on_ray")
    ]
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'inner'}"]
    # Ray leaves its log files for the collector to close.
    options += ["-W", "ignore::ResourceWarning", "-W", "ignore:::ray"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "RAY_"))}
    # Most of the time goes on starting processes, each of which would compile Ray again.
    if environment.pop("PYTHONDONTWRITEBYTECODE", None):
        environment["PYTHONPYCACHEPREFIX"] = str(tmp_path / "bytecode")
    done = subprocess.run(
        ray_cluster.isolated([sys.executable, "-m", "pytest", *options, *files]),
        env=environment | ray_cluster.SETTINGS,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


def test_without_ray_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(MissingExtraError, match=r"typedburr\[ray\]"):
        RayExecutor()
