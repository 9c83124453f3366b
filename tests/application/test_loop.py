"""The running methods: what they return, where they halt, and how they take inputs."""

import asyncio
import enum

import pytest

from application import harness
from application.harness import Fields, alone
from typedburr import ApplicationBuilder, Result, State, action, lmda, when
from typedburr.errors import ActionError, GraphError, InputError, StateTypeError, StepLimitError

every_method = pytest.mark.parametrize("method", harness.METHODS)
looping_methods = pytest.mark.parametrize("method", harness.LOOPING_METHODS)
returning_methods = pytest.mark.parametrize("method", [harness.run, harness.arun])


@action(reads=["count"], writes=["count"], tags=["work"])
def count(state: State, by: int = 1) -> tuple[dict, State]:
    return {"was": state["count"]}, state.increment(count=by)


@action(reads=[], writes=["late"])
def greet(state: State, name: str) -> State:
    return state.update(late=name)


def counting(condition=None, state=None, **actions):
    return (
        ApplicationBuilder()
        .with_actions(count, **{"done": Result("count"), **actions})
        .with_transitions(
            ("count", "count", when(count__lt=3) if condition is None else condition),
            ("count", "done"),
        )
        .with_state(state or {"count": 0})
        .with_entrypoint("count")
        .build()
    )


def shown(step):
    return step[0].name, step[1], step[2]["count"]


WHOLE_RUN = [*(("count", {"was": n}, n + 1) for n in range(3)), ("done", {"count": 3}, 3)]


@pytest.mark.parametrize("method", [harness.step, harness.astep])
def test_a_step_gives_action_result_and_state_and_then_none(method):
    app = counting()
    assert [shown(method(app)) for _ in range(4)] == WHOLE_RUN
    assert method(app) is None
    assert (app.has_next_action(), app.get_next_action(), app.sequence_id) == (False, None, 3)


def test_iterate_yields_each_step_and_returns_the_halt():
    assert list(map(shown, counting().iterate())) == WHOLE_RUN
    steps = counting().iterate(halt_before=["done"])
    assert [shown(next(steps)) for _ in range(3)] == WHOLE_RUN[:3]
    with pytest.raises(StopIteration) as stop:
        next(steps)
    assert shown(stop.value.value) == ("done", None, 3)


def test_aiterate_yields_each_step():
    async def collect():
        return [shown(step) async for step in counting().aiterate(halt_after=["done"])]

    assert asyncio.run(collect()) == WHOLE_RUN


def test_iterate_runs_no_step_until_it_is_asked_for_one():
    app = counting()
    steps = app.iterate()
    assert app.sequence_id is None
    next(steps)
    assert app.sequence_id == 0


class Name(enum.StrEnum):
    DONE = "done"


@returning_methods
@pytest.mark.parametrize(
    ("halts", "expected"),
    [
        ({}, WHOLE_RUN[-1]),
        ({"halt_after": ["count"]}, WHOLE_RUN[0]),
        ({"halt_after": ["@tag:work"]}, WHOLE_RUN[0]),
        ({"halt_before": ["done"]}, ("done", None, 3)),
        ({"halt_before": "done"}, ("done", None, 3)),
        ({"halt_before": {Name.DONE}}, ("done", None, 3)),
        ({"halt_before": ["count"]}, ("count", None, 1)),
        ({"halt_before": ["@tag:work"], "halt_after": ["count"]}, ("count", None, 1)),
    ],
)
def test_halting_is_tested_after_each_step_and_before_wins(method, halts, expected):
    assert shown(method(counting(), **halts)) == expected


@returning_methods
def test_a_run_with_nothing_left_gives_no_action_and_no_result(method):
    app = counting()
    app.run()
    assert method(app) == (None, None, {"count": 3})


@looping_methods
@pytest.mark.parametrize("role", ["halt_before", "halt_after"])
@pytest.mark.parametrize(
    ("name", "suggestion"), [("dnoe", "done"), ("@tag:wrok", "@tag:work"), (7, None)]
)
def test_an_unknown_halt_name_fails_before_any_step(method, role, name, suggestion):
    app = counting()
    with pytest.raises(GraphError, match=role) as caught:
        method(app, **{role: [name]})
    assert (caught.value.suggestion, app.sequence_id) == (suggestion, None)


def test_each_condition_is_evaluated_at_most_once_per_step():
    seen = []
    app = counting(lmda(lambda s: seen.append(s["count"]) or s["count"] < 3, ["count"]))
    for _ in app.iterate(halt_before=["done"]):
        assert app.has_next_action()
        assert app.get_next_action() is not None
    app.step()
    assert seen == [1, 2, 3]


def test_steps_are_numbered_from_zero_and_a_failed_one_uses_up_its_number():
    app = counting()
    assert app.step()[2]["__SEQUENCE_ID"] == app.sequence_id == 0
    with pytest.raises(InputError):
        app.step({"by": "one"})
    assert app.sequence_id == 1
    state = app.step()[2]
    assert (state["__SEQUENCE_ID"], state["__PRIOR_STEP"], state) == (2, "count", {"count": 2})


@looping_methods
def test_inputs_are_offered_to_every_step_of_that_call_only(method):
    app = counting(when(count__lt=9))
    with pytest.raises(StepLimitError):
        method(app, inputs={"by": 4}, max_steps=2)
    assert app.state["count"] == 8
    assert method(app)[2]["count"] == 9


@every_method
def test_an_input_for_a_later_action_is_accepted(method):
    assert method(counting(done=greet), inputs={"name": "Ada"})[2]["count"] in (1, 3)


@every_method
def test_a_missing_input_is_an_error_and_the_step_can_be_taken_again(method):
    app = alone(greet)
    with pytest.raises(InputError, match="halt_before") as caught:
        method(app)
    assert (caught.value.action, caught.value.key) == ("act", "name")
    assert method(app, inputs={"name": "Ada"})[2] == {"late": "Ada"}


@every_method
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"nmae": 1}, 'did you mean "name"'),
        ({"__context": 1}, "start with __"),
        ({3: 1}, "strings"),
        (["name"], "not a mapping"),
    ],
)
def test_inputs_that_nothing_takes_are_refused_before_any_step(method, inputs, message):
    app = alone(greet)
    with pytest.raises(InputError, match=message):
        method(app, inputs=inputs)
    assert app.sequence_id is None


def test_an_action_with_kwargs_accepts_any_input_but_the_reserved():
    @action(reads=[], writes=[])
    def echo(state: State, **inputs: object) -> tuple[dict, State]:
        return inputs, state

    assert alone(echo).step({"any": 1})[1] == {"any": 1}
    with pytest.raises(InputError):
        alone(echo).step({"__any": 1})


@looping_methods
def test_max_steps_raises_and_leaves_the_application_resumable(method):
    app = counting()
    with pytest.raises(StepLimitError) as caught:
        method(app, max_steps=3)
    assert (caught.value.action, app.sequence_id) == ("done", 2)
    assert shown(method(app, max_steps=1)) == WHOLE_RUN[-1]


def test_a_halt_on_the_last_allowed_step_is_no_error():
    assert shown(counting().run(halt_before=["done"], max_steps=3)) == ("done", None, 3)


@pytest.mark.parametrize("limit", [-1, 1.5, "3"])
def test_max_steps_is_a_count(limit):
    with pytest.raises(InputError, match="max_steps"):
        counting().run(max_steps=limit)


@pytest.mark.parametrize("method", harness.SYNC_METHODS)
@pytest.mark.parametrize("kind", [*harness.ASYNC_KINDS, harness.async_model_function])
def test_a_sync_call_is_refused_before_anything_runs_if_any_action_is_async(method, kind):
    app = counting(done=kind([], [], lambda state: state))
    with pytest.raises(ActionError, match=rf"use a{method.__name__}\(\)") as caught:
        method(app)
    assert (caught.value.action, app.sequence_id) == ("done", None)


def test_update_state_keeps_the_position_and_decides_the_next_action_anew():
    app = counting()
    app.step()
    assert app.get_next_action().name == "count"
    app.update_state(app.state.update(count=7))
    assert shown(app.step()) == ("done", {"count": 7}, 7)
    assert app.sequence_id == 1


def test_update_state_works_between_the_steps_of_iterate():
    app = counting()
    names = []
    for taken, _, state in app.iterate():
        names.append(taken.name)
        app.update_state(state.update(count=7))
    assert names == ["count", "done"]


def test_an_earlier_state_rewinds_the_position_but_not_the_numbering():
    app = counting()
    earlier = app.step()[2]
    app.run()
    app.update_state(earlier)
    assert (shown(app.step()), app.sequence_id) == (WHOLE_RUN[1], 4)


def test_update_state_is_validated_like_a_write():
    app = counting(state=Fields())
    app.update_state(app.state.update(count="2"))
    assert app.state.data == Fields(count=2)
    for wrong in (app.state.update(count="many"), State({"cuont": 1}), {"count": 1}):
        with pytest.raises(StateTypeError):
            app.update_state(wrong)
    assert app.state.data == Fields(count=2)


def test_update_state_refuses_a_position_that_the_graph_lacks():
    with pytest.raises(GraphError, match='"act"'):
        counting().update_state(alone(Result()).step()[2])


def test_reset_to_entrypoint_keeps_the_state_and_the_numbering():
    app = counting()
    app.run()
    app.reset_to_entrypoint()
    assert "__PRIOR_STEP" not in app.state
    assert (shown(app.step()), app.sequence_id) == (("count", {"was": 3}, 4), 4)
