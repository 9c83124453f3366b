"""``when``, ``expr``, ``lmda``, ``default`` and their combinations."""

import asyncio
import builtins
import pickle
from types import SimpleNamespace

import pytest

from application.harness import alone, function
from typedburr import Condition, State, default, expr, lmda, when
from typedburr.errors import GraphError, UndeclaredReadError

STATE = State(
    {
        "n": 3,
        "items": [1, 2, 3],
        "text": " Hello ",
        "nothing": None,
        "scores": {"a": 1, "b": 2},
        "user": SimpleNamespace(name="Ada"),
        "max": 2,
        "two__parts": 1,
        "__SEQUENCE_ID": 4,
    }
)


def holds(condition):
    outcome = condition.run(STATE)
    assert outcome == {Condition.KEY: condition.resolver(STATE)}
    return outcome[Condition.KEY]


@pytest.mark.parametrize(
    ("keyword", "true_for", "false_for"),
    [
        ("n", 3, 4),
        ("n__eq", 3, 4),
        ("n__ne", 4, 3),
        ("n__lt", 4, 3),
        ("n__lte", 3, 2),
        ("n__gt", 2, 3),
        ("n__gte", 3, 4),
        ("n__in", [3], [4]),
        ("n__notin", {4}, {3}),
        ("items__contains", 2, 4),
        ("items", [1, 2, 3], [1]),
        ("nothing__is", None, False),
        ("nothing__isnot", False, None),
        ("two__parts", 1, 2),
        ("__SEQUENCE_ID__gt", 3, 4),
    ],
)
def test_when_has_each_operator(keyword, true_for, false_for):
    assert holds(when(**{keyword: true_for})) is True
    assert holds(when(**{keyword: false_for})) is False


def test_when_needs_all_of_its_tests():
    assert holds(when(n__gt=1, n__lt=5, nothing=None))
    assert not holds(when(n__gt=1, n__lt=2))
    assert when(n__gt=1, n__lt=5, nothing=None).reads == ["n", "nothing"]


@pytest.mark.parametrize(
    "condition", [when(itmes=1), expr("itmes"), lmda(lambda s: s["itmes"], ["itmes"])]
)
def test_a_missing_key_is_an_error_with_the_near_match(condition):
    with pytest.raises(KeyError, match='did you mean "items"') as caught:
        holds(condition)
    assert isinstance(caught.value, ValueError)


def test_a_condition_sees_only_its_keys():
    assert holds(lmda(lambda state: dict(state) == {"n": 3}, ["n", "absent"]))
    peeks = lmda(lambda state: state.get("items"), ["n"])
    for condition in (peeks, when(items__contains=1) & peeks):
        with pytest.raises(UndeclaredReadError, match="condition's keys"):
            holds(condition)


def test_conditions_combine_and_stop_early():
    yes, no, fails = when(n=3), expr("not items"), when(absent=1)
    true = [yes & yes, yes | fails, no | yes, ~no, ~(no & fails), (no | yes) & default]
    false = [yes & no, no & fails, no | no, ~yes, ~default, (yes | no) & no]
    assert [holds(each) for each in true + false] == [True] * 6 + [False] * 6
    assert (yes & ~no).reads == ["n", "items"]
    assert ((yes | no) & ~(yes & yes)).name == "(n=3 | not items) & ~(n=3 & n=3)"


def test_a_long_chain_of_conditions_does_not_overflow():
    chain = when(n=-1)
    for number in range(1500, 2, -1):
        chain |= when(n=number)
    assert holds(chain)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("len(items) > n - 1", ["items", "n"]),
        ("  1 < n <= 3 and nothing is None ", ["n", "nothing"]),
        ("items[-1] == 3 and items[:1] == [1] and scores['a'] in {1, 2}", ["items", "scores"]),
        ("user.name.startswith('A') if n else False", ["user", "n"]),
        ("text.strip().lower() == 'hello' and scores.get('z', 0) == 0", ["text", "scores"]),
        ("all(item <= n for item in items if item)", ["n", "items"]),
        ("{k: v for k, v in scores.items()} == scores", ["scores"]),
        ("[n for n in items] == [1, 2, n]", ["items", "n"]),
        ("max == 2", ["max"]),
        ("max(items) > max", ["items", "max"]),
        ("isinstance(items, (list, str)) and sorted(items, key=abs)", ["items"]),
        ("__SEQUENCE_ID == 4", ["__SEQUENCE_ID"]),
        ("True", []),
    ],
)
def test_expr_allows(text, keys):
    assert holds(expr(text))
    assert not holds(expr(f"not ({text})"))
    assert expr(text).reads == keys


@pytest.mark.parametrize(
    "text",
    [
        "open('file')",
        "getattr(user, 'name')",
        "user.__class__",
        "user._private",
        "__builtins__",
        "text.format(user)",
        "text.format_map(scores)",
        "f'{n}'",
        "(item for item in items).gi_frame",
        "user.f_globals",
        "user.co_consts",
        "items.append(1)",
        "sorted(items, key=user)",
        "lambda: 1",
        "(n := 1)",
        "[1 for user.name in items]",
        "n = 1",
        "",
        pytest.param("n + " * 5000 + "1", id="too long"),
    ],
)
def test_expr_refuses_anything_else_when_it_is_made(text):
    with pytest.raises(GraphError, match=r"is refused: .*; use lmda"):
        expr(text)


def test_expr_compiles_once(monkeypatch):
    condition = expr("n * 2 == 6")
    with monkeypatch.context() as patched:
        patched.setattr(builtins, "compile", None)
        outcomes = holds(condition), holds(expr("n * 2 == 6"))
    assert outcomes == (True, True)


@pytest.mark.parametrize(
    "make",
    [
        lambda: when(n__in=3),
        lambda: expr(True),
        lambda: lmda(["n"], bool),
        lambda: lmda(bool, "n"),
        lambda: lmda(bool, [1]),
        lambda: lmda(asyncio.sleep, []),
    ],
)
def test_wrong_arguments_are_refused_with_a_remedy(make):
    with pytest.raises(GraphError) as caught:
        make()
    assert caught.value.remedy


def is_odd(state):
    return state["n"] % 2


def test_conditions_survive_pickling():
    condition = when(n__in=[3]) & ~expr("n > 3") & (when(n=1) | lmda(is_odd, ["n"]))
    restored = pickle.loads(pickle.dumps(condition))
    assert (holds(restored), restored.name, restored.reads) == (True, condition.name, ["n"])
    assert pickle.loads(pickle.dumps(default)) is default is Condition.default


def test_an_unknown_operator_is_explained():
    with pytest.raises(KeyError, match=r'operators of when\(\) are .*"gte"'):
        holds(when(n__ge=1))


@pytest.mark.parametrize("condition", [when(n=3), expr("n"), lmda(lambda s: s.get("n"), ["n"])])
def test_an_action_cannot_read_past_its_contract_through_a_condition(condition):
    def step(reads):
        return alone(function(reads, [], lambda state: (condition.run(state), state)), n=3).step()

    assert step(["n"])[1] == {Condition.KEY: True}
    with pytest.raises(UndeclaredReadError):
        step([])
