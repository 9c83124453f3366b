"""The suite that every way of running children passes: threads, asyncio, processes and Ray."""

import asyncio
import threading
from itertools import islice

import pytest

from parallelism.kit import (
    Fan,
    Inner,
    Negate,
    Note,
    Picky,
    Typed,
    after_the_next,
    async_square,
    halvings,
    identify,
    in_the_model_style,
    meddle,
    misbehave,
    noted,
    notes,
    peek,
    scale,
    slow,
    square,
    two_steps,
)
from typedburr import ApplicationBuilder, PydanticTypingSystem
from typedburr.errors import InputError, StateMutationError, StateTypeError, UndeclaredReadError


@pytest.mark.parametrize(
    ("child", "expected"),
    [
        (square, [4, 16, 64]),
        (scale.bind(factor=3), [6, 12, 24]),
        (Negate(), [-2, -4, -8]),
        (halvings(), [1, 2, 3]),
    ],
    ids=["function", "bound", "class", "graph"],
)
def test_a_child_is_any_action_or_a_graph(backend, child, expected):
    assert backend.outs(child, [2, 4, 8]) == expected


def test_there_may_be_no_children(backend):
    assert backend.outs(square, []) == []


def test_reduce_sees_the_order_of_the_tasks_not_of_their_ends(backend, diary):
    assert backend.outs(after_the_next, range(4), diary=diary) == [0, 1, 2, 3]


def test_children_get_the_inputs_that_they_take(backend):
    assert backend.outs(scale, [1, 2], factor=10, offset=1, spare=threading.Lock()) == [11, 21]
    with pytest.raises(InputError, match='"factor"'):
        backend.outs(scale, [1])


def test_a_child_is_held_to_its_contract(backend):
    with pytest.raises(UndeclaredReadError) as caught:
        backend.outs(peek, [1])
    assert (caught.value.action, caught.value.key) == ("peek", "secret")


def test_a_child_cannot_change_its_parents_state(backend):
    app = backend.parent(Fan(meddle), [[1]]).build()
    with pytest.raises(StateMutationError):
        backend.run(app)
    assert app.state == {"ns": [[1]]}


def test_a_failure_passes_through_as_itself_and_names_the_child(backend):
    with pytest.raises(Picky) as caught:
        backend.outs(misbehave, ["picky"])
    assert (type(caught.value), str(caught.value), caught.value.hint) == (Picky, "code 7", "retry")
    assert (
        'Raised in action "misbehave", at step 0\nRaised in child 0 ("misbehave", app "'
        in notes(caught.value)
    )
    with pytest.raises(FileNotFoundError) as missing:
        backend.outs(misbehave, ["os"])
    assert (missing.value.errno, missing.value.filename) == (2, "a.txt")


def assert_nothing_runs_on(diary):
    events = diary.events()
    started = {event.split()[1] for event in events if event.startswith("start")} - {"3"}
    assert len(started) < 10
    assert all(f"end {n}" in events for n in started)


def test_after_a_failure_the_others_are_awaited_or_never_start(backend, diary):
    diary.set_trap("start 3")
    app = backend.parent(Fan(slow, max_concurrency=2), range(100)).build()
    with pytest.raises(ConnectionError) as caught:
        backend.run(app, diary=diary)
    assert "Raised in child 3 " in notes(caught.value)
    assert_nothing_runs_on(diary)
    assert "outs" not in app.state


def test_a_reduce_that_stops_early_leaves_nothing_running(backend, diary):
    class First(Fan):
        def reduce(self, state, states):
            return state.update(outs=[each["out"] for each in islice(states, 2)])

    app = backend.parent(First(slow, max_concurrency=2), range(100)).build()
    assert backend.run(app, diary=diary)["outs"] == [0, 1]
    assert_nothing_runs_on(diary)


def test_a_reduce_that_raises_leaves_nothing_running(backend, diary):
    class Broken(Fan):
        def reduce(self, state, states):
            return state.update(outs=next(states)["out"] / 0)

    with pytest.raises(ZeroDivisionError):
        backend.run(backend.parent(Broken(slow, 2), range(100)).build(), diary=diary)
    assert_nothing_runs_on(diary)


def test_parallel_actions_nest(backend):
    assert backend.outs(Inner(Inner(square)), range(4)) == [48, 93, 156, 237]


def test_a_nested_action_has_async_children_under_an_async_call(backend):
    app = backend.parent(Fan(Inner(async_square)), [0, 1]).build()
    assert asyncio.run(app.arun())[2]["outs"] == [5, 14]


def typed(backend, fan, ns):
    builder = backend.parent(fan, ns, required="hidden from the children")
    return builder.with_typing(PydanticTypingSystem(Typed)).build()


def test_the_parents_model_validates_its_fields_in_children(backend):
    assert backend.run(typed(backend, Fan(square), [2.0]))["outs"] == [4]
    assert type(backend.run(typed(backend, Fan(square), [2.0]))["outs"][0]) is int
    with pytest.raises(StateTypeError) as caught:
        backend.run(typed(backend, Fan(Negate()), [1]))
    assert (caught.value.action, caught.value.key) == ("Negate", "out")


def test_a_childs_final_state_is_typed_and_immutable(backend):
    class Keep(Fan):
        def reduce(self, state, states):
            return state.update(outs=list(states))

    (child,) = backend.run(typed(backend, Keep(in_the_model_style), [1]))["outs"]
    assert child == {"n": 1, "out": 5, "note": Note(text="hello")}
    assert (child.data.out, child["__PRIOR_STEP"]) == (5, "in_the_model_style")
    with pytest.raises(StateMutationError):
        child["note"].text = "changed"


def test_each_round_of_a_loop_gets_fresh_children(backend, diary, persister):
    builder = backend.parent(Fan(noted), [1, 1]).with_transitions(("fan", "fan"))
    app = builder.with_state_persister(persister).build()
    for _ in range(2):
        backend.run(app, diary=diary)
    assert diary.events() == {"run 1": 4}


def test_children_are_saved_in_their_parents_partition(backend, persister):
    builder = backend.parent(Fan(identify), [1, 2]).with_identifiers("parent", "tenant")
    ids = backend.run(builder.with_state_persister(persister).build())["outs"]
    assert {key for _, key in ids} == {"tenant"}
    assert set(persister.list_app_ids("tenant")) == {"parent", ids[0][0], ids[1][0]}
    assert persister.load("tenant", ids[1][0])["state"]["n"] == 2


def resumed(backend, fan, persister):
    builder = ApplicationBuilder().with_actions(fan=backend.adapted(fan))
    builder.with_identifiers("parent").with_state_persister(persister)
    builder.initialize_from(persister, True, {"ns": [0, 1, 2, 3]}, "fan")
    return backend.with_executor(builder).build()


def test_resuming_runs_only_what_is_unfinished(backend, diary, persister):
    diary.set_trap("polish 2")
    with pytest.raises(ConnectionError):
        backend.run(resumed(backend, Fan(two_steps(), 1), persister), diary=diary)
    diary.forget()
    state = backend.run(resumed(backend, Fan(two_steps()), persister), diary=diary)
    assert state["outs"] == [1, 11, 21, 31]
    assert diary.events() == {"polish 2": 1, "draft 3": 1, "polish 3": 1}


def test_children_run_again_when_their_inputs_have_changed(backend, diary, persister):
    diary.set_trap("run 3")
    app = resumed(backend, Fan(noted, 1), persister)
    with pytest.raises(ConnectionError):
        backend.run(app, diary=diary, factor=1)
    assert backend.run(app, diary=diary, factor=2)["outs"] == [0, 2, 4, 6]
