"""An answer counts for the values that its request showed, however they come to change."""

import asyncio

import numpy as np
import pytest
from pydantic import model_validator

from typedburr import ApplicationBuilder, action
from typedburr.errors import RequestError, StorageError
from typedburr.persistence import (
    AsyncBaseStatePersister,
    AsyncInMemoryPersister,
    InMemoryPersister,
)
from typedburr.state import State
from waiting.claims import YES, Claim, OwnPersister, asked, graph, stored


class Order(Claim):
    quantity: int = 1

    @model_validator(mode="after")
    def priced(self):
        self.amount = 480 * self.quantity
        return self


@pytest.mark.parametrize("how", ["update", "override"])
@pytest.mark.parametrize(("change", "paid"), [({"quantity": 10}, 0), ({"note": "x"}, 480)])
def test_a_value_that_a_validator_derives_counts_as_changed(how, change, paid):
    store = InMemoryPersister()

    def build(**options):
        builder = graph().with_identifiers(app_id="c").with_state_persister(store)
        return builder.initialize_from(store, True, Order(), "read", **options).build()

    app = build()
    app.run()
    app.answer(app.requests[0].id, YES)
    if how == "update":
        app.update_state(app.state.update(**change))
    else:
        app = build(override_state_values=change)
    assert app.run()[2]["paid"] == paid


@action(reads=["prices"], writes=["paid"], waits=True)
def review_prices(state, approved: bool):
    return state.update(paid=int(state["prices"].sum()) * approved)


def pricing(store):
    builder = ApplicationBuilder().with_actions(review_prices).with_identifiers(app_id="c")
    builder.initialize_from(store, True, {"prices": np.array([1, 2])}, "review_prices")
    return builder.with_state_persister(store).build()


@pytest.fixture(params=["the same application", "a resumed one"])
def answered(request):
    store = InMemoryPersister()
    app = pricing(store)
    app.run()
    app.answer(app.requests[0].id, YES)
    return store, pricing(store) if request.param == "a resumed one" else app


def test_an_array_that_stays_as_it_is_keeps_the_answer_through_an_update(answered):
    _, app = answered
    app.update_state(app.state.update(note="x"))
    assert app.run()[2]["paid"] == 3


@pytest.mark.parametrize("updates", [False, True])
def test_an_array_that_is_edited_in_place_is_shown_again(answered, updates):
    store, app = answered
    app.state["prices"][0] = 100
    if updates:
        app.update_state(app.state.update(note="x"))
    assert "paid" not in app.run()[2]
    (request,) = pricing(store).requests
    assert app.requests == [request] and request.state["prices"].tolist() == [100, 2]


def editing(base, method, change):
    class Editing(base):
        def save(self, partition_key, app_id, sequence_id, position, state, status):
            state = change(state) if method == "save" else state
            super().save(partition_key, app_id, sequence_id, position, state, status)

        def load(self, *arguments):
            if (row := super().load(*arguments)) and method == "load":
                row["state"] = change(row["state"])
            return row

    return Editing()


@pytest.mark.parametrize("base", [InMemoryPersister, OwnPersister])
@pytest.mark.parametrize("method", ["save", "load"])
@pytest.mark.parametrize("change", [lambda s: s.update(note="x"), lambda s: s.wipe(["note"])])
def test_a_persister_may_change_the_keys_that_a_request_does_not_show(base, method, change):
    store = editing(base, method, change)
    request = asked(store)
    stored(store).answer(request.id, YES)
    assert stored(store).run()[2]["paid"] == 480


@pytest.mark.parametrize("change", [{"amount": 9000}, {"__PRIOR_STEP": None}])
def test_a_loader_that_changes_what_was_shown_or_the_position_withdraws_the_request(change):
    changes = []
    store = editing(InMemoryPersister, "load", lambda state: state.update(**dict(changes)))
    request = asked(store)
    changes += change.items()
    with pytest.raises(RequestError):
        stored(store).answer(request.id, YES)


def test_a_persister_that_stores_only_the_values_is_refused_at_the_first_request():
    class ValuesOnly(OwnPersister):
        def save(self, partition_key, app_id, sequence_id, position, state, status):
            values = State(state.get_all())
            super().save(partition_key, app_id, sequence_id, position, values, status)

    assert stored(ValuesOnly(), graph(limit=500)).run()[2]["paid"] == 480
    with pytest.raises(StorageError, match=r"ValuesOnly loses the open request.*serialize\(\)"):
        stored(ValuesOnly()).run()


class OwnAsyncPersister(AsyncBaseStatePersister):
    def __init__(self):
        self.inner = OwnPersister()

    async def save(self, *arguments):
        self.inner.save(*arguments)

    async def load(self, *arguments):
        return self.inner.load(*arguments)

    async def list_app_ids(self, partition_key):
        return self.inner.list_app_ids(partition_key)


@pytest.mark.parametrize("kind", [OwnAsyncPersister, AsyncInMemoryPersister])
def test_with_an_async_persister_a_sync_update_is_saved_with_the_next_step(kind):
    store = kind()
    app = stored(store)
    app.update_state(app.state.update(note="x"))
    app.reset_to_entrypoint()
    assert stored(store).state["note"] == ""
    asyncio.run(app.astep())
    assert stored(store).state["note"] == "x"


@pytest.mark.parametrize("kind", [OwnAsyncPersister, AsyncInMemoryPersister])
def test_the_request_of_such_an_update_is_saved_by_the_call_that_stops_at_it(kind):
    store = kind()
    app = stored(store)
    asyncio.run(app.arun())
    app.update_state(app.state.update(amount=9000))
    asyncio.run(app.arun())
    (request,) = stored(store).requests
    assert app.requests == [request] and request.state["amount"] == 9000
