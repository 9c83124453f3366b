"""``step_key``, and what a builder and an application let their users see and replace."""

import os
import signal

import pytest

from typedburr import (
    Application,
    ApplicationBuilder,
    ApplicationContext,
    GraphBuilder,
    Retry,
    State,
    action,
    default,
    on_error,
    when,
)
from typedburr.errors import ActionError, GraphError, InputError
from typedburr.persistence import InMemoryPersister, SQLitePersister
from waiting.claims import OwnPersister


def counter(act, store=None, app_id="a", **options):
    builder = ApplicationBuilder().with_actions(act=act).with_transitions(("act", "act"))
    if store is None:
        return builder.with_entrypoint("act").build()
    builder.with_identifiers(app_id=app_id).with_state_persister(store)
    return builder.initialize_from(store, True, {}, "act", **options).build()


def noting(keys, failures=()):
    @action(reads=[], writes=[], retry=Retry(attempts=2, backoff=0))
    def act(state, *, __context):
        keys.append(__context.step_key)
        if len(keys) in failures:
            raise OSError
        return state

    return act


@action(reads=[], writes=["n"])
def count(state):
    return state.increment(n=1)


@pytest.mark.parametrize("kind", [InMemoryPersister, OwnPersister])
def test_the_step_key_stays_for_each_attempt_and_differs_for_each_visit_and_fork(kind):
    keys, store = [], kind()
    act = noting(keys, failures={1, 2})
    with pytest.raises(OSError):
        counter(act, store).step()
    counter(act, store).step()
    assert len(keys) == 3 and len(set(keys)) == 1
    counter(act, store, "fork", fork_from_app_id="a").step()
    counter(act, store).step()
    assert len(set(keys)) == 3


def test_a_new_application_of_a_deleted_id_has_new_keys():
    keys, store = [], InMemoryPersister()
    counter(noting(keys), store).step()
    store.delete(None, "a")
    counter(noting(keys), store).step()
    assert keys[0] != keys[1]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_step_key_survives_a_crash_in_the_first_step(tmp_path):
    @action(reads=[], writes=[])
    def crash(state, *, __context):
        (tmp_path / "key").write_text(__context.step_key)
        os._exit(0)

    if (child := os.fork()) == 0:
        try:
            counter(crash, SQLitePersister(tmp_path / "s.db")).step()
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    with SQLitePersister(tmp_path / "s.db") as store:
        counter(noting(keys := []), store).step()
    assert keys == [(tmp_path / "key").read_text()]


@pytest.mark.parametrize("method", ["run", "iterate", "stream_iterate", "events"])
def test_an_application_goes_on_after_ctrl_c_at_any_moment(method):
    app = counter(count)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(100):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.0001)
                for _ in getattr(app, method)():
                    pass
            assert ApplicationContext.get() is None
            before = app.state.get("n", 0)
            assert app.step()[2]["n"] == before + 1
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def test_only_if_decides_which_errors_are_retried():
    codes = [429, 429, 400, 429]

    @action(reads=[], writes=[], retry=Retry(9, backoff=0, only_if=lambda e: e.args[0] == 429))
    def call(state):
        raise OSError(codes.pop(0))

    with pytest.raises(OSError, match="400"):
        counter(call).step()
    with pytest.raises(ActionError, match="only_if"):
        Retry(only_if=OSError)


def test_a_mistake_in_only_if_is_not_routed():
    @action(reads=[], writes=[], retry=Retry(only_if=lambda error: error.status_code >= 500))
    def call(state):
        raise TimeoutError

    builder = ApplicationBuilder().with_actions(call, count).with_entrypoint("call")
    app = builder.with_state(n=0).with_transitions(("call", "count", on_error())).build()
    with pytest.raises(AttributeError, match="status_code"):
        app.step()


@pytest.mark.parametrize("combine", [lambda a: a and a, lambda a: a or default, lambda a: not a])
def test_a_condition_has_no_truth_value(combine):
    with pytest.raises(TypeError, match=r"&, \| and ~"):
        combine(when(ok=True))


@pytest.mark.parametrize("figure", [-1, "3", float("nan")])
def test_usage_has_to_be_an_amount(figure):
    with pytest.raises(InputError, match="cost"):
        counter(count).context.record_usage(model="m", cost=figure)


def test_the_builders_show_what_they_were_given():
    graph = GraphBuilder().with_actions(a=count, b=count).with_transitions((["a", "b"], "a"))
    assert [each.name for each in graph.actions] == ["a", "b"]
    assert graph.transitions == [("a", "a", default), ("b", "a", default)]

    builder = ApplicationBuilder().with_graph(graph.build()).with_entrypoint("b")
    assert (builder.state, builder.partition_key) == (None, None)
    builder.with_state(n=1).with_identifiers(partition_key="p")
    builder.state = builder.state.update(m=2)
    app_id, app = builder.app_id, builder.build()
    assert (app.uid, app.partition_key, app.entrypoint) == (app_id, "p", "b")
    assert app.state == {"n": 1, "m": 2}


def test_what_would_not_steer_the_loop_cannot_be_replaced(monkeypatch):
    app = counter(count)
    with pytest.raises(GraphError, match="lmda"):
        app.get_next_action = lambda: None
    with pytest.raises(GraphError, match="update_state"):
        app._state = State()
    with pytest.raises(GraphError, match="get_next_action"):
        type("Steered", (Application,), {"get_next_action": lambda self: None})
    monkeypatch.setattr(Application, "get_next_action", lambda self: None)
    with pytest.raises(GraphError, match="get_next_action"):
        counter(count)
