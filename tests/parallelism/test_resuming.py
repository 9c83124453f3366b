"""Ids, and which children a rerun skips."""

import asyncio
import functools
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from parallelism.kit import (
    Fan,
    Inner,
    Subclassed,
    aouts,
    halvings,
    identify,
    noted,
    outs,
    parent,
    two_steps,
)
from typedburr import (
    ApplicationBuilder,
    GraphBuilder,
    Retry,
    SingleStepAction,
    State,
    action,
    lmda,
    subgraph,
)
from typedburr.errors import InputError
from typedburr.lifecycle import PostApplicationCreateHook
from typedburr.parallelism import RunnableGraph, SubGraphTask, TaskBasedParallelAction
from typedburr.persistence import AsyncSQLitePersister, BaseStatePersister
from typedburr.tracking import LocalTrackingClient


def fails_once(builder, diary, trap="run 2", **inputs):
    """The application after a step in which one child failed."""
    app = builder.build()
    diary.set_trap(trap)
    with pytest.raises(ConnectionError):
        app.step({"diary": diary, **inputs})
    diary.forget()
    return app


def rerun(app, diary, **inputs):
    return app.step({"diary": diary, **inputs})[2]["outs"], sorted(diary.events())


ALL = ["run 0", "run 1", "run 2"]


@pytest.mark.parametrize("saved", [False, True])
def test_ids_differ_by_application_partition_action_round_and_task(saved, persister):
    ids = []
    for app_id, key in [("a", None), ("b", None), ("a", "None"), ("a", "p")]:
        builder = parent(Fan(identify), [1, 1]).with_actions(other=Fan(identify))
        builder.with_transitions(("fan", "other"), ("other", "fan")).with_identifiers(app_id, key)
        app = (builder.with_state_persister(persister) if saved else builder).build()
        ids += [child for _ in range(4) for child, _ in app.step()[2]["outs"]]
    assert len(set(ids)) == len(ids) == 32


@pytest.mark.parametrize("client", [None, threading.Lock()], ids=["storable", "opaque"])
def test_ids_are_the_same_when_a_failed_step_is_run_again(client, persister):
    ids = []

    @action(reads=[], writes=["out"])
    def flaky(state, client, *, __context):
        ids.append(__context.app_id)
        return state.update(out=1 / (len(ids) - 1))

    app = parent(Fan(flaky), [1]).with_state_persister(persister).build()
    with pytest.raises(ZeroDivisionError):
        app.step({"client": client})
    app.step({"client": client})
    assert ids[0] == ids[1]


def test_a_persister_alone_is_enough_to_skip_finished_children(diary, persister):
    app = fails_once(
        parent(Fan(noted, 1), range(3)).with_state_persister(persister), diary, spare=1
    )
    assert rerun(app, diary, spare=2) == ([0, 1, 2], ["run 2"])


def test_only_a_child_whose_state_has_changed_is_repeated(diary, persister):
    app = fails_once(parent(Fan(noted, 1), range(3)).with_state_persister(persister), diary)
    app.update_state(app.state.update(ns=[0, 1.0, 2]))
    assert rerun(app, diary) == ([0, 1, 2], ["run 1.0", "run 2"])


class Client:
    def __init__(self):
        self.lock, self.temperature = threading.Lock(), 0


class Connected:
    """Like an SDK's client: its private pool changes with each call."""

    def __init__(self):
        self.options, self._pool = {"temperature": 0}, [threading.Lock()]

    def used(self):
        self._pool.append(threading.Lock())
        return self


class Settings:
    def __init__(self):
        self.by_model = {"small": [0]}


@pytest.mark.parametrize(
    ("kind", "again", "repeated"),
    [
        (Client, lambda client: client, ["run 2"]),
        (Client, lambda client: Client(), ALL),
        (Client, lambda client: setattr(client, "temperature", 1) or client, ALL),
        (Connected, Connected.used, ["run 2"]),
        (Connected, lambda client: Connected(), ALL),
        (Connected, lambda client: client.options.update(temperature=1) or client, ALL),
        (Settings, lambda settings: Settings(), ["run 2"]),
        (Settings, lambda settings: settings.by_model["small"].append(1) or settings, ALL),
        (lambda: (n for n in "abc"), lambda letters: letters, ALL),
        (object, lambda bare: bare, ALL),
    ],
)
def test_data_has_to_be_equal_and_a_client_the_same_object(kind, again, repeated, diary, persister):
    builder = parent(Fan(noted, 1), range(3)).with_state_persister(persister)
    app = fails_once(builder, diary, client=(client := kind()))
    assert rerun(app, diary, client=again(client)) == ([0, 1, 2], repeated)


def by_binding(state, inputs):
    return noted.bind(client=inputs["options"])


def by_closing_over_an_input(state, inputs):
    options = inputs["options"]
    return action(["n"], ["out"])(lambda state, diary: noted(state, diary, options))


def by_closing_over_all_inputs(state, inputs):
    return action(["n"], ["out"])(lambda state: noted(state, inputs["diary"], inputs["options"]))


@pytest.mark.parametrize("make", [by_binding, by_closing_over_an_input, by_closing_over_all_inputs])
@pytest.mark.parametrize(("later", "repeated"), [(1, ["run 2"]), (2, ALL)])
def test_an_input_that_an_action_was_made_with_is_part_of_the_work(
    make, later, repeated, diary, persister
):
    fan = type("Making", (Fan,), {"action": staticmethod(make)})(None, 1)
    app = fails_once(parent(fan, range(3)).with_state_persister(persister), diary, options={"k": 1})
    assert rerun(app, diary, options={"k": later}) == ([0, 1, 2], repeated)


def bound_to(question):
    return noted.bind(client=question)


def closing_over(question):
    return action(["n"], ["out"])(lambda state, diary: noted(state, diary, question))


def with_a_default(question):
    return action(["n"], ["out"])(lambda state, diary, q=question: noted(state, diary, q))


def bound_to_a_closure(question):
    return noted.bind(client=functools.partial(functools.cache(lambda: question)))


def with_an_attribute(question):
    child = Asking()
    child.question = question
    return child


def of_a_local_class(question):
    class Local(Asking):
        def run_and_update(self, state, diary):
            return {}, noted(state, diary, question)

    return Local()


def in_a_condition(question):
    graph = GraphBuilder().with_actions(noted)
    graph.with_transitions(("noted", "noted", lmda(lambda state: not question, ["n"])))
    return RunnableGraph(graph.build(), "noted", [])


def in_a_sub_graph(question):
    graph = GraphBuilder().with_actions(bound_to(question)).build()
    return subgraph(graph, "noted", reads=["n"], writes=["out"])


class Asking(SingleStepAction):
    reads, writes = ["n"], ["out"]

    def run_and_update(self, state, diary):
        return {}, noted(state, diary)


@pytest.mark.parametrize(
    "make",
    [
        bound_to,
        closing_over,
        with_a_default,
        bound_to_a_closure,
        with_an_attribute,
        of_a_local_class,
        in_a_condition,
        in_a_sub_graph,
    ],
)
@pytest.mark.parametrize(("later", "repeated"), [("old", ["run 2"]), ("new", ALL)])
def test_whatever_an_action_holds_is_part_of_the_work(make, later, repeated, diary, persister):
    question = {"asks": ["old"]}
    builder = parent(Fan(make(question), 1), range(3)).with_state_persister(persister)
    app = fails_once(builder, diary)
    question["asks"][0] = later
    assert rerun(app, diary) == ([0, 1, 2], repeated)


def test_deleting_an_application_deletes_its_children_and_a_namesake_reuses_none(diary, persister):
    def builder():
        made = ApplicationBuilder().with_actions(fan=Fan(Inner(noted, 1))).with_identifiers("app")
        return made.with_state_persister(persister).initialize_from(
            persister, True, {"ns": [0]}, "fan"
        )

    fails_once(builder(), diary)
    assert len(persister.list_app_ids(None)) == 5
    persister.delete(None, "app")
    assert persister.list_app_ids(None) == []
    assert rerun(builder().build(), diary) == ([3], ALL)


def test_with_a_users_own_persister_a_namesake_reuses_no_child(diary):
    shelf = Shelf()
    for _ in range(2):
        builder = parent(Fan(Inner(noted)), [0]).with_identifiers("again")
        outs(builder.with_state_persister(shelf), diary=diary)
    assert diary.events() == dict.fromkeys(ALL, 2)


def test_an_application_that_starts_over_does_not_take_its_namesakes_children(diary, persister):
    for _ in range(2):
        builder = parent(Fan(Inner(noted)), [0]).with_identifiers("again")
        outs(builder.with_state_persister(persister), diary=diary)
        persister.delete(None, "again")
    assert diary.events() == dict.fromkeys(ALL, 2)


def test_a_retry_skips_finished_children(diary, persister):
    fan = Fan(Inner(noted, 1))
    fan.retry = Retry(attempts=2, on=(ConnectionError,), backoff=0)
    diary.set_trap("run 2")
    assert outs(parent(fan, [0]).with_state_persister(persister), diary=diary) == [3]
    assert diary.events() == {"run 0": 1, "run 1": 1, "run 2": 2}


def test_a_finished_child_does_not_go_on_past_its_halt(persister):
    class Failing(Fan):
        def reduce(self, state, states):
            state = super().reduce(state, states)
            failures.pop()()
            return state

    failures = [int, lambda: 1 / 0]
    app = parent(Failing(halvings()), [8]).with_state_persister(persister).build()
    with pytest.raises(ZeroDivisionError):
        app.step()
    assert app.step()[2]["outs"] == [3]


def test_finished_grandchildren_are_skipped(diary, persister):
    builder = parent(Fan(Inner(noted, 1), 1), [0, 10]).with_state_persister(persister)
    app = fails_once(builder, diary, "run 11")
    assert rerun(app, diary) == ([3, 33], ["run 11", "run 12"])


@pytest.mark.parametrize("method", ["state_persister", "state_initializer"])
def test_a_map_can_do_without_an_adapter(method, diary, persister):
    fan = type("Opting", (Fan,), {method: lambda self: None})(noted, 1)
    app = fails_once(parent(fan, range(3)).with_state_persister(persister), diary)
    assert rerun(app, diary) == ([0, 1, 2], ALL)
    assert len(persister.list_app_ids(None)) == (1 if method == "state_persister" else 4)


KILLED = """
import os, sys
from parallelism.kit import Fan, State, action, outs, ApplicationBuilder
from typedburr.persistence import SQLitePersister

@action(reads=["n"], writes=["out"])
def work(state, words):
    print(len(state["n"]), flush=True)
    if len(state["n"]) == 5 and sys.argv[2] == "1":
        os._exit(9)
    return state.update(out=0)

store, ns = SQLitePersister(sys.argv[1]), [set("abc"), set("abcd"), set("abcde")]
builder = ApplicationBuilder().with_actions(fan=Fan(work, 1)).with_identifiers("app")
builder.with_state_persister(store).initialize_from(store, True, {"ns": ns}, "fan")
outs(builder, words={"x": frozenset("uvwxyz")})
"""


def test_another_process_runs_only_what_a_crash_left_unfinished(tmp_path):
    def printed(seed):
        environment = {"PYTHONHASHSEED": seed, "PYTHONPATH": str(Path(__file__).parent.parent)}
        command = [sys.executable, "-c", KILLED, tmp_path / "db", seed]
        return subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE).stdout

    assert (printed("1").split(), printed("2").split()) == ([b"3", b"4", b"5"], [b"5"])


class Named(TaskBasedParallelAction):
    reads = ["ns"]
    writes = ["outs"]
    max_concurrency = 1

    def tasks(self, state, context, inputs):
        for n in state["ns"]:
            yield SubGraphTask(two_steps(), inputs, State({"n": n}), f"child-{n % 10}")

    def reduce(self, state, states):
        return state.update(outs=[each["out"] for each in states])


def test_chosen_ids_are_kept_and_resume_and_still_get_fresh_rounds(diary, persister):
    builder = parent(Named(), [0, 1]).with_transitions(("fan", "fan")).with_identifiers("parent")
    app = fails_once(builder.with_state_persister(persister), diary, "polish 1")
    assert rerun(app, diary) == ([1, 11], ["polish 1"])
    diary.forget()
    assert rerun(app, diary) == ([1, 11], ["draft 0", "draft 1", "polish 0", "polish 1"])
    app.update_state(app.state.update(ns=[10, 11]))
    assert rerun(app, diary)[0] == [101, 111]
    assert set(persister.list_app_ids(None)) == {"parent", "child-0", "child-1"}


def test_a_chosen_id_cannot_serve_two_stored_children(diary, persister):
    with pytest.raises(InputError, match='"child-1" is that of another task'):
        outs(parent(Named(), [1, 11]).with_state_persister(persister), diary=diary)


class Shelf(BaseStatePersister):
    """A persister of a user's own."""

    def __init__(self):
        self.records = {}

    def save(self, partition_key, app_id, sequence_id, position, state, status, **kwargs):
        about = {"sequence_id": sequence_id, "position": position, "status": status}
        self.records[partition_key, app_id] = about | {"state": state.serialize()}

    def load(self, partition_key, app_id, sequence_id=None, **kwargs):
        record = self.records.get((partition_key, app_id))
        return record and record | {"state": State.deserialize(record["state"])}

    def list_app_ids(self, partition_key, **kwargs):
        return [app_id for key, app_id in self.records if key == partition_key]


@pytest.mark.parametrize("fan", [Fan(two_steps(), 1), Named()], ids=["made", "chosen"])
def test_a_users_own_persister_resumes_children(fan, diary):
    app = fails_once(parent(fan, [0, 1]).with_state_persister(Shelf()), diary, "polish 1")
    assert rerun(app, diary) == ([1, 11], ["polish 1"])


class OwnAsync(AsyncSQLitePersister):
    async def save(self, *record, **kwargs):
        assert threading.current_thread() is threading.main_thread(), "not on the parent's loop"
        await super().save(*record, **kwargs)


@pytest.mark.parametrize("kind", [AsyncSQLitePersister, OwnAsync])
@pytest.mark.parametrize("fan", [Fan(two_steps(), 1), Named()], ids=["made", "chosen"])
def test_sync_children_resume_through_an_async_persister(kind, fan, diary, tmp_path):
    async def main():
        async with kind(tmp_path / "db") as persister:
            app = await parent(fan, [0, 1]).with_state_persister(persister).abuild()
            diary.set_trap("polish 1")
            with pytest.raises(ConnectionError):
                await app.astep({"diary": diary})
            diary.forget()
            return (await app.astep({"diary": diary}))[2]["outs"]

    assert (asyncio.run(main()), diary.events()) == ([1, 11], {"polish 1": 1})


@pytest.mark.parametrize("kind", [AsyncSQLitePersister, OwnAsync])
def test_an_async_persister_does_not_keep_sync_children_on_the_loop(kind, tmp_path):
    together = threading.Barrier(2)

    @action(reads=[], writes=["out"])
    def meet(state):
        return state.update(out=together.wait(10))

    async def main():
        async with kind(tmp_path / "db") as persister:
            return await aouts(parent(Fan(meet), [0, 1]).with_state_persister(persister))

    assert sorted(asyncio.run(main())) == [0, 1]


def test_an_async_persister_of_ones_own_goes_with_children_to_a_worker(remote, tmp_path):
    async def main():
        async with Subclassed(tmp_path / "db") as persister:
            ids = await aouts(remote.parent(Fan(identify), [0]).with_state_persister(persister))
            assert ids[0][0] in await persister.list_app_ids(None)

    asyncio.run(main())


def test_a_map_is_asked_for_each_childs_adapters():
    class Separate(Fan):
        def state_persister(self):
            shelves.append(Shelf())
            return shelves[-1]

    shelves = []
    outs(parent(Separate(identify), [1, 2]))
    assert [len(shelf.records) for shelf in shelves] == [1, 1]


def test_children_get_a_copy_of_the_tracker_and_a_spawn_pointer():
    seen = []

    class Tracker(PostApplicationCreateHook):
        def post_application_create(self, *, spawning_parent_pointer, **future_kwargs):
            seen.append((self, spawning_parent_pointer))

        def copy(self):
            return Tracker()

    outs(parent(Fan(identify), [1, 2]).with_identifiers("parent", "p", 4).with_tracker(Tracker()))
    assert len({tracker for tracker, _ in seen}) == 3
    assert [(p.app_id, p.partition_key, p.sequence_id) for _, p in seen[1:]] == [
        ("parent", "p", 5)
    ] * 2


def test_a_tracker_alone_resumes_children_wherever_they_ran(backend, diary, tmp_path):
    def built():
        tracker = LocalTrackingClient("project", storage_dir=tmp_path / "runs")
        builder = ApplicationBuilder().with_actions(fan=backend.adapted(Fan(two_steps(), 1)))
        builder.with_identifiers("parent").with_tracker(tracker)
        builder.initialize_from(tracker, True, {"ns": [0, 1]}, "fan")
        return backend.with_executor(builder).build()

    diary.set_trap("polish 1")
    with pytest.raises(ConnectionError):
        backend.run(built(), diary=diary)
    diary.forget()
    assert backend.run(built(), diary=diary)["outs"] == [1, 11]
    assert diary.events() == {"polish 1": 1}


def test_a_child_that_the_tracker_could_not_store_is_run_again(diary, tmp_path):
    @action(reads=["n"], writes=["out", "lock"])
    def keep_a_lock(state, diary):
        return noted(state, diary).update(lock=threading.Lock())

    tracker = LocalTrackingClient("project", storage_dir=tmp_path / "runs")
    builder = ApplicationBuilder().with_actions(fan=Fan(keep_a_lock, 1)).with_tracker(tracker)
    app = fails_once(builder.initialize_from(tracker, True, {"ns": [0, 1, 2]}, "fan"), diary)
    assert rerun(app, diary) == ([0, 1, 2], ALL)


def test_an_edit_in_place_of_an_object_inside_a_message_is_other_work(diary, persister):
    message = State({"message": {"settings": (settings := Settings())}})["message"]
    builder = parent(Fan(noted, 1), range(3)).with_state_persister(persister)
    app = fails_once(builder, diary, client=message)
    settings.by_model.clear()
    assert rerun(app, diary, client=message) == ([0, 1, 2], ALL)
