"""``@action``: calling, binding, wrapping and pickling a decorated function."""

import asyncio
import copy
import enum
import functools
import inspect
import pickle

import pytest

from application import harness
from application.harness import Fields, alone
from typedburr import ApplicationBuilder, State, action, lmda, when
from typedburr.errors import ActionError, InputError


@action(reads=["count"], writes=["count"], tags=["math"])
def add(state: State, amount: int, times: int = 1) -> State:
    """Add to the count."""
    return state.update(count=state["count"] + amount * times)


@action(reads=["count"], writes=["count"])
async def add_later(state: State, amount: int = 1) -> State:
    await asyncio.sleep(0)
    return state.update(count=state["count"] + amount)


@action.pydantic(reads=[], writes=["count"])
def add_to_model(state: Fields, amount: int) -> Fields:
    state.count += amount
    return state


def test_it_stays_callable_with_its_signature():
    assert add(State({"count": 1}), 2, times=3) == {"count": 7}
    assert add_to_model(Fields(), 2) == Fields(count=2)
    assert list(inspect.signature(add).parameters) == ["state", "amount", "times"]
    assert (add.__name__, add.__doc__, add.__module__) == ("add", "Add to the count.", __name__)
    assert inspect.iscoroutinefunction(add_later)
    assert not inspect.iscoroutinefunction(add)


def test_the_registered_action_shows_its_declaration():
    act = ApplicationBuilder().with_actions(add).with_entrypoint("add").build().get_next_action()
    assert (act.name, act.reads, act.writes, act.tags) == ("add", ["count"], ["count"], ["math"])
    assert act.inputs == (["amount"], ["times"])
    assert act.optional_and_required_inputs == ({"amount"}, {"times"})
    assert (act.single_step, act.is_async(), repr(act)) == (True, False, "add: count -> count")


@pytest.mark.parametrize("function", [add, add_to_model, add_later])
def test_the_registered_action_can_be_run_by_hand(function):
    outcome = alone(function).get_next_action().run_and_update(State({"count": 1}), amount=2)
    assert (asyncio.run(outcome) if function is add_later else outcome) == ({}, {"count": 3})


def test_parameters_with_a_default_are_optional_inputs():
    assert alone(add, count=0).step({"amount": 2})[2]["count"] == 2
    assert alone(add, count=0).step({"amount": 2, "times": 3})[2]["count"] == 6


def test_bind_fixes_parameters_and_leaves_the_original_alone():
    bound = add.bind(amount=2).bind(times=3).bind(amount=5)
    assert alone(bound, count=0).step()[2] == bound(State({"count": 0})) == {"count": 15}
    with pytest.raises(InputError, match='needs the input "amount"'):
        alone(add, count=0).step()


def test_an_input_never_replaces_a_bound_parameter():
    @action(reads=[], writes=[])
    def echo(state: State, **inputs: int) -> tuple[dict, State]:
        return inputs, state

    builder = ApplicationBuilder().with_actions(echo.bind(amount=1), add).with_entrypoint("echo")
    assert builder.build().step({"amount": 2, "times": 3})[1] == {"amount": 1, "times": 3}


@pytest.mark.parametrize(("name", "suggestion"), [("amuont", "amount"), ("state", None)])
def test_binding_an_unknown_name_is_refused(name, suggestion):
    with pytest.raises(InputError) as caught:
        add.bind(**{name: 1})
    error = caught.value
    assert (error.action, error.key, error.suggestion) == ("add", name, suggestion)


def test_keys_inputs_and_actions_may_be_named_self_or_state():
    @action(reads=["self"], writes=["self", "state"])
    def odd(current: State, self: int, state: int) -> State:
        return current.update(self=current["self"] + self).append(state=state)

    app = (
        ApplicationBuilder()
        .with_actions(self=odd.bind(self=1))
        .with_transitions(("self", "self", when(self__lt=2)))
        .with_state(self=0)
        .with_entrypoint("self")
        .build()
    )
    assert app.run(inputs={"state": 5})[2] == {"self": 2, "state": [5, 5]}


class Word(str, enum.Enum):  # noqa: UP042  # unlike a StrEnum, it prints as Word.N
    N = "count"
    STEP = "bump"


def test_enum_members_serve_as_keys_tags_and_names():
    @action(reads=[Word.N], writes=[Word.N], tags=[Word.N])
    def bump(state: State) -> State:
        return state.update(**{Word.N: state.get(Word.N, 0) + 1})

    again = lmda(lambda state: state[Word.N] < 2, [Word.N]) | when(**{Word.N: 2})
    app = (
        ApplicationBuilder()
        .with_actions(**{Word.STEP: bump})
        .with_transitions((Word.STEP, Word.STEP, again))
        .with_entrypoint(Word.STEP)
        .build()
    )
    act, _, state = app.run()
    assert State.deserialize(state.serialize()) == {"count": 3}
    words = [act.name, state["__PRIOR_STEP"], *act.reads, *act.tags, *again.reads]
    assert list(map(str, words)) == ["bump", "bump", *["count"] * 3]


def recorded(calls):
    def decorate(fn):
        @functools.wraps(fn)
        def wrapper(*args, **kwargs):
            calls.append(kwargs)
            return fn(*args, **kwargs)

        return wrapper

    return decorate


def test_decorators_above_and_below_both_run():
    above, below = [], []

    @action(reads=[], writes=["count"])
    @recorded(below)
    def inner(state: State, amount: int, times: int) -> State:
        return state.update(count=amount * times)

    assert alone(recorded(above)(inner.bind(times=3))).step({"amount": 2})[2] == {"count": 6}
    assert above == below == [{"amount": 2, "times": 3}]


@pytest.mark.parametrize("kind", [harness.async_function, harness.async_model_function])
def test_a_plain_wrapper_may_hand_on_a_coroutine_to_an_async_call(kind):
    app = alone(recorded([])(kind([], [], lambda state: ({"n": 1}, state))))
    with pytest.raises(ActionError, match=r"returned a coroutine .* arun\(\)"):
        app.step()
    assert harness.astep(app)[1] == {"n": 1}


def test_a_plain_wrapper_may_run_an_async_function_to_its_end():
    @functools.wraps(add_later)
    def blocking(state):
        return asyncio.run(add_later(state))

    assert alone(blocking, count=1).step()[2] == {"count": 2}


class Scaler:
    def __init__(self, factor):
        self.factor = factor

    @action(reads=["count"], writes=["count"])
    def scale(self, state: State, plus: int = 0) -> State:
        return state.update(count=state["count"] * self.factor + plus)

    @action.pydantic(reads=[], writes=["count"])
    def scale_model(self, state: Fields, plus: int = 0) -> Fields:
        state.count = state.count * self.factor + plus
        return state

    @staticmethod
    @action(reads=["count"], writes=["count"])
    def triple(state: State, plus: int = 0) -> State:
        return state.update(count=state["count"] * 3 + plus)


@pytest.mark.parametrize("name", ["scale", "scale_model", "triple"])
def test_a_method_can_be_an_action(name):
    method = getattr(Scaler(3), name)
    assert alone(method, count=2).step({"plus": 1})[2] == {"count": 7}
    assert alone(method.bind(plus=2), count=2).step()[2] == {"count": 8}


def test_a_callable_object_can_be_an_action():
    class Doubler:
        async def __call__(self, state, by):
            return state.increment(count=2 * by)

    app = alone(action(reads=[], writes=["count"])(Doubler()))
    assert app.get_next_action().is_async()
    assert harness.astep(app, inputs={"by": 2})[2] == {"count": 4}


def test_a_decorated_function_pickles_by_name():
    assert pickle.loads(pickle.dumps(add)) is add


@pytest.mark.parametrize("clone", [lambda act: pickle.loads(pickle.dumps(act)), copy.deepcopy])
@pytest.mark.parametrize(
    "function", [add.bind(amount=4), add_to_model.bind(amount=4), Scaler(3).scale]
)
def test_bound_and_registered_actions_survive_pickling(function, clone):
    registered = clone(alone(function).get_next_action())
    assert registered.name == "act"
    for act in (clone(function), registered):
        assert alone(act, count=2).step()[2] == {"count": 6}


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ({"reads": "count", "writes": []}, r'write reads=\["name"\]'),
        ({"reads": [], "writes": [1]}, "list of strings"),
        ({"reads": [], "writes": [], "tags": "math"}, "tags"),
        ({"reads": [], "writes": ["__SEQUENCE_ID"]}, "start with __"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(declaration, message):
    with pytest.raises(ActionError, match=message):
        action(**declaration)(lambda state: state)


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda: None, "takes no state"), (lambda state, n, /: state, "can never be given")],
)
def test_a_signature_that_cannot_be_called_is_refused_at_once(function, message):
    with pytest.raises(ActionError, match=message):
        action(reads=[], writes=[])(function)


def test_a_result_has_to_be_a_dict():
    with pytest.raises(ActionError, match="returned a str as its result"):
        alone(harness.function([], [], lambda state: ("text", state))).step()


def test_a_model_style_action_takes_its_model_from_an_argument_or_the_application():
    def bump(state):
        return state.model_copy(update={"count": state.count + 1})

    bare = action.pydantic(reads=[], writes=["count"])(bump)
    told = action.pydantic(reads=[], writes=["count"], state_input_type=Fields)(bump)
    assert alone(bare, Fields()).step()[2]["count"] == alone(told).step()[2]["count"] == 1
    with pytest.raises(ActionError, match="has no model"):
        alone(bare).step()


def test_a_result_after_the_state_is_explained():
    with pytest.raises(ActionError, match=r"return \(result, state\)"):
        alone(harness.function([], [], lambda state: (state, {}))).step()
