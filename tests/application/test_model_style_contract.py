"""The contract at run time for model-style actions, with and without a typed application."""

import itertools

import pytest

from application.harness import Fields, alone, async_model_function, model_function, ways
from typedburr.errors import (
    ActionError,
    StateMutationError,
    StateTypeError,
    UndeclaredReadError,
    UndeclaredWriteError,
)

START = {"count": 1, "items": [1], "secret": "hidden", "late": ""}
WAYS = list(itertools.product(ways([model_function], [async_model_function]), [Fields, dict]))


@pytest.fixture(params=WAYS, ids=lambda way: "-".join(p.__name__ for p in (*way[0], way[1])))
def after(request):
    (kind, method), make_state = request.param

    def take_step(reads, writes, body):
        app = alone(kind(reads, writes, body), make_state(**START))
        before = app.state
        try:
            return method(app)[1:]
        except Exception:
            assert app.state is before
            assert app.get_next_action().name == "act"
            raise
        finally:
            assert before == START

    return take_step


def edit(state):
    state.items.append(state.count + 1)
    state.late = "set"
    return state


def test_fields_in_writes_can_be_assigned_and_edited(after):
    expected = {**START, "items": [1, 2], "late": "set"}
    assert after(["count"], ["items", "late"], edit) == ({}, expected)
    assert after(["count"], ["items", "late"], lambda s: ({"n": 1}, edit(s))) == (
        {"n": 1},
        expected,
    )


def test_other_fields_are_out_of_reach(after):
    with pytest.raises(UndeclaredReadError) as caught:
        after([], ["items", "late"], edit)
    assert (caught.value.action, caught.value.key) == ("act", "count")


@pytest.mark.parametrize("reads", [["count"], ["count", "late"]])
def test_assigning_a_field_outside_writes_is_refused(after, reads):
    with pytest.raises(UndeclaredWriteError) as caught:
        after(reads, ["items"], edit)
    assert (caught.value.action, caught.value.key) == ("act", "late")


def test_a_field_only_in_reads_is_immutable(after):
    with pytest.raises(StateMutationError) as caught:
        after(["count", "items"], ["late"], edit)
    assert (caught.value.action, caught.value.key) == ("act", "items")


def test_a_copy_or_a_fresh_model_is_held_to_writes(after):
    for body in (lambda state: state.model_copy(update={"count": 7}), lambda _: Fields(count=7)):
        assert after([], ["count"], body)[1] == {**START, "count": 7}
        with pytest.raises(UndeclaredWriteError, match='"count"'):
            after([], ["late"], body)


def test_writes_are_validated(after):
    with pytest.raises(StateTypeError, match='"count"'):
        after([], ["count"], lambda state: state.model_copy(update={"count": "many"}))


def test_edits_before_a_failure_leave_no_trace(after):
    with pytest.raises(ZeroDivisionError):
        after(["count"], ["items", "late"], lambda state: edit(state).count / 0)


def test_returning_no_model_is_explained(after):
    with pytest.raises(ActionError, match="end with return state"):
        after([], [], lambda state: None)
