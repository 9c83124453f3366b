"""What is stored is the change, and every state can be rebuilt from the changes."""

import copy
import random
import sqlite3
from contextlib import closing
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from state.kit import picture, quick
from state.values import any_value
from typedburr import State
from typedburr.persistence import InMemoryPersister, SQLitePersister


class Node(BaseModel):
    left: Any = None
    right: Any = None


@quick
@given(st.lists(st.dictionaries(st.sampled_from("abc"), any_value, max_size=2), max_size=3))
def test_any_states_come_back_exactly(states):
    persister = InMemoryPersister()
    for number, values in enumerate(states):
        persister.save(None, "a", number, "go", State(values), "completed")
    for number, values in enumerate(states):
        loaded = persister.load(None, "a", number)["state"].get_all()
        assert picture(sorted(loaded.items())) == picture(sorted(values.items()))


def leaf(rng):
    return rng.choice([0, 1, 1.0, True, -0.0, None, (1,), "x" * 200, "y" * rng.randrange(900)])


def grow(rng, depth):
    if depth == 0:
        return leaf(rng)
    items = [grow(rng, depth - 1) for _ in range(rng.randrange(2, 5))]
    keys = rng.sample([0, 1, 2, "a", "b", "c", "__kind__", None, b"", float("nan")], len(items))
    members = {rng.choice([0, False, "m" * rng.randrange(300)]) for _ in range(4)}
    return rng.choice([items, dict(zip(keys, items, strict=True)), Node(left=items), members])


def disturb(rng, value):
    """Make one edit, somewhere inside."""
    if isinstance(value, Node):
        name = rng.choice(["left", "right"])
        setattr(value, name, disturb(rng, getattr(value, name)))
    elif isinstance(value, set):
        value -= {0, leaf(rng)}
        value.add(leaf(rng))
    elif isinstance(value, str):
        return value + "z"
    elif not isinstance(value, (list, dict)) or not value or rng.random() < 0.03:
        return grow(rng, rng.randrange(3))
    else:
        place = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.6:
            value[place] = disturb(rng, value[place])
        elif rng.random() < 0.4:
            del value[place]
        elif isinstance(value, list):
            value.insert(rng.choice([place, len(value)]), grow(rng, 1))
        else:
            value[rng.choice([place, 1, True, "c"])] = value.pop(place) if rng.random() < 0.5 else 0
    return value


@pytest.mark.parametrize("seed", range(25))
def test_every_state_loads_after_random_edits_and_pruning(seed):
    rng = random.Random(seed)
    with closing(sqlite3.connect(":memory:")) as connection:
        persister = SQLitePersister(":memory:", connection=connection)
        values, expected = {"a": grow(rng, 3), "b": [grow(rng, 2)] * 3, "c": "w" * 600}, []
        for number in range(20):
            values = {key: disturb(rng, value) for key, value in values.items()}
            expected.append(picture(copy.deepcopy(values)))
            persister.save(None, "a", number, "go", State(values), "completed")
        operations = connection.execute("SELECT DISTINCT operation FROM burr_state_changes")
        assert {("set",), ("extend",), ("patch",)} <= set(operations)
        first = rng.randrange(10)
        assert persister.prune(None, "a", 20 - first) == first
        for number in range(first, 20):
            assert picture(persister.load(None, "a", number)["state"].get_all()) == expected[number]
