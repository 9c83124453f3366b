"""The contract at run time, for each kind of mapping-style action under each running method."""

import copy

import pytest

from application.harness import ASYNC_KINDS, SYNC_KINDS, Fields, alone, function, ways
from typedburr import State
from typedburr.errors import (
    ActionError,
    MissingWriteError,
    StateMutationError,
    StateTypeError,
    UndeclaredReadError,
    UndeclaredWriteError,
)

START = {"count": 1, "items": [1], "secret": "hidden"}


@pytest.fixture(
    params=ways(SYNC_KINDS, ASYNC_KINDS), ids=lambda way: "-".join(p.__name__ for p in way)
)
def after(request):
    """Gives the state after one step of an action. A step that fails must have left no trace."""
    kind, method = request.param

    def take_step(reads, writes, body, start=None):
        app = alone(kind(reads, writes, body), START if start is None else start)
        before = app.state
        try:
            _, _, state = method(app)
        except Exception:
            assert app.state is before
            assert app.get_next_action().name == "act"
            raise
        finally:
            assert start is not None or before == START
        assert state is app.state
        return state

    return take_step


def looking(look, seen):
    def body(state):
        seen.append(look(state))
        return state

    return body


def test_an_undeclared_read_is_refused_however_it_is_spelt(after):
    for read in (
        lambda state: state["secret"],
        lambda state: state.get("secret"),
        lambda state: state.get("secret", "fallback"),
        lambda state: "secret" in state,
        lambda state: state.data["secret"],
        lambda state: state.subset("secret"),
        lambda state: state.update(count=2)["secret"],
        lambda state: copy.deepcopy(state).get("secret"),
    ):
        with pytest.raises(UndeclaredReadError) as caught:
            after(["count"], ["count"], looking(read, []))
        assert (caught.value.action, caught.value.key) == ("act", "secret")
        assert not isinstance(caught.value, KeyError)


def test_an_undeclared_key_is_refused_also_if_the_state_lacks_it(after):
    with pytest.raises(UndeclaredReadError):
        after([], [], looking(lambda state: state.get("nowhere"), []))


def test_an_undeclared_field_of_data_is_refused(after):
    seen = []
    after(["count"], [], looking(lambda state: state.data.count, seen), Fields(count=4))
    assert seen == [4]
    with pytest.raises(UndeclaredReadError, match='"secret"'):
        after(["count"], [], looking(lambda state: state.data.secret, seen), Fields())


def test_a_key_in_writes_is_readable_once_the_action_has_set_it(after):
    state = after([], ["count"], lambda s: s.update(count=s.update(count=5)["count"] + 1))
    assert state["count"] == 6
    with pytest.raises(UndeclaredReadError):
        after([], ["count"], lambda s: s.update(count=s["count"] + 1))


def test_iteration_and_get_all_show_the_visible_keys(after):
    def look(state):
        state = state.update(late="x").append(items=2)
        return list(state), len(state), state.get_all(), dict(state.items())

    seen = []
    after(["count", "absent"], ["items"], looking(look, seen))
    visible = {"count": 1, "late": "x"}
    assert seen == [(["count", "late"], 2, visible, visible)]


def test_a_declared_key_that_is_absent_is_an_ordinary_missing_key(after):
    seen = []
    after(["late"], [], looking(lambda state: (state.get("late", 3), "late" in state), seen))
    assert seen == [(3, False)]
    with pytest.raises(KeyError, match=r'no key "late"; it has \["count", "items", "secret"\]'):
        after(["late"], [], looking(lambda state: state["late"], seen))


def test_every_change_outside_writes_is_refused(after):
    for key, change in (
        ("count", lambda state: state.update(count=2)),
        ("count", lambda state: state.update(count=state["count"])),
        ("late", lambda state: state.update(late=2)),
        ("items", lambda state: state.append(items=2)),
        ("items", lambda state: state.extend(items=[])),
        ("count", lambda state: state.increment(count=1)),
        ("secret", lambda state: state.wipe(delete=["secret"])),
        ("late", lambda state: state.merge({"late": 1})),
        ("__PRIOR_STEP", lambda state: state.update(__PRIOR_STEP="act")),
    ):
        with pytest.raises(UndeclaredWriteError) as caught:
            after(["count"], [], change)
        assert (caught.value.action, caught.value.key) == ("act", key)


def test_wiping_all_but_some_keys_applies_to_the_whole_state(after):
    assert after([], ["count", "items"], lambda s: s.wipe(keep=["secret"])) == {"secret": "hidden"}
    with pytest.raises(UndeclaredWriteError, match='deletes "secret"'):
        after(["count"], ["items"], lambda s: s.wipe(keep=["count"]))


def test_growing_a_key_needs_writes_only_and_reaches_the_real_value(after):
    def grow(state):
        return copy.copy(state).append(items=2).extend(items=[3]).increment(count=9)

    assert after([], ["items", "count"], grow) == {**START, "items": [1, 2, 3], "count": 10}


def test_growing_a_key_does_not_make_it_readable(after):
    for read in (lambda s: s.append(items=2)["items"], lambda s: s.increment(count=1).get("count")):
        with pytest.raises(UndeclaredReadError):
            after([], ["items", "count"], looking(read, []))


def test_growing_a_hidden_value_of_the_wrong_kind_fails_the_whole_step(after):
    with pytest.raises(StateTypeError, match='"secret"'):
        after([], ["count", "secret"], lambda s: s.update(count=2).append(secret=1))


def test_a_declared_write_is_optional_if_the_key_exists(after):
    assert after([], ["count"], lambda state: state) == START
    with pytest.raises(MissingWriteError) as caught:
        after([], ["count", "late"], lambda state: state.update(count=2))
    assert (caught.value.action, caught.value.key) == ("act", "late")


def test_a_wipe_that_covers_an_absent_key_counts_as_deleting_it(after):
    assert after([], ["late"], lambda state: state.wipe(delete=["late"])) == START
    assert after([], ["late"], lambda state: state.wipe(keep=list(START))) == START


def test_only_the_returned_state_is_held_to_writes(after):
    seen = []
    assert after(["count"], [], looking(lambda s: s.update(other=2).get_all(), seen)) == START
    assert seen == [{"count": 1, "other": 2}]


def test_a_foreign_state_writes_its_new_and_changed_keys_and_deletes_nothing(after):
    state = after([], ["late", "count"], lambda _: State({"late": "x", "count": 2, "items": [1]}))
    assert state == {**START, "late": "x", "count": 2}
    for foreign in ({"items": [2]}, {"other": 1}, {"count": True}):
        with pytest.raises(UndeclaredWriteError):
            after([], [], lambda _, foreign=foreign: State(foreign))


def test_a_value_cannot_be_changed_in_place(after):
    with pytest.raises(StateMutationError, match=r"state\.append\(items=") as caught:
        after(["items"], ["items"], lambda state: state["items"].append(2))
    assert (caught.value.action, caught.value.key) == ("act", "items")


def test_a_write_that_the_model_refuses_commits_nothing(after):
    with pytest.raises(StateTypeError) as caught:
        after([], ["secret", "count"], lambda s: s.update(secret="x", count="many"), Fields())
    assert (caught.value.action, caught.value.key) == ("act", "count")


def test_an_exception_passes_through_as_itself_with_a_note(after):
    error = LookupError("mine")

    def fail(state):
        state.update(count=2)
        raise error

    with pytest.raises(LookupError) as caught:
        after([], ["count"], fail)
    assert caught.value is error
    assert error.__notes__ == ['Raised in action "act", at step 0']


def test_returning_no_state_is_explained(after):
    for returned in (None, {"count": 2}):
        with pytest.raises(ActionError, match=r'"act" returned .* return state\.update'):
            after([], ["count"], lambda _, returned=returned: returned)


def test_merging_two_branches_of_its_state_applies_each_change_once():
    def body(state):
        shared = state.append(items=2)
        return shared.update(late="x").merge(shared.append(items=3))

    _, _, state = alone(function(["count"], ["items", "late"], body), START).step()
    assert state == {**START, "items": [1, 2, 3], "late": "x"}


def test_a_state_kept_from_an_earlier_step_is_foreign():
    kept = []

    def body(state):
        kept.append(state.append(items=2))
        return kept[0]

    app = alone(function(["items"], ["items"], body), START)
    app.step()
    app.reset_to_entrypoint()
    assert app.step()[2]["items"] == [1, 2]
