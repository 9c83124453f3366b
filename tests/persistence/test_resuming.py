"""Applications that save to, and resume or fork from, every persister."""

import copy
import threading
from dataclasses import astuple
from types import SimpleNamespace
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel

from persistence.apps import afresh, builder, count, place
from state.kit import mapping_step
from typedburr import ApplicationBuilder, PydanticTypingSystem, Result, State, serde
from typedburr.errors import ConflictError, GraphError, SerializationError, StorageError
from typedburr.lifecycle import PostRunStepHook
from typedburr.persistence import AsyncInMemoryPersister


class Cart(SimpleNamespace):
    """An object that a State holds by reference."""

    def __init__(self, items):
        super().__init__(items=items)


serde.register(Cart, lambda cart: cart.items, Cart)


def resumed(store, *ids, **options):
    return store.build(builder(store.persister, *ids, **options))


def fail(store, app, error=None):
    error = error or RuntimeError()
    with pytest.raises(type(error)):
        store.steps(app, error=error)


def test_an_application_goes_on_where_it_stopped(store):
    first = store.steps(resumed(store, "a", "p"), 3)
    second = resumed(store, "a", "p")
    assert place(second) == place(first)
    assert store.steps(second).state == {"count": 4, "log": ["me"] * 4}
    assert [(r.sequence_id, r.position, r.status) for r in store.history("p", "a")] == [
        (number, name, "completed") for number, name in enumerate(["tick", "tock"] * 2)
    ]
    assert place(resumed(store, "a", None)) == ([("count", 0)], (None, None), None, "tick")


@pytest.mark.parametrize("done", [0, 1])
def test_a_failed_step_uses_up_its_number_and_runs_again(store, done):
    first = store.steps(resumed(store), done)
    fail(store, first)
    loaded = store.load(None, "a")
    assert (loaded["status"], loaded["sequence_id"]) == ("failed", done)
    second = resumed(store)
    assert place(second) == place(first)
    assert second.get_next_action().name == loaded["position"] == ["tick", "tock"][done]
    assert store.steps(second).state["__SEQUENCE_ID"] == done + 1


def test_a_failed_record_that_was_saved_directly_names_the_next_action(store):
    store.save(None, "a", 4, "tock", State({"count": 9}), "failed")
    assert store.steps(resumed(store)).state["__PRIOR_STEP"] == "tock"


def test_resuming_may_start_at_the_entrypoint(store):
    store.steps(resumed(store))
    app = resumed(store, resume_at_next_action=False)
    assert (app.get_next_action().name, app.state["count"]) == ("tick", 1)
    assert store.steps(app).sequence_id == 1


def test_a_step_is_stored_before_other_hooks_hear_of_it(durable):
    seen = []

    class Watcher(PostRunStepHook):
        def post_run_step(self, *, exception, **_):
            seen.append((durable.numbers(), type(exception)))

    app = durable.steps(builder(durable.persister).with_hooks(Watcher()).build())
    with pytest.raises(SerializationError):
        durable.steps(app, who=threading.Lock())
    assert seen == [([0], type(None)), ([0], SerializationError)]


def test_the_application_stays_where_it_was_if_a_save_fails(store):
    app = store.steps(resumed(store))
    with pytest.raises(SerializationError, match='"log"'):
        store.steps(app, who=threading.Lock())
    assert place(app)[0] == place(resumed(store))[0] == [("count", 1), ("log", ["me"])]
    assert place(store.steps(app)) == place(resumed(store))


@pytest.mark.parametrize("before", ["nothing", "step", "failure"])
def test_update_state_is_stored_without_a_step(store, before):
    app = store.steps(resumed(store), before != "nothing")
    if before == "failure":
        fail(store, app)
    store.update(app, app.state.update(note=1))
    store.update(app, app.state.update(note=2))
    assert place(resumed(store)) == place(app)
    assert [record.revised for record in store.history(None, "a")][-2:] == [True, True]
    assert place(store.steps(app)) == place(resumed(store))


@pytest.mark.parametrize("just_resumed", [False, True])
def test_a_sync_update_is_stored_with_the_next_step_at_the_latest(store, just_resumed):
    app = store.steps(resumed(store, default_state={"count": 0, "cart": Cart([]), "old": 1}))
    app = resumed(store) if just_resumed else app
    cart = app.state["cart"]
    cart.items.append("tea")
    app.update_state(app.state.update(cart=cart).append(log="human").wipe(delete=["old"]))
    store.steps(app)
    expected = {"count": 2, "cart": Cart(["tea"]), "log": ["me", "human", "me"]}
    assert resumed(store, default_state={"old": 1}).state == expected


def test_a_reset_to_the_entrypoint_is_stored(durable):
    app = durable.steps(resumed(durable))
    app.reset_to_entrypoint()
    assert place(resumed(durable)) == place(app)


def test_an_object_held_by_reference_is_stored_as_it_was_when_written(store):
    def add(state):
        state["cart"].items.append(len(state["cart"].items))
        return state.update(cart=state["cart"], carts=[*state["carts"], state["cart"]])

    keys = ["cart", "carts"]
    actions = {"add": mapping_step(add, keys, keys), "tick": count}
    initial = {"cart": Cart([]), "carts": [], "count": 0}
    app = store.steps(resumed(store, actions=actions, default_state=initial), 3)
    app.state["cart"].items.append("never written")
    store.steps(app)
    for number, items in enumerate([[0], [0], [0, 1], [0, 1]]):
        state = store.load(None, "a", number)["state"]
        assert (state["cart"], state["carts"]) == (Cart(items), [Cart(items)] * len(items))


def test_the_later_of_two_writers_gets_a_conflict(store):
    store.steps(resumed(store, "mine"))
    first, second = resumed(store, "mine"), resumed(store, "mine")
    store.steps(first, who="first")
    for _ in range(3):  # its numbers soon pass the stored ones
        with pytest.raises(ConflictError, match='"mine"'):
            store.steps(second, who="second")
    assert second.state["count"] == 1
    assert place(store.steps(first)) == place(resumed(store, "mine"))
    assert store.numbers("mine") == [0, 1, 2]


def test_an_update_by_another_writer_is_a_conflict_too(store):
    first = store.steps(resumed(store))
    second = resumed(store)
    store.update(first, first.state.update(approved=True))
    with pytest.raises(ConflictError):
        store.steps(second)
    with pytest.raises(ConflictError):
        store.update(second, second.state.update(approved=False))
    assert ("approved" in second.state, resumed(store).state["approved"]) == (False, True)


def test_a_writer_that_was_left_behind_cannot_use_pruned_or_deleted_numbers(store):
    stale = store.steps(resumed(store))
    latest = store.steps(resumed(store), 4)
    store.prune(None, "a", 1)
    with pytest.raises(ConflictError):
        store.steps(stale)
    store.delete(None, "a")
    with pytest.raises(ConflictError, match="deleted"):
        store.steps(latest)
    assert store.list_app_ids(None) == []


@pytest.mark.parametrize("number", [None, 0, 7])
def test_reusing_an_id_without_resuming_leaves_its_history_alone(store, number):
    first = store.steps(resumed(store), 2)
    app = store.build(afresh(store.persister).with_identifiers(sequence_id=number))
    for _ in range(4):
        with pytest.raises(ConflictError, match="did not resume"):
            store.steps(app)
    assert place(resumed(store)) == place(first)


def test_an_application_may_be_resumed_by_hand(store):
    store.steps(resumed(store))
    app = store.build(afresh(store.persister).with_state(store.load(None, "a")["state"]))
    assert place(store.steps(app)) == place(resumed(store))
    assert store.numbers() == [0, 1]


@pytest.mark.parametrize(("asked", "number"), [(0, 0), (1, 1), (None, 2)])
def test_a_fork_starts_from_any_step_and_outlives_its_parent(store, asked, number):
    store.steps(resumed(store, "a", "p"), 3)
    source = {"fork_from_app_id": "a", "fork_from_partition_key": "p"}
    fork = resumed(store, "b", "q", **source, fork_from_sequence_id=asked)
    assert store.steps(fork, who="fork").state["log"] == ["me"] * (number + 1) + ["fork"]
    assert (store.numbers("a", "p"), store.numbers("b", "q")) == ([0, 1, 2], [number + 1])
    store.delete("p", "a")
    again = resumed(store, "b", "q")
    assert place(again) == place(fork)
    assert astuple(again.parent_pointer) == astuple(fork.parent_pointer) == ("a", "p", number)


def test_a_fork_that_names_no_partition_finds_its_own(durable):
    durable.steps(resumed(durable, "a", "p"))
    assert resumed(durable, "b", "p", fork_from_app_id="a").parent_pointer.partition_key == "p"


def test_pruning_leaves_the_last_steps_and_the_running_application_intact(store):
    app = store.steps(resumed(store), 6)
    fork = store.steps(resumed(store, "b", fork_from_app_id="a", fork_from_sequence_id=1))
    kept = [store.load(None, "a", number) for number in (4, 5)]
    assert store.prune(None, "a", keep_last=2) == 4
    assert [store.load(None, "a", number) for number in (3, 4, 5)] == [None, *kept]
    assert place(store.steps(app)) == place(resumed(store))
    assert place(resumed(store, "b")) == place(fork)


def test_forking_or_rewinding_to_nothing_is_an_error(store):
    store.steps(resumed(store))
    with pytest.raises(StorageError, match='no app "typo" to fork'):
        resumed(store, "b", fork_from_app_id="typo")
    with pytest.raises(StorageError, match='no step 5 of app "a" to fork'):
        resumed(store, "b", fork_from_app_id="a", fork_from_sequence_id=5)
    with pytest.raises(StorageError, match='no step 5 of app "a" to rewind'):
        store.build(builder(store.persister).with_identifiers(sequence_id=5))


def test_a_rewound_application_cannot_write_over_later_steps(store):
    store.steps(resumed(store), 3)
    app = store.build(builder(store.persister).with_identifiers(sequence_id=0))
    assert (app.state["count"], app.sequence_id) == (1, 0)
    with pytest.raises(ConflictError, match="fork"):
        store.steps(app)
    assert store.numbers() == [0, 1, 2]


@pytest.mark.parametrize("failed", [False, True])
def test_resuming_at_an_action_that_has_gone_is_an_error(durable, failed):
    app = durable.steps(resumed(durable))
    if failed:
        fail(durable, app)
    renamed = {"tick": count, "tocks": count}
    with pytest.raises(GraphError, match='"tock"') as caught:
        resumed(durable, actions=renamed)
    assert caught.value.suggestion == "tocks"
    assert resumed(durable, actions=renamed, resume_at_next_action=False).state == app.state


def test_a_new_key_gets_its_default_and_a_deleted_one_stays_deleted(store):
    drop = mapping_step(lambda state: state.wipe(delete=["draft"]), writes=["draft"])
    options = {"actions": {"drop": drop, "tick": count}}
    store.steps(resumed(store, **options, default_state={"count": 0, "draft": ""}), 2)
    store.prune(None, "a", 1)
    options["default_state"] = {"count": 0, "draft": "", "new": 5}
    store.steps(resumed(store, "b", **options, fork_from_app_id="a"), 2)
    assert resumed(store, **options).state == {"count": 1, "log": ["me"], "new": 5}
    assert resumed(store, "b", **options).state.keys() == {"count", "log", "new"}


def test_overrides_replace_stored_values_and_are_stored_with_the_next_step(store):
    options = {"override_state_values": {"count": 10}}
    assert store.steps(resumed(store, **options)).state["count"] == 1
    assert store.steps(resumed(store, **options)).state["count"] == 11
    assert resumed(store).state["count"] == 11


@pytest.mark.parametrize("done", [0, 2])
@pytest.mark.parametrize("failures", [1, 3])
def test_a_writer_that_only_failed_gives_way_to_a_completed_step(store, done, failures):
    store.steps(resumed(store), done)
    failing, good = resumed(store), resumed(store)
    for _ in range(failures):
        fail(store, failing)
    after_the_failure = resumed(store)
    store.steps(good, who="good")
    for late in (failing, after_the_failure):
        fail(store, late)
        with pytest.raises(ConflictError):
            store.steps(late)
    assert place(store.steps(good)) == place(resumed(store))
    records = [(each.sequence_id, each.status) for each in store.history(None, "a")]
    assert records == [(number, "completed") for number in range(done + 2)]


@pytest.mark.parametrize("done", [0, 1])
def test_two_writers_that_both_failed_may_each_try_again(durable, done):
    durable.steps(resumed(durable), done)
    first, second = resumed(durable), resumed(durable)
    fail(durable, first)
    fail(durable, second)
    durable.update(second, second.state.update(note=1))
    assert place(durable.steps(second)) == place(resumed(durable))


@pytest.mark.parametrize("done", [0, 1])
def test_a_failed_step_that_carries_an_update_does_not_give_way(make, done):
    store = make(AsyncInMemoryPersister)
    store.steps(resumed(store), done)
    failing, late = resumed(store), resumed(store)
    failing.update_state(failing.state.update(approved=True))
    fail(store, failing)
    with pytest.raises(ConflictError):
        store.steps(late)
    assert resumed(store).state["approved"]


def test_a_copy_of_an_application_sees_a_step_that_took_a_failed_one_s_place(durable):
    good = durable.steps(resumed(durable))
    fail(durable, resumed(durable))
    late = copy.deepcopy(resumed(durable))
    durable.steps(good)
    with pytest.raises(ConflictError):
        durable.steps(late)


def test_a_fork_whose_first_step_failed_gives_way_only_to_the_same_fork(durable):
    durable.steps(resumed(durable))
    fail(durable, resumed(durable, "b", fork_from_app_id="a"))
    with pytest.raises(ConflictError):
        afresh(durable.persister, "b").build().step()
    again = durable.steps(resumed(durable, "b", fork_from_app_id="a"))
    assert place(resumed(durable, "b")) == place(again)


def test_a_fork_that_is_stored_is_not_made_again(store):
    store.steps(resumed(store, "a"))
    store.steps(resumed(store, "b", fork_from_app_id="a"))
    with pytest.raises(ConflictError, match="without the fork_from_"):
        resumed(store, "b", fork_from_app_id="a")


def test_a_deserialized_state_is_not_transformed_again():
    class Price(BaseModel):
        dollars: Annotated[int, AfterValidator(lambda cents: cents // 100)]

    parts = ApplicationBuilder().with_typing(PydanticTypingSystem(Price))
    parts.with_actions(end=Result()).with_entrypoint("end")
    assert parts.with_state(State.deserialize({"dollars": 2})).build().state == {"dollars": 2}
