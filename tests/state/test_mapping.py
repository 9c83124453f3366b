"""State as an immutable mapping."""

import copy
import pickle
from collections.abc import Mapping
from decimal import Decimal

import pytest

from state.kit import application, everything_said, mapping_step
from typedburr import State
from typedburr.errors import StateMutationError, StateTypeError


def test_it_is_a_mapping():
    state = State({"a": 1, "b": [2]})
    assert isinstance(state, Mapping)
    assert (list(state), len(state), "a" in state, "c" in state) == (["a", "b"], 2, True, False)
    assert (state.get("a"), state.get("c"), state.get("c", 3)) == (1, None, 3)
    assert state == {"a": 1, "b": [2]} == state.data == state.get_all()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda s: s.update(n=5, new=None), {"n": 5, "items": [1], "new": None}),
        (lambda s: s.append(items=[2], new=1), {"n": 1, "items": [1, [2]], "new": [1]}),
        (lambda s: s.extend(items=(2, 3), new=[]), {"n": 1, "items": [1, 2, 3], "new": []}),
        (lambda s: s.extend(items=iter([2])), {"n": 1, "items": [1, 2]}),
        (lambda s: s.increment(n=0.5, new=2), {"n": 1.5, "items": [1], "new": 2}),
        (lambda s: s.wipe(delete=["n", "absent"]), {"items": [1]}),
        (lambda s: s.wipe(keep=["n", "absent"]), {"n": 1}),
        (lambda s: s.wipe(keep=[]), {}),
        (lambda s: s.merge(State({"n": 2, "new": 3})), {"n": 2, "items": [1], "new": 3}),
        (lambda s: s.subset("n", "absent"), {"n": 1}),
    ],
)
def test_a_change_gives_a_new_state_and_leaves_the_old(change, expected):
    state = State({"n": 1, "items": [1]})
    assert change(state) == expected
    assert state == {"n": 1, "items": [1]}


@pytest.mark.parametrize(
    ("operation", "current", "operand"),
    [
        ("append", "hunter2", 1),
        ("append", ("hunter2",), 1),
        ("append", None, 1),
        ("extend", {"hunter2"}, [1]),
        ("extend", [], "hunter2"),
        ("extend", [], {"hunter2": 1}),
        ("extend", [], 1),
        ("increment", "hunter2", 1),
        ("increment", True, 1),
        ("increment", 1, "hunter2"),
        ("increment", Decimal(1), 0.5),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused_without_being_shown(operation, current, operand):
    with pytest.raises(StateTypeError, match=f'Cannot {operation}.* "k"') as caught:
        getattr(State({"k": current}), operation)(k=operand)
    assert caught.value.key == "k"
    assert "hunter2" not in everything_said(caught.value)


@pytest.mark.parametrize("arguments", [{}, {"delete": "a"}, {"delete": ["a"], "keep": ["b"]}])
def test_wipe_takes_exactly_one_list(arguments):
    with pytest.raises(StateTypeError, match="one list of keys"):
        State({"a": 1}).wipe(**arguments)


def test_subset_can_insist_on_its_keys():
    with pytest.raises(KeyError, match="absent"):
        State({"a": 1}).subset("absent", ignore_missing=False)


@pytest.mark.parametrize("key", ["self", "cls", "updates", "data", "keys", "_private"])
def test_any_identifier_is_a_key(key):
    assert State().update(**{key: [1]}).append(**{key: 2}).extend(**{key: [3]})[key] == [1, 2, 3]
    assert State().increment(**{key: 2})[key] == 2


@pytest.mark.parametrize("key", ["__mine", 1])
def test_reserved_and_non_string_keys_are_refused(key):
    with pytest.raises(StateTypeError):
        State({key: 1})
    with pytest.raises(StateTypeError):
        State().merge({key: 1})


def test_item_assignment_shows_the_right_spelling():
    state = State({"a": 1})
    with pytest.raises(StateMutationError, match=r"state\.update\(a="):
        state["a"] = 2
    with pytest.raises(StateMutationError):
        del state["a"]


def test_a_state_knows_its_position_but_does_not_list_it():
    state = application({"a": 1}, mapping_step(lambda state: state)).step()[2]
    assert (state["__PRIOR_STEP"], state["__SEQUENCE_ID"]) == ("step0", 0)
    assert state.update(b=1).wipe(keep=[])["__PRIOR_STEP"] == "step0"
    assert (list(state), len(state), state.get_all()) == (["a"], 1, {"a": 1})
    assert state == State({"a": 1})


def test_a_missing_key_lists_the_keys_and_the_likely_causes():
    with pytest.raises(KeyError) as caught:
        State({"reply": "hunter2", "other": 1})["replly"]
    for part in ('["reply", "other"]', 'did you mean "reply"', "written it yet", "deleted it"):
        assert part in str(caught.value)
    assert "hunter2" not in everything_said(caught.value)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_a_copy_of_a_state_is_equal_and_as_immutable(clone):
    twin = clone(State({"items": [[1]], "__SEQUENCE_ID": 3}))
    assert twin == {"items": [[1]]}
    assert twin["__SEQUENCE_ID"] == 3
    with pytest.raises(StateMutationError):
        twin["items"][0].append(2)


def test_untouched_values_and_items_are_shared():
    state = State({"big": {"a": [1]}, "items": [[1]]})
    later = state.append(items=[2]).update(copy=state["big"])
    assert later["big"] is state["big"] is later["copy"]
    assert later["items"][0] is state["items"][0]


def test_data_that_is_stored_forgets_the_action_it_was_read_in():
    step = mapping_step(lambda state: state.update(seen=state.data), ["a"], ["seen"])
    seen = application({"a": 1, "b": 2}, step).step()[2]["seen"]
    assert seen == {"a": 1}
    assert seen.get("b") is None
