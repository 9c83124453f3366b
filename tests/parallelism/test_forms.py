"""The ways to write a parallel action, and its own contract."""

import asyncio
import functools
import itertools
import threading
from dataclasses import dataclass

import pytest

from parallelism.kit import Fan, Negate, aouts, async_square, identify, outs, parent, scale, square
from typedburr import ApplicationContext, GraphBuilder, State, action, streaming_action
from typedburr.errors import (
    ActionError,
    GraphError,
    InputError,
    MissingWriteError,
    StateTypeError,
    UndeclaredReadError,
    UndeclaredWriteError,
)
from typedburr.parallelism import (
    MapActions,
    MapActionsAndStates,
    RunnableGraph,
    SubGraphTask,
    TaskBasedParallelAction,
    map_reduce_action,
)

pytestmark = pytest.mark.usefixtures("no_thread_is_left")


def collect(state, states):
    return state.update(outs=[each["out"] for each in states])


async def collect_async(state, states):
    return state.update(outs=[each["out"] async for each in states])


def each_n(state, context, inputs):
    return [state.update(n=n) for n in state["ns"]]


def as_list(items):
    return lambda *arguments: list(items(*arguments))


def as_generator(items):
    def method(*arguments):
        yield from items(*arguments)

    return method


def as_coroutine(items):
    async def method(*arguments):
        return items(*arguments)

    return method


def as_async_generator(items):
    async def method(*arguments):
        for item in items(*arguments):
            await asyncio.sleep(0)
            yield item

    return method


FORMS = [as_list, as_generator, as_coroutine, as_async_generator]


@pytest.mark.parametrize(
    ("actions", "states", "reduce"), list(itertools.product(FORMS, FORMS, [collect, collect_async]))
)
def test_each_method_is_sync_or_async_by_itself(actions, states, reduce):
    parts = actions(lambda *_: [square, Negate()]), states(each_n), reduce
    members = dict(zip(["actions", "states", "reduce"], map(staticmethod, parts), strict=True))
    declared = {"reads": ["ns"], "writes": ["outs"]}
    is_async = reduce is collect_async or not {actions, states} <= {as_list, as_generator}
    by_class = type("Both", (MapActionsAndStates,), members | declared)()
    for fan in by_class, map_reduce_action(*parts, **declared, inputs=[]):
        assert fan.is_async() is is_async
        assert asyncio.run(aouts(parent(fan, [2, 3]))) == [4, 9, -2, -3]
        if is_async:
            with pytest.raises(ActionError, match="arun"):
                outs(parent(fan, [2, 3]))
        else:
            assert outs(parent(fan, [2, 3])) == [4, 9, -2, -3]


@pytest.mark.parametrize(
    "child",
    [square, [square], RunnableGraph.create(square), lambda *_: square, iter([square])],
    ids=["action", "list", "graph", "function", "iterator"],
)
@pytest.mark.parametrize(
    "state", [State({"n": 3}), [{"n": 3}], lambda state, *_: state.update(n=3)], ids=type
)
def test_map_reduce_action_takes_items_lists_and_functions(child, state):
    child = iter([square]) if hasattr(child, "__next__") else child
    fan = map_reduce_action(action=child, state=state, reducer=collect, reads=[], writes=["outs"])
    assert outs(parent(fan)) == outs(parent(fan)) == [9]


def test_the_inputs_that_are_listed_are_required_and_others_are_taken_too():
    class Listing(Fan):
        @property
        def inputs(self):
            return [*super().inputs, "factor"]

    for fan in (
        Listing(scale),
        map_reduce_action(scale, each_n, collect, ["ns"], ["outs"], ["factor"]),
    ):
        assert outs(parent(fan, [2]), factor=3, offset=1) == [7]
        with pytest.raises(InputError, match='"fan" needs the input "factor"'):
            outs(parent(fan, [2]))


class Variants(MapActions):
    reads = ["n"]
    writes = ["outs"]

    def actions(self, state, context, inputs):
        for factor in inputs["factors"]:
            yield scale.bind(factor=factor)

    def reduce(self, state, states):
        return collect(state, states)


def test_map_actions_starts_from_the_keys_that_it_reads_or_from_its_state():
    class Shifted(Variants):
        async def state(self, state, inputs):
            return state.increment(n=1)

    assert outs(parent(Variants(), n=5), factors=[1, 2]) == [5, 10]
    assert asyncio.run(aouts(parent(Shifted(), n=5), factors=[1, 2])) == [6, 12]


def test_a_child_has_only_the_visible_keys_and_those_set_for_it():
    def keys(state, states):
        return state.update(outs=[sorted(each) for each in states])

    fan = map_reduce_action(square, each_n, keys, ["ns"], ["outs"])
    assert outs(parent(fan, [1], secret="kept")) == [["n", "ns", "out"]]


def test_an_append_for_a_child_does_not_reach_the_parents_hidden_list():
    def keep(state, states):
        return state.update(outs=[each["log"] for each in states])

    fan = map_reduce_action(square, lambda s, *_: s.update(n=1).append(log=2), keep, [], ["outs"])
    state = parent(fan, log=[1]).build().step()[2]
    assert (state["outs"], state["log"]) == ([[2]], [1])


def test_async_and_sync_children_mix_and_only_the_async_run_on_the_loop():
    @action(reads=[], writes=["out"])
    def plain(state):
        return state.update(out=threading.current_thread() is threading.main_thread())

    @action(reads=[], writes=["out"])
    async def awaited(state):
        return plain(state)

    fan = map_reduce_action([plain, awaited], State(), collect, [], ["outs"])
    assert asyncio.run(aouts(parent(fan))) == [False, True]
    with pytest.raises(ActionError, match="cannot run an async child"):
        outs(parent(fan))


def test_a_sync_call_works_inside_a_running_loop():
    async def notebook():
        return outs(parent(Fan(square), [2]))

    assert asyncio.run(notebook()) == [4]


def test_a_decorated_async_reduce_is_still_async():
    @functools.wraps(collect_async)
    def logged(state, states):
        return collect_async(state, states)

    fan = map_reduce_action(async_square, each_n, logged, ["ns"], ["outs"])
    assert asyncio.run(aouts(parent(fan, [2]))) == [4]


def test_is_async_may_be_a_property_and_action_may_yield():
    class Manual(Fan):
        @property
        def is_async(self):
            return True

        async def action(self, state, inputs):
            yield async_square

    assert asyncio.run(aouts(parent(Manual(None), [2]))) == [4]


def test_a_decorated_function_can_be_named():
    children = [identify.with_name("who"), scale.bind(factor=2).with_name("double")]

    def names(state, states):
        return state.update(outs=[each["__PRIOR_STEP"] for each in states])

    fan = map_reduce_action(children, State({"n": 1}), names, [], ["outs"])
    assert outs(parent(fan)) == ["who", "double"]


def test_a_streaming_child_runs_to_its_end():
    @streaming_action(reads=["n"], writes=["out"])
    def spell(state):
        yield "a", None
        yield {}, state.update(out=state["n"])

    assert outs(parent(Fan(spell), [1, 2])) == [1, 2]


class Tasks(TaskBasedParallelAction):
    reads = []
    writes = ["outs"]

    def __init__(self, *given):
        super().__init__()
        self.given = given

    def tasks(self, state, context, inputs):
        yield from self.given

    def reduce(self, state, states):
        return collect(state, states)


def test_a_task_has_its_own_graph_inputs_state_and_id():
    fan = Tasks(
        SubGraphTask(RunnableGraph.create(scale), {"factor": 2, "spare": 0}, State({"n": 4}), "a"),
        SubGraphTask(RunnableGraph.create(identify), {}, State(), application_id="b"),
    )
    assert outs(parent(fan).with_identifiers(partition_key="p"), offset=1) == [8, ("b", "p")]


def test_a_subclass_of_the_task_can_catch_its_failure():
    class Forgiving(SubGraphTask):
        def run(self, parent_context):
            try:
                return super().run(parent_context)
            except TypeError:
                return State({"out": None})

    tasks = [Forgiving(RunnableGraph.create(square), {}, State({"n": n})) for n in (2, "x", 3)]
    assert outs(parent(Tasks(*tasks))) == [4, None, 9]


def test_a_task_can_be_run_by_itself():
    context = ApplicationContext("parent", None, 0)
    task = SubGraphTask(RunnableGraph.create(square), {}, State({"n": 3}))
    assert task.run(context) == asyncio.run(task.arun(context)) == {"n": 3, "out": 9}


def test_run_and_update_can_be_wrapped():
    class Counting(Fan):
        def run_and_update(self, state, **run_kwargs):
            _, state = super().run_and_update(state, **run_kwargs)
            return {"count": len(state["outs"])}, state

    assert parent(Counting(square), [1, 2]).build().step()[1] == {"count": 2}


def test_the_action_may_be_a_frozen_dataclass():
    @dataclass(frozen=True)
    class Frozen(Variants):
        max_concurrency: int = 2

    assert outs(parent(Frozen(), n=2), factors=[3]) == [6]


def test_children_run_even_if_reduce_ignores_them():
    seen = []

    @action(reads=["n"], writes=[])
    def effect(state):
        seen.append(state["n"])
        return state

    fan = map_reduce_action(
        effect, each_n, lambda state, _: state.update(outs=[]), ["ns"], ["outs"]
    )
    outs(parent(fan, range(100)))
    asyncio.run(aouts(parent(fan, range(100, 200))))
    assert sorted(seen) == list(range(200))


@pytest.mark.parametrize(
    ("states", "reduce", "error"),
    [
        (lambda state, *_: [State({"n": state["other"]})], collect, UndeclaredReadError),
        (each_n, lambda state, _: state.update(outs=state["other"]), UndeclaredReadError),
        (each_n, lambda state, states: state.merge(next(states)), UndeclaredWriteError),
        (each_n, lambda state, states: state, MissingWriteError),
        (each_n, lambda state, states: list(states), ActionError),
        (lambda *_: [3], collect, StateTypeError),
    ],
)
def test_its_own_methods_are_under_the_contract(states, reduce, error):
    app = parent(map_reduce_action(square, states, reduce, ["ns"], ["outs"]), [1], other=1).build()
    with pytest.raises(error) as caught:
        app.step()
    assert caught.value.action == "fan"
    assert app.state == {"ns": [1], "other": 1}


def test_build_finds_a_breach_in_a_method():
    class Nosy(Fan):
        def states(self, state, context, inputs):
            yield State({"n": state["other"]})

    with pytest.raises(UndeclaredReadError, match='"other"'):
        parent(Nosy(square)).build()


GRAPH = GraphBuilder().with_actions(square).build()


@pytest.mark.parametrize(
    ("fan", "error", "message"),
    [
        (Fan(GRAPH), GraphError, "RunnableGraph"),
        (Fan(print), ActionError, "@action"),
        (Fan(RunnableGraph(GRAPH, "sqare", ["square"])), GraphError, 'did you mean "square"'),
        (Fan(RunnableGraph(GRAPH, "square", ["sqare"])), GraphError, 'did you mean "square"'),
        (Fan(square, max_concurrency=0), ActionError, "max_concurrency"),
        (Tasks(square), ActionError, "SubGraphTask"),
        (Tasks(SubGraphTask(square, {}, State(), tracker="local")), ActionError, '"cascade"'),
        (Tasks(SubGraphTask(square, {}, State(), application_id=1)), InputError, "application_id"),
    ],
)
def test_mistakes_get_their_remedy(fan, error, message):
    with pytest.raises(error, match=message):
        outs(parent(fan, [1]))


def test_a_factory_that_gives_no_executor_is_refused():
    with pytest.raises(InputError, match="executor"):
        outs(parent(Fan(square), [1]).with_parallel_executor(lambda: None))
