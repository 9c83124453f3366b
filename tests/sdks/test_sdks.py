"""The real SDKs, on mock transports: the example agents, and the values that users keep."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from support.needs import unmet

TESTS = Path(__file__).parents[1]
AGENTS = {
    "openai": "with_openai.py",
    "anthropic": "with_anthropic.py",
    "litellm": "with_litellm.py",
    "langchain_core": "with_langchain.py",
    "pydantic_ai": "with_pydantic_ai.py",
}
BOTH = """
import os, runpy, sys

_, agent, question, *check = sys.argv
sys.path.insert(0, os.path.dirname(agent))
sys.argv[1:] = [question]
runpy.run_path(agent, run_name="__main__")
sys.argv[1:] = check
runpy.run_module("sdks.checks", run_name="__main__")
"""


@pytest.fixture(params=AGENTS)
def sdk(request):
    if find_spec(request.param) is None:
        unmet(f"{request.param} is not installed")
    return request.param


@pytest.fixture
def python(tmp_path):
    """Runs a new process that has no API key, and cannot open a connection."""
    offline = {name: text for name, text in os.environ.items() if not name.endswith("_API_KEY")}
    path = os.pathsep.join(map(str, [TESTS, TESTS / "sdks" / "no_network"]))
    offline |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "PYTHONPATH": path}

    def run(*arguments):
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=offline, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_an_agent_and_the_sdk_s_values_are_saved_and_then_loaded_by_another_process(sdk, python):
    """One process does both, as importing an SDK takes seconds. The agent is first."""
    agent = TESTS.parent / "docs" / "examples" / "agents" / AGENTS[sdk]
    first, *saved = python("-c", BOTH, agent, "Where is order 7?", sdk, "save").splitlines()
    second, *loaded = python("-c", BOTH, agent, "And order 13?", sdk, "load").splitlines()
    assert first == "Order 7 arrives in 3 days. (4 messages so far)"
    assert second == "Order 13 arrives in 4 days. (8 messages so far)"
    assert saved == loaded != []
