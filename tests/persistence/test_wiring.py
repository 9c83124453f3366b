"""The builder's part: models, persisters of one's own, and what it refuses."""

import asyncio
import copy
import json
import sys
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, create_model

from persistence.apps import afresh, builder, count, place
from state.kit import everything_said, mapping_step
from typedburr import (
    ApplicationBuilder,
    PydanticTypingSystem,
    State,
    action,
    on_error,
    streaming_action,
)
from typedburr.errors import ConflictError, StateTypeError, TypedBurrError
from typedburr.lifecycle import PostRunStepHook
from typedburr.persistence import (
    AsyncBaseStatePersister,
    AsyncInMemoryPersister,
    BaseStatePersister,
    InMemoryPersister,
    SQLitePersister,
)


class Line(BaseModel):
    text: str


class Tally(BaseModel):
    count: int = 0
    log: list[str | Line] = []
    title: Annotated[str, AfterValidator(lambda title: title + "!")] = ""


class Own(BaseStatePersister):
    """As Burr's users write one."""

    def __init__(self):
        self.rows = None

    def is_initialized(self):
        return self.rows is not None

    def initialize(self):
        self.rows = []

    def save(self, partition_key, app_id, sequence_id, position, state, status):
        row = {"partition_key": partition_key, "app_id": app_id, "sequence_id": sequence_id}
        row |= {"position": position, "status": status, "created_at": ""}
        self.rows.append(json.dumps(row | {"state": state.serialize()}))

    def load(self, partition_key, app_id, sequence_id=None):
        for row in map(json.loads, reversed(self.rows)):
            if row["app_id"] == app_id and sequence_id in (None, row["sequence_id"]):
                return row | {"state": State.deserialize(row["state"])}
        return None

    def list_app_ids(self, partition_key):
        return []


class Wrapper(AsyncBaseStatePersister):
    def __init__(self, inner):
        self.inner = inner

    async def save(self, partition_key, app_id, sequence_id, position, state, status):
        self.inner.save("tenant", app_id, sequence_id, position, state, status)

    async def load(self, partition_key, app_id, sequence_id=None):
        loaded = self.inner.load("tenant", app_id, sequence_id)
        return loaded and dict(loaded)

    async def list_app_ids(self, partition_key):
        return []


def typed(persister, model, **options):
    return builder(persister, **options).with_typing(PydanticTypingSystem(model)).build()


def test_loaded_values_are_checked_but_not_transformed_again():
    persister = InMemoryPersister()
    for _ in range(3):
        app = typed(persister, Tally, default_state={"title": "a"})
        app.step()
    assert app.state.data == Tally(count=3, log=["me"] * 3, title="a")
    with pytest.raises(StateTypeError, match='"count"'):
        typed(persister, Tally, override_state_values={"count": "many"})


def test_a_model_as_the_default_state_types_the_application():
    persister = InMemoryPersister()
    builder(persister, default_state=Tally(title="a")).build().step()
    app = builder(persister, default_state=Tally(title="b")).build()
    assert app.state.data == Tally(count=1, log=["me"], title="a")


def test_a_new_field_gets_its_default_and_a_deleted_one_stays_deleted():
    persister = InMemoryPersister()
    actions = {"drop": mapping_step(lambda state: state.wipe(delete=["title"]), writes=["title"])}
    typed(persister, Tally, actions=actions).step()
    app = typed(persister, create_model("Tally", __base__=Tally, new=(int, 7)), actions=actions)
    assert app.state == {"count": 0, "log": [], "new": 7}


@pytest.mark.parametrize(
    ("model", "key"),
    [
        (create_model("Tally", __base__=Tally, log=(list[int], [])), "log"),
        (create_model("Tally", count=(int, 0), log=(list, [])), "title"),
    ],
)
def test_a_stored_value_that_no_longer_fits_names_its_key(model, key):
    persister = InMemoryPersister()
    typed(persister, Tally).step({"who": "hunter2"})
    with pytest.raises(StateTypeError) as caught:
        typed(persister, model)
    assert caught.value.key == key
    assert "hunter2" not in everything_said(caught.value)


def test_a_nested_model_that_has_gained_a_field_needs_a_default_for_it(monkeypatch):
    persister = InMemoryPersister()
    typed(persister, Tally).step({"who": Line(text="a")})

    def resume(size):
        line = create_model("Line", __base__=Line, __module__=__name__, size=(int, size))
        monkeypatch.setattr(sys.modules[__name__], "Line", line)
        return typed(persister, Tally)

    assert resume(3).state["log"][0].size == 3
    with pytest.raises(StateTypeError, match=r'"log".* lacks "size"'):
        resume(...)


def test_a_persister_of_one_s_own_resumes_and_forks():
    own = Own()
    app = builder(own).build()
    app.update_state(app.state.update(note=(1,)))
    assert place(builder(own).build()) == place(app)
    app.step()
    with pytest.raises(RuntimeError):
        app.step({"error": RuntimeError()})
    assert place(builder(own).build()) == place(app)
    app.reset_to_entrypoint()
    assert place(builder(own).build()) == place(app)
    fork = builder(own, "b", fork_from_app_id="a", fork_from_sequence_id=0).build()
    assert (fork.step()[0].name, fork.parent_pointer.sequence_id) == ("tock", 0)


def test_a_deleted_key_stays_deleted_in_a_persister_of_one_s_own():
    drop = mapping_step(lambda state: state.wipe(delete=["draft"]), writes=["draft"])
    parts = builder(
        Own(), actions={"drop": drop, "tick": count}, default_state={"count": 0, "draft": ""}
    )
    for _ in range(2):
        parts.build().step()
    assert parts.build().state == {"count": 1, "log": ["me"]}


def test_a_wrapper_around_a_built_in_persister_keeps_its_guarantees():
    async def main(wrapper):
        first = await builder(wrapper).abuild()
        await first.astep()
        await first.aupdate_state(first.state.update(note=1))
        second = await builder(wrapper).abuild()
        assert place(second) == place(first)
        await second.astep()
        with pytest.raises(ConflictError):
            await first.astep()

    asyncio.run(main(Wrapper(InMemoryPersister())))


def test_a_subclass_decides_what_is_saved():
    class Redacting(InMemoryPersister):
        def save(self, partition_key, app_id, sequence_id, position, state, status, **kwargs):
            state = state.update(log=["***"] * len(state["log"]))
            super().save(partition_key, app_id, sequence_id, position, state, status)

    persister = Redacting()
    app = builder(persister).build()
    app.step()
    app.step()
    assert persister.load(None, "a")["state"] == {"count": 2, "log": ["***"] * 2}


def test_an_action_s_error_is_not_hidden_by_a_failure_to_save_it():
    persister = InMemoryPersister()
    inputs = {"meanwhile": lambda: persister.delete(None, "a"), "error": ZeroDivisionError()}
    with pytest.raises(ZeroDivisionError):
        builder(persister).build().step(inputs)
    assert persister.list_app_ids(None) == []


@pytest.mark.parametrize(("asks_for_the_error", "resumes_at"), [(False, "mend"), (True, "count")])
def test_a_failed_error_handler_runs_again_and_with_its_error(asks_for_the_error, resumes_at):
    @action(reads=[], writes=[])
    def blind(state):
        raise LookupError

    @action(reads=[], writes=[])
    def informed(state, *, __context):
        raise LookupError from __context.error

    persister = InMemoryPersister()
    parts = ApplicationBuilder().with_actions(count, mend=informed if asks_for_the_error else blind)
    parts.with_transitions(("count", "mend", on_error(OSError))).with_identifiers(app_id="a")
    parts.initialize_from(persister, True, {"count": 0}, "count").with_state_persister(persister)
    with pytest.raises(LookupError):
        parts.build().run(inputs={"error": OSError()})
    assert [record.position for record in persister.history(None, "a")] == ["count", "mend"]
    assert parts.build().get_next_action().name == resumes_at


def test_a_stream_is_stored_when_it_ends_and_as_failed_if_it_is_abandoned():
    @streaming_action(reads=[], writes=["count"])
    def talk(state):
        yield "word"
        yield {}, state.increment(count=1)

    persister = InMemoryPersister()
    app = builder(persister, actions={"talk": talk}).build()
    with app.stream_result(halt_after=["talk"])[1] as stream:
        next(stream)
    app.stream_result(halt_after=["talk"])[1].get()
    assert [record.status for record in persister.history(None, "a")] == ["failed", "completed"]
    assert persister.load(None, "a")["state"] == {"count": 1}


def test_an_adapter_may_stand_in_for_a_persister():
    saved = []

    class Adapter(PostRunStepHook):
        def post_run_step(self, *, state, **_):
            saved.append(state["count"])

    afresh(Adapter()).build().step()
    assert saved == [1]


def test_an_application_may_move_to_another_store():
    old, new = InMemoryPersister(), InMemoryPersister()
    builder(old).build().step()
    app = builder(old).with_state_persister(new).build()
    app.step()
    assert place(builder(new).build()) == place(app)


def test_a_copy_of_an_application_is_another_writer(tmp_path):
    with SQLitePersister(tmp_path / "a.db") as persister:
        app = builder(persister).build()
        app.step()
        copy.deepcopy(app).step()
        with pytest.raises(ConflictError):
            app.step()


def test_one_builder_loads_anew_for_each_application():
    parts = builder(InMemoryPersister())
    assert [parts.build().step()[2]["count"] for _ in range(3)] == [1, 2, 3]


def test_actions_see_the_persister_in_their_context():
    persister = InMemoryPersister()
    context = builder(persister).build().context
    assert context.state_persister is context.state_initializer is persister


def test_an_async_persister_refuses_a_sync_call_before_anything_runs():
    app = asyncio.run(builder(AsyncInMemoryPersister()).abuild())
    with pytest.raises(TypedBurrError, match="astep"):
        app.step()
    assert app.sequence_id is None


class Garbled(Own):
    def load(self, *arguments):
        return {"state": None}


def bare():
    return ApplicationBuilder().with_actions(count).with_entrypoint("count")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: builder(AsyncInMemoryPersister()).build(), "abuild"),
        (lambda: afresh(AsyncInMemoryPersister()).build(), "abuild"),
        (lambda: bare().with_state_persister(Own(), on_every="run"), "on_every"),
        (lambda: bare().with_state_persister("a.db"), "str"),
        (lambda: bare().with_state_persister(InMemoryPersister), "class"),
        (lambda: builder("a.db"), "str"),
        (lambda: builder(Own(), fork_from_sequence_id=0), "fork_from_app_id"),
        (lambda: builder(Own()).with_state(count=1).build(), "default_state"),
        (lambda: builder(Own()).with_entrypoint("tick").build(), "default_entrypoint"),
        (lambda: builder(Own(), "a", fork_from_app_id="a").build(), "from itself"),
        (lambda: builder(Garbled()).build(), r"Garbled\.load"),
    ],
)
def test_a_mistake_in_the_set_up_is_refused(mistake, message):
    with pytest.raises(TypedBurrError, match=message) as caught:
        mistake()
    assert isinstance(caught.value, ValueError)
