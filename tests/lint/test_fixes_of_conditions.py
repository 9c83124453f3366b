"""``--fix`` turns ``and``, ``or`` and ``not`` on conditions into operators that mean the same."""

import itertools
import random
import runpy

import pytest

from typedburr import State

NAMES = "A, B, C = when(a=True), when(b=True), expr('c')\n"


@pytest.mark.parametrize(
    "code",
    [
        "when(a=1) «and→&» expr('b > 1 and c')",
        "A «or→|» B «or→|» C",
        "A «or→|» B «and→&» «not →~»C",
        "«not →~»(A «or→|» B) «and→&» (C)",
        "«→(»A | B«→)» «and→&» C",
        "«not →~(»A & B«→)»",
        "«not not →~~»A",
        "(\n    A  # first\n    «and→&» «not→~»  # why not\n    B\n)",
        "('é', A «and→&» B, A «or→|» B)",
        "A «and→&» B if input() else «not→~»(C)",
    ],
)
def test_the_words_become_symbols_in_the_same_layout(check, code):
    assert check(f"{NAMES}edge = {code}\n") == []


@pytest.mark.parametrize(
    "code",
    [
        "edge = A and input()",
        "edge = A or None",
        "edge = input() and A and B",
        "if not A: print()",
        "assert A or B",
    ],
)
def test_what_would_still_fail_is_left_and_reported(check, code):
    assert check(f"{NAMES}{code}\n") == ["condition-operator"]


def test_a_fallback_for_a_missing_condition_is_no_mistake(check):
    assert check(f"{NAMES}maybe = A if input() else None\nedge = maybe or B\n") == []


def formula(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice("ABC")
    left, right = formula(rng, depth - 1), formula(rng, depth - 1)
    forms = "{} and {}", "{} or {}", "not {}", "({})", "({}) and {}", "A | B and {}", "not B & C"
    return rng.choice(forms).format(left, right)


def test_a_fixed_condition_holds_when_the_words_would_on_booleans(run_lint, tmp_path):
    rng = random.Random(0)
    formulas = [formula(rng, 4) for _ in range(60)]
    lines = "".join(f"edges.append({each})\n" for each in formulas)
    (path := tmp_path / "edges.py").write_text(
        f"from typedburr import *\n{NAMES}edges = []\n{lines}"
    )
    assert run_lint("--fix").rules == []
    edges = runpy.run_path(path)["edges"]
    for a, b, c in itertools.product([False, True], repeat=3):
        expected = [eval(each, {"A": a, "B": b, "C": c}) for each in formulas]
        assert [edge.holds(State({"a": a, "b": b, "c": c})) for edge in edges] == expected
