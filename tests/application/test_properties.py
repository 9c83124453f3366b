"""Random actions, careless ones too, in random graphs, beside a reference made of plain dicts."""

import copy
from collections import Counter
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from application import harness
from typedburr import ApplicationBuilder, lmda
from typedburr.errors import (
    MissingWriteError,
    StateMutationError,
    UndeclaredReadError,
    UndeclaredWriteError,
)

NUMBERS, LISTS = ["m", "n"], ["xs", "ys"]
KEYS = NUMBERS + LISTS
NAMES = ["a", "b", "c"]
MOST_STEPS = 8


class Script(NamedTuple):
    reads: list[str]
    writes: list[str]
    operations: list[tuple]
    kind: harness.Kind


def all_but_a_few(keys):
    left_out = st.lists(st.sampled_from(keys), max_size=2)
    return left_out.map(lambda gone: [key for key in keys if key not in gone])


def operation(verb, keys, operand=None):
    return st.tuples(
        st.just(verb), st.sampled_from(keys), st.none() if operand is None else operand
    )


small = st.integers(0, 3)
item = st.fixed_dictionaries({"tags": st.lists(small, max_size=2)})
items = st.lists(item, max_size=2)
operations = st.one_of(
    operation("update", NUMBERS, small),
    operation("update", LISTS, items),
    operation("increment", NUMBERS, small),
    operation("append", LISTS, item),
    operation("extend", LISTS, items),
    operation("copy", NUMBERS, st.sampled_from(NUMBERS)),
    operation("copy", LISTS, st.sampled_from(LISTS)),
    operation("delete", KEYS),
    operation("keep", [None], all_but_a_few(KEYS)),
    operation("mutate", LISTS),
    operation("fail", NUMBERS, small),
)
scripts = st.builds(
    Script,
    all_but_a_few(KEYS),
    all_but_a_few(KEYS),
    st.lists(operations, max_size=4),
    st.sampled_from(harness.SYNC_KINDS + harness.ASYNC_KINDS),
)
names = st.sampled_from(NAMES)
edges = st.lists(st.tuples(names, names, st.sampled_from(NUMBERS), st.integers(1, 9)), min_size=3)
starts = st.builds(
    lambda values, keys: {key: values[key] for key in keys},
    st.fixed_dictionaries({"m": small, "n": small, "xs": items, "ys": items}),
    all_but_a_few(KEYS),
)


def perform(script, state):
    for verb, key, operand in script.operations:
        if verb == "copy":
            state = state.update(**{key: state[operand]}) if operand in state else state
        elif verb == "delete":
            state = state.wipe(delete=[key])
        elif verb == "keep":
            state = state.wipe(keep=operand)
        elif verb == "mutate":
            for each in state.get(key, []):
                each["tags"].append(9)
        elif verb == "fail":
            if state.get(key) == operand:
                raise ZeroDivisionError
        else:
            state = getattr(state, verb)(**{key: operand})
    return state


def predict(script, before):
    """The values after a step, or the type of its error."""
    values, visible = copy.deepcopy(before), set(script.reads)
    changed, deleted = set(), set()
    for verb, key, operand in copy.deepcopy(script.operations):
        read = {"copy": operand, "mutate": key, "fail": key}.get(verb)
        if read is not None and read not in visible:
            return UndeclaredReadError
        if verb == "mutate" and values.get(key):
            return StateMutationError
        if verb == "fail" and values.get(key) == operand:
            return ZeroDivisionError
        if verb == "copy" and operand in values:
            verb, operand = "update", copy.deepcopy(values[operand])
        if verb in ("delete", "keep"):
            gone = {key} if verb == "delete" else {*values, *script.writes} - set(operand)
            values = {name: value for name, value in values.items() if name not in gone}
            deleted |= gone
        elif verb == "update":
            values[key] = operand
            visible.add(key)
            changed.add(key)
        elif verb in ("increment", "append", "extend"):
            added = [operand] if verb == "append" else operand
            values[key] = values.get(key, 0 if verb == "increment" else []) + added
            changed.add(key)
    if not (changed | deleted) <= set(script.writes):
        return UndeclaredWriteError
    return values if set(script.writes) <= {*values, *deleted} else MissingWriteError


def below(key, limit):
    return lmda(lambda state: state.get(key, 0) < limit, [key])


def build(actions, transitions, start):
    made = {
        name: script.kind(script.reads, script.writes, lambda s, script=script: perform(script, s))
        for name, script in actions.items()
    }
    return (
        ApplicationBuilder()
        .with_actions(**made)
        .with_transitions(*((a, b, below(key, limit)) for a, b, key, limit in transitions))
        .with_state(start)
        .with_entrypoint("a")
        .build()
    )


def outcomes_of(actions, transitions, start):
    """Step the application and the reference together, and yield how each step ended."""
    app = build(actions, transitions, start)
    is_async = any(script.kind in harness.ASYNC_KINDS for script in actions.values())
    take_step = harness.astep if is_async else harness.step
    name, values = "a", copy.deepcopy(start)
    history = [(app.state, values)]
    for _ in range(MOST_STEPS):
        script, before = actions[name], app.state
        expected = predict(script, values)
        if isinstance(expected, type):
            with pytest.raises(expected):
                take_step(app)
            assert app.state is before
            assert app.get_next_action().name == name
            yield expected
            break
        taken, _, state = take_step(app)
        assert taken.name == name
        assert all(state.get(key) is before.get(key) for key in KEYS if key not in script.writes)
        replayed = before
        for delta in state.deltas:
            replayed = replayed.apply_operation(delta)
        assert replayed == state
        values = expected
        history.append((state, values))
        yield "committed"
        ways_on = (
            b for a, b, key, limit in transitions if a == name and values.get(key, 0) < limit
        )
        if (name := next(ways_on, None)) is None:
            assert take_step(app) is None
            break
    assert [state.get_all() for state, _ in history] == [values for _, values in history]


def test_the_loop_agrees_with_plain_dicts_and_never_changes_an_earlier_state():
    seen = Counter()

    @settings(derandomize=True, database=None, deadline=None, max_examples=400)
    @given(st.fixed_dictionaries(dict.fromkeys(NAMES, scripts)), edges, starts)
    def check(actions, transitions, start):
        seen.update(outcomes_of(actions, transitions, start))

    check()
    # The examples have to reach every ending, or the agreement says little.
    breaches = {UndeclaredReadError, UndeclaredWriteError, MissingWriteError, StateMutationError}
    assert set(seen) == {"committed", ZeroDivisionError, *breaches}
    assert seen["committed"] > 400
