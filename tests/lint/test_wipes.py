"""What a graph shows that ``wipe(keep=...)`` removes, against what running it does."""

import itertools
import random
import re

import pytest

from support.markers import lint, write
from typedburr.errors import UndeclaredWriteError

HEAD = """\
from typedburr import ApplicationBuilder, action, lmda, on_error

@action(reads=[], writes=[])
def reset(state):
    return state.wipe(keep=[])
"""
STEPS = {
    "idle": ([], "state"),
    "sets": (["a"], "state.update(a=1)"),
    "sets_b": (["b"], "state.update(b=1)"),
    "deletes": (["a"], "state.wipe(delete=['a'])"),
    "undoes": (["a"], "state.update(a=1).wipe(delete=['a'])"),
    "computes": (["a"], "state.wipe(delete=list(str('a')))"),
    "wipes": (["a", "b", "c"], "state.wipe(keep=['b']).update(b=1)"),
}


def program(kinds, edges, state=""):
    """The actions are ``n0``, ``n1`` and so on, and ``reset``."""
    steps = [
        f"@action(reads=[], writes={STEPS[kind][0]})\ndef n{n}(state):\n    return {STEPS[kind][1]}"
        for n, kind in enumerate(kinds)
    ]
    names = ", ".join(f"n{n}" for n in range(len(kinds)))
    return "\n".join(
        [
            HEAD,
            *steps,
            f"app = ApplicationBuilder().with_state({state}).with_actions(reset, {names})"
            f".with_transitions({edges}).with_entrypoint('n0').build()",
        ]
    )


def reported(folder, source):
    found = lint(write(folder, {"app.py": source}), ["undeclared-write"])
    return {each.finding.key for each in found if each.finding.action == "reset"}


WAYS = list(itertools.product([True, False], repeat=5))
LINE = "('n0', 'n1'), ('n1', 'reset')"
FORK = "('n0', 'n1', lmda(bool, [])), ('n0', 'n2'), (['n1', 'n2'], 'n3'), ('n3', 'reset')"


@pytest.mark.parametrize(
    ("kinds", "edges", "state", "keys"),
    [
        ("sets idle", LINE, "b=1", "ab"),
        ("idle sets sets idle", FORK, "", "a"),
        ("idle sets sets_b idle", FORK, "", "ab"),
        ("idle sets", "('n0', 'reset'), ('reset', 'n1')", "", ""),
        ("idle deletes", LINE, "a=1", ""),
        ("sets computes", LINE, "", ""),
        ("sets wipes", LINE, "c=1", "b"),
        ("undoes idle", LINE, "", ""),
        ("sets idle", "('n0', 'n1', on_error()), ('n1', 'reset')", "", ""),
        ("sets deletes", "('n0', 'n1'), ('n1', 'reset', on_error())", "", "a"),
    ],
)
def test_a_key_is_reported_if_it_is_sure_to_be_there_on_some_path(
    tmp_path, kinds, edges, state, keys
):
    assert reported(tmp_path, program(kinds.split(), edges, state)) == set(keys)


def test_a_key_that_comes_round_to_the_entrypoint_is_reported(tmp_path):
    source = program(["sets", "idle"], f"('reset', 'n0'), {LINE}")
    assert reported(tmp_path, source.replace("entrypoint('n0')", "entrypoint('reset')")) == {"a"}


def test_some_run_deletes_each_key_that_is_reported(tmp_path):
    chance, confirmed = random.Random(4), 0
    for _ in range(60):
        kinds = chance.choices(list(STEPS), k=3)
        names = ["n0", "n1", "n2", "reset"]
        exits = {name: chance.sample(names, 2) for name in names}
        edges = (f"({n!r}, {a!r}, lmda(toss, [])), ({n!r}, {b!r})" for n, (a, b) in exits.items())
        source = program(kinds, ", ".join(edges), "c=1")
        if lint(write(tmp_path, {"app.py": source}), ["unreachable-action"]):
            continue
        for key in reported(tmp_path, source):
            others = [each for each in "abc" if each != key]
            allowing = source.replace("writes=[])\ndef reset", f"writes={others})\ndef reset")
            assert any(breaches(allowing, key, way) for way in WAYS), source
            confirmed += 1
    assert confirmed > 30


def breaches(source, key, way):
    tosses = iter(way)
    names = {"toss": lambda state: next(tosses, False)}
    exec(source, names)
    try:
        for _ in range(len(way) + 1):
            names["app"].step()
    except UndeclaredWriteError as error:
        return bool(re.match(f'Action "reset" deletes "{key}"', str(error)))
    return False
