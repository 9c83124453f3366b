"""The corners of children that wait."""

import asyncio
import time

import pytest
from pydantic import BaseModel, SecretStr

from parallelism.agents import Desk, as_subgraph, researcher, researchers
from parallelism.kit import Backend, Fan, parent, square
from parallelism.test_resuming import Connected, Shelf
from typedburr import (
    ApplicationBuilder,
    ApplicationContext,
    GraphBuilder,
    SingleStepAction,
    State,
    action,
    on_error,
    subgraph,
    when,
)
from typedburr.errors import ActionError, ConflictError, InputError, RequestError, StorageError
from typedburr.parallelism import (
    MapActions,
    RunnableGraph,
    SubGraphTask,
    TaskBasedParallelAction,
    map_reduce_action,
)
from typedburr.tracking import LocalTrackingClient

THREADS = Backend("threads")


def resumed(act, persister, state=None, **options):
    builder = ApplicationBuilder().with_actions(fan=act).with_state_persister(persister)
    builder.with_identifiers(options.pop("app_id", "app"))
    return builder.initialize_from(persister, True, state or {}, "fan", **options).build()


def collect(state, states):
    return state.update(outs=[each["out"] for each in states])


@action(reads=[], writes=["out"], waits=True)
def confirm(state, question, sure: bool):
    return state.update(out=(question, sure))


class AskAll(MapActions):
    reads, writes = [], ["outs"]

    def actions(self, state, context, inputs):
        return [confirm.bind(question=each) for each in inputs["questions"]]

    reduce = staticmethod(collect)


def answer_all(app, **values):
    for request in app.requests:
        app.answer(request.id, values)


@pytest.mark.parametrize("later", [{}, {"questions": ["other"]}])
def test_tasks_that_were_made_from_inputs_go_on_whatever_the_later_inputs(later):
    app = parent(AskAll()).build()
    app.run(inputs={"questions": ["a", "b"]})
    answer_all(app, sure=True)
    assert app.run(inputs=later)[2]["outs"] == [("a", True), ("b", True)]


@pytest.mark.parametrize("later", [{}, {"questions": ["x", "y"]}])
def test_so_they_do_in_another_process_and_other_inputs_are_not_stored(later, persister, tmp_path):
    resumed(AskAll(), persister).run(inputs={"questions": ["a", "b"], "aside": "private words"})
    for _ in range(2):
        app = resumed(AskAll(), persister)
        app.answer(app.requests[0].id, {"sure": True})
        state = resumed(AskAll(), persister).run(inputs=later)[2]
    assert state["outs"] == [("a", True), ("b", True)]
    assert b"private words" not in on_disk(tmp_path)


def on_disk(folder):
    return b"".join(each.read_bytes() for each in folder.glob("state.db*"))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("api_key", "open sesame"),
        ("login", SecretStr("open sesame")),
        ("options", {"headers": {"Authorization": "Bearer open-sesame-1234"}}),
        ("address", "postgresql://ann:open-sesame@db/shop"),
    ],
)
def test_a_credential_that_tasks_look_up_is_not_stored(name, value, persister, tmp_path):
    def actions(state, context, inputs):
        return [confirm.bind(question=bool(inputs[name]))]

    fan = map_reduce_action(actions, State(), collect, [], ["outs"])
    (app := resumed(fan, persister)).run(inputs={name: value})
    answer_all(app, sure=True)
    assert b"sesame" not in on_disk(tmp_path)
    assert resumed(fan, persister).run(inputs={name: value})[2]["outs"] == [(True, True)]


def test_another_process_that_lacks_a_client_for_the_tasks_is_told_and_loses_nothing(persister):
    class Queue(list):
        """It cannot be stored, as its class is local."""

    resumed(AskAll(), persister).run(inputs={"questions": Queue("ab")})
    answer_all(resumed(AskAll(), persister), sure=True)
    with pytest.raises(KeyError, match="questions") as caught:
        resumed(AskAll(), persister).run()
    assert "tasks are made again" in "".join(caught.value.__notes__)
    with pytest.raises(InputError, match="has 1 children now, but had 2"):
        resumed(AskAll(), persister).run(inputs={"questions": ["a"]})
    state = resumed(AskAll(), persister).run(inputs={"questions": ["a", "b"]})[2]
    assert state["outs"] == [("a", True), ("b", True)]


class Question(BaseModel):
    text: str
    out: tuple[str, bool] | None = None


@action(reads=["text"], writes=["out"], waits=True)
def confirm_text(state, sure: bool):
    return state.update(out=[state["text"], sure])


@pytest.mark.parametrize(("kind", "out"), [(Question, tuple), (dict, list)])
def test_children_of_one_graph_need_neither_inputs_nor_first_states_again(kind, out, persister):
    def states(state, context, inputs):
        return [kind(text=each) for each in inputs["questions"]]

    fan = map_reduce_action(confirm_text, states, collect, [], ["outs"], inputs=["questions"])
    resumed(fan, persister).run(inputs={"questions": ["a", "b"]})
    for _ in range(2):
        app = resumed(fan, persister)
        app.answer(app.requests[0].id, {"sure": True})
        state = resumed(fan, persister).run()[2]
    assert state["outs"] == [out(["a", True]), out(["b", True])]


def test_a_waiting_child_whose_record_is_deleted_is_not_started_from_nothing(persister):
    (app := resumed(Fan(Confirm()), persister, {"ns": [0]})).run()
    answer_all(app, sure=True)
    [child] = set(persister.list_app_ids(None)) - {"app"}
    persister.delete(None, child)
    with pytest.raises(StorageError, match="is gone"):
        resumed(Fan(Confirm()), persister).run()


def test_later_steps_get_the_later_calls_inputs(diary, tmp_path):
    desk, later = Desk(THREADS, researchers, [1]), type(diary)(tmp_path)
    desk.run(diary=diary)
    answer_all(desk.app, approved=True)
    desk.run(diary=later)
    assert (diary.events(), later.events()) == ({"write 1": 1}, {"publish 1": 1})


class Confirm(SingleStepAction):
    reads, writes, waits = [], ["out"], True

    def run_and_update(self, state, sure: bool):
        return {}, state.update(out=sure)


def test_a_class_validates_its_answer_without_being_run(persister):
    resumed(Fan(Confirm()), persister, {"ns": [0]}).run()
    app = resumed(Fan(Confirm()), persister)
    with pytest.raises(InputError):
        answer_all(app, sure="maybe")
    answer_all(app, sure="no")
    assert resumed(Fan(Confirm()), persister).run()[2]["outs"] == [False]


def test_an_action_that_this_process_has_not_defined_yet_validates_when_it_runs(persister, caplog):
    class Late(Fan):
        def action(self, state, inputs):
            @action(reads=[], writes=["out"], waits=True)
            def late(state, sure: bool, marks: tuple[int, ...] = ()):
                return state.update(out=sure)

            made.append(late.action_function.fn)
            return late

    def elsewhere():
        for function in made:
            function.__qualname__ = "gone"
        return resumed(Late(None), persister, {"ns": [0]})

    made = []
    elsewhere().run()
    with pytest.raises(InputError, match='needs "sure"'):
        answer_all(elsewhere())
    with pytest.raises(InputError, match="valid boolean"):
        answer_all(elsewhere(), sure="maybe")
    [first] = elsewhere().requests
    answer_all(elsewhere(), sure=True, marks=["many"])
    elsewhere().run()
    assert "asks again" in caplog.text
    assert elsewhere().requests[0].id != first.id
    answer_all(elsewhere(), sure="no")
    assert elsewhere().run()[2]["outs"] == [False]


def test_an_answer_gets_the_types_of_its_own_function_among_namesakes():
    def made():
        class Choice(BaseModel):
            number: int

        @action(reads=[], writes=["out"], waits=True)
        def choose(state, choice: Choice):
            return state.update(out=isinstance(choice, Choice))

        return parent(Fan(choose), [0]).build()

    for app in [made() for _ in range(4)]:
        app.run()
        with pytest.raises(InputError):
            answer_all(app, choice={"number": "one"})
        answer_all(app, choice={"number": 1})
        assert app.run()[2]["outs"] == [True]


@pytest.mark.parametrize("saved", [False, True])
def test_a_child_that_asks_in_a_loop_gets_one_request_for_each_visit(saved, persister):
    @action(reads=[], writes=["out", "done"], waits=True)
    def ask(state, done: bool):
        return state.increment(out=1).update(done=done)

    graph = GraphBuilder().with_actions(ask).with_transitions(("ask", "ask", when(done=False)))
    builder = parent(Fan(RunnableGraph(graph.build(), "ask", [])), [0])
    app, ids = (builder.with_state_persister(persister) if saved else builder).build(), set()
    for done in False, False, True:
        app.run()
        ids.add(app.requests[0].id)
        answer_all(app, done=done)
    assert (app.run()[2]["outs"], len(ids)) == ([3], 3)


def test_a_childs_timeout_takes_its_own_error_edge(persister):
    give_up = action([], ["out"])(lambda state: state.update(out="nobody came"))
    graph = GraphBuilder().with_actions(ask=Confirm().with_timeout(0.3), give_up=give_up)
    sub = subgraph(
        graph.with_transitions(("ask", "give_up", on_error())).build(), "ask", writes=["out"]
    )
    app = resumed(sub, persister)
    app.run()
    assert app.requests[0].expires is not None
    time.sleep(0.3)
    assert resumed(sub, persister).run()[2]["out"] == "nobody came"


def test_a_child_that_halts_does_not_ask_for_the_step_after(diary):
    app = parent(subgraph(researcher(), "write", reads=["n"], halt_after=["write"]), n=1).build()
    assert app.run(inputs={"diary": diary})[1] == {}
    assert app.requests == []


def test_the_parent_is_found_waiting_and_two_workers_cannot_both_answer(diary, persister):
    sub = as_subgraph(researcher())
    resumed(sub, persister, {"n": 1}).run(inputs={"diary": diary})
    assert [each.app_id for each in persister.find(status="waiting")] == ["app"]
    one, other = resumed(sub, persister), resumed(sub, persister)
    with pytest.raises(InputError, match="waits for an answer"):
        one.step()
    answer_all(one, approved=True)
    with pytest.raises((ConflictError, RequestError)):
        answer_all(other, approved=False)


def test_a_fork_asks_anew(diary, persister):
    sub = as_subgraph(researcher())
    (app := resumed(sub, persister, {"n": 1})).run(inputs={"diary": diary})
    fork = resumed(sub, persister, app_id="fork", fork_from_app_id="app")
    fork.run(inputs={"diary": diary})
    assert fork.requests[0].id != app.requests[0].id


def test_a_users_own_persister_keeps_children_waiting(diary):
    desk = Desk(THREADS, researchers, [0, 1], Shelf())
    desk.run(diary=diary)
    [request] = desk.app.requests
    answer_all(desk.app, approved=True)
    assert desk.run(diary=diary)[2]["outs"][1] == request.state["draft"]
    assert set(diary.events().values()) == {1}


def test_reduce_cannot_swallow_a_wait():
    def stubborn(state, states):
        try:
            return collect(state, states)
        except BaseException:
            return state.update(outs=[])

    for run in lambda app: app.run(), lambda app: asyncio.run(app.arun()):
        app = parent(map_reduce_action(Confirm(), State(), stubborn, [], ["outs"])).build()
        run(app)
        assert (len(app.requests), "outs" in app.state) == (1, False)


def test_earlier_siblings_of_another_kind_are_not_repeated_without_a_persister():
    calls = []
    noted = action([], ["out"])(lambda state: state.update(out=calls.append(1)))

    def app_after(others, are_listed):
        listed = [noted] * others + [Confirm()]
        actions = listed if are_listed else lambda *_: iter(listed)
        fan = map_reduce_action(actions, State(), collect, [], ["outs"], max_concurrency=1)
        return parent(fan).build()

    for others, are_listed in (256, False), (300, True):
        calls.clear()
        (app := app_after(others, are_listed)).run()
        answer_all(app, sure=True)
        assert (app.run()[2]["outs"][-1], len(calls)) == (True, others)
    with pytest.raises(ActionError, match="add a persister"):
        app_after(300, False).run()


def test_a_task_that_is_run_by_hand_cannot_wait():
    context = ApplicationContext("parent", None, 0)
    assert SubGraphTask(square, {}, State({"n": 2})).run(context)["out"] == 4
    with pytest.raises(ActionError, match="cannot wait for an answer here"):
        SubGraphTask(Confirm(), {}, State()).run(context)


def test_a_tracker_alone_keeps_children_waiting(diary, tmp_path):
    def built():
        tracker = LocalTrackingClient("project", storage_dir=tmp_path / "runs")
        builder = ApplicationBuilder().with_actions(fan=Fan(researchers())).with_tracker(tracker)
        builder.with_identifiers("app").initialize_from(tracker, True, {"ns": [0, 1]}, "fan")
        return builder.build()

    built().run(inputs={"diary": diary})
    [request] = built().requests
    answer_all(built(), approved=True)
    assert built().run(inputs={"diary": diary})[2]["outs"][1] == request.state["draft"]
    assert set(diary.events().values()) == {1}


def test_a_child_that_was_waiting_starts_again_when_it_is_given_other_work(diary, persister):
    sub = as_subgraph(researcher())
    (app := resumed(sub, persister, {"n": 1})).run(inputs={"diary": diary})
    app.update_state(app.state.update(n=3))
    (app := resumed(sub, persister)).run(inputs={"diary": diary})
    [request] = app.requests
    answer_all(app, approved=True)
    assert resumed(sub, persister).run(inputs={"diary": diary})[2]["out"] == request.state["draft"]
    assert diary.events() == {"write 1": 1, "write 3": 1, "publish 3": 1}


@action(reads=["draft"], writes=["out"])
def send(state, client, customer):
    return state.update(out=(customer, state["draft"]))


@pytest.mark.parametrize("how", ["bound", "input"])
@pytest.mark.parametrize("later", ["cab", "abc", "dcba", "ca"])
def test_a_child_gets_its_own_task_again_in_whatever_order_they_come(how, later, persister):
    class Letters(TaskBasedParallelAction):
        reads, writes, reduce = [], ["outs"], staticmethod(collect)

        def __init__(self, customers):
            self.customers = customers

        def tasks(self, state, context, inputs):
            for each in self.customers:
                bound, own = ({"customer": each}, {})[:: 1 if how == "bound" else -1]
                sending = send.bind(client=Connected(), **bound)
                graph = GraphBuilder().with_actions(sending, ask=Confirm())
                runnable = RunnableGraph(graph.with_transitions(("ask", "send")).build(), "ask", [])
                yield SubGraphTask(runnable, inputs | own, State({"draft": f"Dear {each}"}))

    (app := resumed(Letters("abc"), persister)).run(inputs={"trace": 1})
    answer_all(app, sure=True)
    if len(later) < 3:
        with pytest.raises(InputError, match="has 2 children now, but had 3"):
            resumed(Letters(later), persister).run()
        later = "bca"
    (app := resumed(Letters(later), persister)).run(inputs={"trace": 2})
    answer_all(app, sure=True)
    state = resumed(Letters(later), persister).run()[2]
    assert state["outs"] == [(each, f"Dear {each}") for each in sorted(later)]
