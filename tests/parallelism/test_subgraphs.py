"""``subgraph``: its own state, its two maps, and where it runs."""

import asyncio
import copy
import gc
import pickle
import threading
import weakref
from typing import Annotated
from uuid import UUID, uuid4

import pytest
from pydantic import AfterValidator, BaseModel, Field, create_model, model_validator
from typing_extensions import TypedDict

from parallelism.agents import as_subgraph, researcher
from parallelism.kit import halvings, square
from typedburr import (
    ApplicationBuilder,
    GraphBuilder,
    Retry,
    State,
    action,
    on_error,
    subgraph,
)
from typedburr.errors import (
    ActionError,
    GraphError,
    InputError,
    MissingWriteError,
    StateTypeError,
)
from typedburr.events import StepFinished
from typedburr.parallelism import map_reduce_action
from typedburr.testing import run_action


class Desk(BaseModel):
    question: str = "why"
    notes: str = ""
    rounds: int = 0


class Research(BaseModel):
    topic: str = Field(max_length=10)
    summary: str = ""
    sources: list[str] = ["web"]


@action.pydantic(reads=["topic", "sources"], writes=["summary"])
def search(state: Research, depth: int = 1) -> Research:
    state.summary = f"{state.topic * depth} from {state.sources[0]}"
    return state


GRAPH = GraphBuilder().with_actions(search).build()
MAPS = {"reads": {"question": "topic"}, "writes": {"notes": "summary"}}


def app_of(sub, state=None, **values):
    builder = ApplicationBuilder().with_actions(sub=sub).with_entrypoint("sub")
    return builder.with_state(state, **values).build()


def alone(act, **options):
    return subgraph(GraphBuilder().with_actions(act=act).build(), "act", **options)


def test_the_child_has_its_models_defaults_and_the_keys_read_and_only_writes_come_back():
    app = app_of(subgraph(GRAPH, "search", model=Research, **MAPS), Desk())
    inner, outer = [e for e in app.events(inputs={"depth": "2"}) if type(e) is StepFinished]
    assert inner.state.data == Research(topic="why", summary="whywhy from web")
    assert (inner.path, outer.path, app.sequence_id) == ((("sub", 0),), (), 0)
    assert app.state.data == Desk(notes="whywhy from web")


def test_each_model_validates_what_it_is_given():
    with pytest.raises(StateTypeError) as caught:
        app_of(subgraph(GRAPH, "search", model=Research, **MAPS), Desk(question="?" * 11)).run()
    assert caught.value.key == "topic"
    wrong = subgraph(GRAPH, "search", model=Research, **MAPS | {"writes": {"rounds": "summary"}})
    with pytest.raises(StateTypeError) as caught:
        app_of(wrong, Desk()).run()
    assert (caught.value.action, caught.value.key) == ("sub", "rounds")


def test_without_a_model_the_parents_does_not_apply_inside():
    counting = action([], ["rounds"])(lambda state: state.update(rounds="many"))
    app = app_of(alone(counting, writes={"notes": "rounds"}), Desk())
    assert app.run()[2].data == Desk(notes="many")


def test_it_runs_to_its_halt_and_each_visit_starts_afresh():
    graph = halvings().graph
    sub = subgraph(graph, "halve", reads=["n"], writes=["out"], halt_after=["@tag:end"])
    builder = ApplicationBuilder().with_actions(sub=sub).with_transitions(("sub", "sub"))
    app = builder.with_entrypoint("sub").with_state(n=16).build()
    assert [app.step()[2].get_all() for _ in range(2)] == [{"n": 16, "out": 4}] * 2


def test_a_key_that_the_child_did_not_write_stays_as_it_was():
    sub = alone(action([], ["out"])(lambda state: state.wipe(delete=["out"])), writes=["out"])
    assert app_of(sub, out=1).run()[2] == {"out": 1}
    with pytest.raises(MissingWriteError):
        app_of(sub).run()


def test_it_runs_in_the_callers_thread_or_task():
    @action(reads=[], writes=["out"])
    def thread(state):
        return state.update(out=threading.get_ident())

    @action(reads=[], writes=["out"])
    async def task(state):
        return state.update(out=id(asyncio.current_task()))

    async def main():
        app = app_of(alone(task, writes=["out"]))
        async for _ in app.aevents():
            pass
        return app.state["out"] == id(asyncio.current_task())

    app = app_of(alone(thread, writes=["out"]))
    list(app.events())
    assert (app.state["out"], asyncio.run(main())) == (threading.get_ident(), True)
    with pytest.raises(ActionError, match=r"use arun\(\)"):
        app_of(alone(task)).run()


def test_it_takes_the_inputs_of_its_actions_and_no_others():
    with pytest.raises(InputError, match='did you mean "depth"'):
        app_of(subgraph(GRAPH, "search", model=Research, **MAPS), Desk()).run(inputs={"dpeth": 2})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"entrypoint": "serch"}, 'did you mean "search"'),
        ({"halt_after": ["serch"]}, 'did you mean "search"'),
        ({"reads": {"question": "topik"}}, 'did you mean "topic"'),
        ({"writes": {"notes": "sumary"}}, 'did you mean "summary"'),
        ({"writes": {"notes": "sumary"}, "model": None}, 'did you mean "summary"'),
        ({"writes": {"ntoes": "summary"}}, 'did you mean "notes"'),
        ({"reads": {"question": "topic", "notes": "topic"}}, "several keys"),
        ({"model": Desk}, '"topic" is not a field of Desk'),
        ({"graph": GraphBuilder()}, r"call \.build"),
    ],
)
def test_mistakes_are_found_before_it_runs(changes, message):
    arguments = {"graph": GRAPH, "entrypoint": "search", "model": Research, **MAPS}
    with pytest.raises(GraphError, match=message):
        app_of(subgraph(**arguments | changes), Desk())


def test_a_retry_goes_on_from_the_childs_last_saved_step(diary, persister):
    sub = as_subgraph(researcher(), retry=Retry(attempts=2, backoff=0))
    builder = app_of(sub, n=0).builder.with_state_persister(persister)
    diary.set_trap("publish 0")
    builder.build().run(inputs={"diary": diary})
    assert diary.events() == {"write 0": 1, "publish 0": 2}


def test_an_error_edge_of_the_parent_catches_the_childs_failure():
    rescue = action([], ["out"])(lambda state: state.update(out="rescued"))
    builder = app_of(alone(square, reads=["n"]), n="text").builder.with_actions(rescue=rescue)
    app = builder.with_transitions(("sub", "rescue", on_error(TypeError))).build()
    assert app.run()[2]["out"] == "rescued"


def test_sub_graphs_nest_deeply():
    sub = square
    for _ in range(30):
        sub = alone(sub, reads=["n"], writes=["out"])
    app = app_of(sub, n=3)
    assert max(len(event.path) for event in app.events()) == 30
    assert app.state["out"] == 9


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda app: pickle.loads(pickle.dumps(app))])
def test_a_copy_of_a_waiting_application_goes_on_by_itself(duplicate, diary):
    app = app_of(as_subgraph(researcher()), n=1)
    app.run(inputs={"diary": diary})
    [request], twin = app.requests, duplicate(app)
    twin.answer(request.id, {"approved": True})
    app.answer(request.id, {"approved": False})
    assert twin.run(inputs={"diary": diary})[2]["out"] == request.state["draft"]
    assert app.run()[2]["out"] == "discarded"


def test_it_can_be_tested_by_itself():
    sub = subgraph(GRAPH, "search", model=Research, **MAPS)
    assert run_action(sub, Desk()).state["notes"] == "why from web"
    assert sub.run_and_update(State({"question": "how"}))[1]["notes"] == "how from web"


Shouted = Annotated[str, AfterValidator(lambda text: text + "!")]


class Line(TypedDict):
    text: Shouted


class Talk(BaseModel):
    first: Line | None = None
    lines: list[Line] = Field(default=[], max_length=9)
    title: Shouted = ""


class Aside(BaseModel):
    said: list[Line] = Field(default_factory=list, max_length=9)
    title: Annotated[str, AfterValidator(str.upper)]
    count: int = 0

    @model_validator(mode="after")
    def counted(self):
        self.count = len(self.said)
        return self


def test_a_field_that_is_declared_as_the_parents_does_not_validate_its_value_again():
    look = action(["title"], [])(lambda state: state)
    maps = {"reads": {"lines": "said", "title": "title"}, "writes": {"lines": "said"}}
    app = app_of(alone(look, model=Aside, **maps), Talk(lines=[{"text": "a"}], title="b"))
    inner, outer = [each.state for each in app.events() if type(each) is StepFinished]
    assert inner == {"said": [{"text": "a!"}], "title": "B!", "count": 1}
    assert outer == {"first": None, "lines": [{"text": "a!"}], "title": "b!"}


class Job(BaseModel):
    id: UUID = Field(default_factory=uuid4)


def test_a_default_that_is_made_anew_does_not_make_a_failed_child_start_again(persister):
    @action(reads=["id"], writes=[])
    def begin(state):
        return state

    @action(reads=[], writes=[])
    def end(state, *, __context):
        if __context.sequence_id == 1:
            raise ConnectionError
        return state

    graph = GraphBuilder().with_actions(begin, end).with_transitions(("begin", "end")).build()
    builder = ApplicationBuilder().with_actions(sub=subgraph(graph, "begin", model=Job))
    app = builder.with_entrypoint("sub").with_state_persister(persister).build()
    events = []
    with pytest.raises(ConnectionError):
        events.extend(app.events())
    events.extend(app.events())
    first, last = [each for each in events if type(each) is StepFinished and each.path]
    assert (first.action, last.action, last.state["id"]) == ("begin", "end", first.state["id"])


def test_the_models_of_a_parent_and_its_children_are_freed():
    def run():
        outer, inner = (create_model(name, n=(int, 0)) for name in ("Outer", "Inner"))
        idle = action(["n"], [])(lambda state: state)
        fan = map_reduce_action(idle, State({"n": 1}), lambda state, _: state, [], [])
        for act in alone(idle, model=inner, reads=["n"]), fan:
            app_of(act, outer()).run()
        return weakref.ref(outer), weakref.ref(inner)

    alive = run()
    gc.collect()
    gc.collect()
    assert [each() for each in alive] == [None, None]
