"""Requests and answers in a store: each line builds the application anew, as a server would."""

import asyncio
import copy
import time

import pytest
from pydantic import AliasChoices, BaseModel, Field, SecretStr

from support import postgres
from typedburr import ApplicationBuilder, action, on_error, when
from typedburr.errors import ConflictError, HookError, RequestError, SerializationError
from typedburr.persistence import AsyncInMemoryPersister, PostgresPersister, SQLitePersister
from typedburr.tracking import LocalTrackingClient
from waiting import claims
from waiting.claims import YES, OwnPersister, asked, graph, stored


@pytest.fixture(scope="module")
def server():
    with postgres.server() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgres", "own"])
def store(request, tmp_path):
    if request.param == "own":
        yield OwnPersister()
    elif request.param == "sqlite":
        with SQLitePersister(tmp_path / "s.db") as persister:
            yield persister
    else:
        conninfo = request.getfixturevalue("server").conninfo()
        with PostgresPersister(conninfo, f"t{abs(hash(request.node.nodeid))}") as persister:
            yield persister


def test_a_request_and_its_answer_outlive_the_application(store):
    request = asked(store)
    (again,) = stored(store).requests
    assert (again, again.state, again.schema) == (request, request.state, request.schema)
    stored(store).answer(request.id, {"approved": "yes"})
    with pytest.raises(RequestError):
        stored(store).answer(request.id, {"approved": False})
    assert stored(store).run()[2]["paid"] == 480
    assert stored(store).run()[2]["verdicts"] == [True]


def test_a_first_step_that_waits_is_stored(store):
    def first():
        builder = graph().with_identifiers(app_id="c").with_state_persister(store)
        return builder.initialize_from(store, True, claims.Claim(), "review").build()

    first().run()
    first().answer(first().requests[0].id, YES)
    assert first().run()[2]["paid"] == 480


def test_a_new_edge_does_not_skip_the_review(store):
    request = asked(store)
    app = stored(store, graph(limit=500))
    app.run()
    assert (app.requests, app.state["paid"]) == ([request], 0)


def test_with_no_edge_open_the_next_action_is_decided_on_resuming(store):
    request = asked(store)
    app = stored(store)
    app.answer(request.id, {"approved": False})
    app.run()
    assert stored(store).get_next_action() is None
    with_a_new_edge = graph(claims.review, ("review", "read", when(amount=480)))
    assert stored(store, with_a_new_edge).get_next_action().name == "read"


def test_a_condition_that_cannot_be_evaluated_yet_does_not_fail_the_step(store):
    def build():
        builder = graph(claims.review, ("read", "pay", when(urgent=True)))
        builder.with_identifiers(app_id="c").with_state_persister(store)
        return builder.initialize_from(store, True, {"amount": 480}, "read").build()

    build().step()
    with pytest.raises(KeyError, match="urgent"):
        build().run()
    app = build()
    app.update_state(app.state.update(urgent=True))
    assert build().run()[2]["paid"] == 480


@pytest.mark.parametrize("how", ["update", "override", "restart", "direct save"])
def test_an_answer_is_not_used_for_other_values(store, how):
    request = asked(store)
    stored(store).answer(request.id, YES)
    options = {}
    if how == "update":
        app = stored(store)
        app.update_state(app.state.update(amount=9000))
    elif how == "direct save":
        row = store.load(None, "c")
        changed = row["state"].update(amount=9000)
        store.save(None, "c", row["sequence_id"] + 1, row["position"], changed, "completed")
    elif how == "override":
        options = {"override_state_values": {"amount": 9000}}
    else:
        options = {"at_next_action": False}
    stored(store, **options).run()
    app = stored(store)
    assert app.state["paid"] == 0 and app.requests[0].id != request.id


def test_an_override_of_another_key_keeps_the_answer(store):
    request = asked(store)
    stored(store).answer(request.id, YES)
    assert stored(store, override_state_values={"note": "x", "amount": 480}).run()[2]["paid"] == 480


def test_a_fork_asks_anew(store):
    request = asked(store)
    stored(store).answer(request.id, YES)
    fork = stored(store, app_id="fork", fork_from_app_id="c")
    fork.run()
    assert fork.state["paid"] == 0 and fork.requests[0].id != request.id
    assert stored(store, app_id="fork").requests == fork.requests
    assert stored(store).run()[2]["paid"] == 480


def test_an_answer_lasts_through_a_failure_with_the_same_step_key(store):
    keys = []

    @action(**claims.DECLARED)
    def flaky(state, approved: bool, *, __context):
        keys.append(__context.step_key)
        if len(keys) == 1:
            raise OSError
        return claims.judged(state, approved)

    request = asked(store, graph(flaky))
    stored(store, graph(flaky)).answer(request.id, YES)
    with pytest.raises(OSError):
        stored(store, graph(flaky)).run()
    assert stored(store, graph(flaky)).run()[2]["paid"] == 480
    assert keys[0] == keys[1]


def test_an_answer_that_todays_action_cannot_take_is_asked_for_again(store):
    @action(**claims.DECLARED)
    def stricter(state, approved: bool, reason: str):
        return claims.judged(state, approved)

    request = asked(store)
    stored(store).answer(request.id, YES)
    assert asked(store, graph(stricter)).schema["required"] == ["approved", "reason"]


def test_an_answer_does_not_cover_a_stored_key_that_the_action_has_begun_to_read(store):
    @action(**claims.DECLARED | {"reads": ["amount", "note"]})
    def wider(state, approved: bool):
        return claims.judged(state, approved)

    request = asked(store)
    stored(store).answer(request.id, YES)
    again = asked(store, graph(wider))
    assert again.id != request.id
    assert list(again.state) == ["amount", "note"]


def test_a_request_stays_when_its_key_is_renamed_by_an_alias_or_a_new_field_is_read(store):
    class Renamed(BaseModel):
        total: int = Field(0, validation_alias=AliasChoices("total", "amount"))
        currency: str = "EUR"
        note: str = ""
        verdicts: list[bool] = []
        ok: bool = False
        paid: int = 0

    @action(**claims.DECLARED | {"reads": ["total", "currency"]})
    def review(state, approved: bool):
        return claims.judged(state, approved)

    request = asked(store)
    builder = ApplicationBuilder().with_actions(claims.read, review).with_identifiers(app_id="c")
    (again,) = builder.initialize_from(store, True, Renamed(), "read").build().requests
    assert (again.id, again.state) == (request.id, {"total": 480, "currency": "EUR"})


def test_a_timeout_escalates_to_another_person_who_is_still_asked_after_a_restart(store):
    def escalating():
        edges = ("review", "boss", on_error(TimeoutError)), ("boss", "pay", when(ok=True))
        return graph(claims.TwoParts().with_timeout(0.5), *edges, boss=claims.review)

    first = asked(store, escalating())
    time.sleep(0.5)
    second = asked(store, escalating())
    assert (first.action, second.action) == ("review", "boss")
    app = stored(store, escalating())
    app.update_state(app.state.update(note="reminded"))
    with pytest.raises(RequestError):
        stored(store, escalating()).answer(first.id, YES)
    stored(store, escalating()).answer(second.id, YES)
    assert stored(store, escalating()).run()[2]["paid"] == 480


def test_of_two_copies_only_one_can_answer(tmp_path):
    with SQLitePersister(tmp_path / "s.db") as store:
        request = asked(store)
        one, other = stored(store), stored(store)
        one.answer(request.id, {"approved": False})
        with pytest.raises(ConflictError):
            other.answer(request.id, YES)
        assert other.requests == [request]
        assert stored(store).run()[2]["verdicts"] == [False]


def test_a_secret_in_an_answer_is_encrypted_or_refused(monkeypatch):
    @action(reads=[], writes=[], waits=True)
    def log_in(state, password: SecretStr):
        return {"length": len(password.get_secret_value())}, state

    store = OwnPersister()
    request = asked(store, graph(log_in))
    with monkeypatch.context() as without_a_key, pytest.raises(SerializationError):
        without_a_key.delenv("TYPEDBURR_SECRET_KEY")
        stored(store, graph(log_in)).answer(request.id, {"password": "made-up"})
    stored(store, graph(log_in)).answer(request.id, {"password": "made-up"})
    assert "made-up" not in str(store.rows)
    assert stored(store, graph(log_in)).step()[1] == {"length": 7}


def test_an_async_persister_needs_aanswer():
    store = AsyncInMemoryPersister()
    asyncio.run(stored(store).arun())
    app = stored(store)
    (request,) = app.requests
    with pytest.raises(HookError, match="aanswer"):
        app.answer(request.id, YES)
    asyncio.run(app.aanswer(request.id, YES))
    assert asyncio.run(stored(store).arun())[2]["paid"] == 480
    asyncio.run(store.cleanup())


def test_the_target_of_a_timeout_runs_again_if_it_fails_and_still_sees_the_error(store):
    attempts = []

    @action(reads=[], writes=[])
    def escalate(state, *, __context):
        attempts.append((__context.step_key, type(__context.error)))
        if len(attempts) == 1:
            raise OSError
        return state

    def escalating():
        edge = "review", "escalate", on_error(TimeoutError)
        return graph(claims.TwoParts().with_timeout(1e-6), edge, escalate=escalate)

    with pytest.raises(OSError):
        stored(store, escalating()).run()
    assert stored(store, escalating()).step()[0].name == "escalate"
    assert attempts == [(attempts[0][0], TimeoutError)] * 2


def test_nobody_is_asked_again_because_the_target_of_an_error_edge_has_failed(store):
    @action(**claims.DECLARED)
    def broken(state, approved: bool):
        raise OSError

    @action(reads=[], writes=[])
    def apologize(state, *, __context):
        raise LookupError

    def build():
        edge = "review", "apologize", on_error(OSError)
        return stored(store, graph(broken, edge, apologize=apologize))

    (app := build()).run()
    app.answer(app.requests[0].id, YES)
    for _ in range(2):
        with pytest.raises(LookupError):
            build().run()
        (app := build()).update_state(app.state.update(note="called them"))


def test_a_fork_of_an_escalated_request_stays_escalated(store):
    def escalating():
        edge = "review", "boss", on_error(TimeoutError)
        return graph(claims.TwoParts().with_timeout(1e-6), edge, boss=claims.review)

    request = asked(store, escalating())
    fork = stored(store, escalating(), app_id="fork", fork_from_app_id="c")
    fork.update_state(fork.state.update(note="x"))
    assert [(each.action, each.id == request.id) for each in fork.requests] == [("boss", False)]


@pytest.mark.parametrize("change", ["answer", "update"])
def test_a_deep_copy_is_stale_once_the_original_has_changed(tmp_path, change):
    with SQLitePersister(tmp_path / "s.db") as store:
        app = stored(store)
        app.run()
        (request,), twin = app.requests, copy.deepcopy(app)
        if change == "answer":
            app.answer(request.id, {"approved": False})
        else:
            app.update_state(app.state.update(note="x"))
        with pytest.raises(ConflictError):
            twin.answer(request.id, YES)


def test_one_answer_counts_if_the_loader_is_not_the_saver(tmp_path):
    store = SQLitePersister(tmp_path / "s.db")
    tracker = LocalTrackingClient("claims", storage_dir=str(tmp_path))

    def build():
        builder = graph().with_identifiers(app_id="c").with_state_persister(store)
        builder.initialize_from(tracker, True, claims.Claim(), "read")
        return builder.with_tracker(tracker).build()

    build().run()
    first, second = build(), build()
    first.answer(first.requests[0].id, YES)
    with pytest.raises(ConflictError):
        second.answer(second.requests[0].id, {"approved": False})
    assert build().run()[2]["paid"] == 480
    tracker.close()
    store.cleanup()
