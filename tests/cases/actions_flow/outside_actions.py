"""States in scripts and tests, which no contract covers."""

import pytest

from typedburr import State


def script():
    state = State({"items": []})
    state.update(count=1)  # E: discarded-update
    state["items"].append(1)  # E: state-mutation
    print(state["anything"])


def check_refusals():
    state = State({"count": 1})
    with pytest.raises(ValueError):
        state.append(count=2)
    with pytest.raises(TypeError):
        state["count"] = 2


def not_a_state(state: dict):
    state.update(count=1)
    state["items"].append(1)
