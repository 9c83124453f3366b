"""What every error promises: names, a remedy, attributes, pickling, and no state values."""

import dataclasses
import pickle
import traceback

import pytest

import typedburr
from application.harness import Fields, alone, function, model_function
from state.kit import application, mapping_step
from typedburr import ApplicationBuilder, Input, Result, errors, when

SECRET = "swordfish".upper()


def stepping(reads, writes, body, kind=function, typed=False):
    values = {"count": 1, "secret": SECRET}
    state = Fields(**values) if typed else {**values, "items": [SECRET]}
    return lambda: alone(kind(reads, writes, body), state).step()


def looping(*transitions):
    builder = ApplicationBuilder().with_actions(act=Result()).with_transitions(*transitions)
    return builder.with_state(secret=SECRET).with_entrypoint("act").build()


def reentering():
    app = alone(function([], [], lambda state: app.step()), secret=SECRET)
    app.step()


ABOUT_ACT = {"action": "act"}
FAILURES = [
    (
        errors.UndeclaredReadError,
        stepping(["secret"], [], lambda s: s["secert"]),
        {**ABOUT_ACT, "key": "secert", "suggestion": "secret"},
    ),
    (
        errors.UndeclaredWriteError,
        stepping([], ["secret"], lambda s: s.update(secert=SECRET)),
        {**ABOUT_ACT, "key": "secert", "suggestion": "secret"},
    ),
    (errors.MissingWriteError, stepping([], ["late"], lambda s: s), {**ABOUT_ACT, "key": "late"}),
    (
        errors.MissingKeyError,
        stepping(["cuont"], [], lambda s: s["cuont"]),
        {**ABOUT_ACT, "key": "cuont", "suggestion": "count"},
    ),
    (
        errors.StateTypeError,
        stepping([], ["count"], lambda s: s.update(count=SECRET), typed=True),
        {**ABOUT_ACT, "key": "count"},
    ),
    (
        errors.StateTypeError,
        stepping([], ["count"], lambda s: s.model_copy(update={"count": SECRET}), model_function),
        {**ABOUT_ACT, "key": "count"},
    ),
    (
        errors.StateMutationError,
        stepping(["items"], [], lambda s: s["items"].append(SECRET)),
        {**ABOUT_ACT, "key": "items"},
    ),
    (errors.ActionError, stepping([], [], lambda s: (SECRET, s)), ABOUT_ACT),
    (errors.ApplicationBusyError, reentering, ABOUT_ACT),
    (
        errors.InputError,
        lambda: alone(Input("name")).step({"nmae": SECRET}),
        {"key": "nmae", "suggestion": "name"},
    ),
    (errors.InputError, lambda: alone(Input("name")).step(), {**ABOUT_ACT, "key": "name"}),
    (
        errors.GraphError,
        lambda: looping(("act", "atc"), ("other", "act")),
        {"edge": ("act", "atc"), "suggestion": "act"},
    ),
    (
        errors.ConditionKeyError,
        lambda: looping(("act", "act", when(secert=1))).run(),
        {"edge": ("act", "act"), "key": "secert", "suggestion": "secret"},
    ),
    (errors.StepLimitError, lambda: looping(("act", "act")).run(max_steps=2), ABOUT_ACT),
]


@pytest.fixture(params=FAILURES, ids=lambda failure: failure[0].__name__)
def failure(request):
    kind, provoke, facts = request.param
    with pytest.raises(kind) as caught:
        provoke()
    return caught.value, facts


def test_an_error_carries_its_facts_and_says_them(failure):
    error, facts = failure
    assert {name: getattr(error, name) for name in facts} == facts
    said = "".join(traceback.format_exception_only(error))
    for fact in facts.values():
        assert all(f'"{word}"' in said for word in ([fact] if isinstance(fact, str) else fact))
    assert error.remedy
    assert error.remedy in said


def test_an_error_survives_pickling(failure):
    error, facts = failure
    restored = pickle.loads(pickle.dumps(error))
    assert (type(restored), str(restored)) == (type(error), str(error))
    for name in (*facts, "remedy", "__notes__"):
        assert getattr(restored, name, None) == getattr(error, name, None)


def test_an_error_holds_no_state_value(failure, caplog):
    error, _ = failure
    assert SECRET not in "".join([*traceback.format_exception(error), repr(error), caplog.text])
    assert SECRET.encode() not in pickle.dumps(error)


def test_every_error_is_ours_and_a_value_error_where_burr_raises_one():
    assert all(issubclass(getattr(errors, name), errors.TypedBurrError) for name in errors.__all__)
    breaches = errors.UndeclaredReadError, errors.UndeclaredWriteError, errors.MissingWriteError
    assert all(issubclass(kind, errors.ContractError) for kind in breaches)
    others = errors.ContractError, errors.GraphError, errors.InputError, errors.StateTypeError
    assert all(issubclass(kind, ValueError) for kind in others)


def test_an_exception_that_refuses_attributes_passes_through_too():
    @dataclasses.dataclass(frozen=True)
    class Refusal(Exception):
        code: int

    def fail(state):
        raise Refusal(7)

    with pytest.raises(Refusal) as caught:
        alone(function([], [], fail)).step()
    assert caught.value.__notes__ == ['Raised in action "act", at step 0']


def test_an_error_in_a_nested_application_keeps_its_action_and_gets_both_notes():
    builder = ApplicationBuilder().with_actions(inner=Input("name")).with_entrypoint("inner")
    with pytest.raises(errors.InputError) as caught:
        alone(function([], [], lambda state: builder.build().step())).step()
    assert caught.value.action == "inner"
    assert caught.value.__notes__ == [
        f'Raised in action "{n}", at step 0' for n in ("inner", "act")
    ]


def test_the_package_exports_the_names_that_burr_users_import():
    names = """State action Action Function Reducer SingleStepAction Result Input Condition when
        expr lmda default Graph GraphBuilder Application ApplicationBuilder ApplicationContext
        TypingSystem PydanticTypingSystem""".split()
    assert set(names) <= set(typedburr.__all__)
    assert all(hasattr(typedburr, name) for name in typedburr.__all__)


@pytest.mark.parametrize("method", ["step", "run"])
def test_an_actions_stop_iteration_passes_through_as_itself(method):
    app = application({}, mapping_step(lambda state: next(iter([]))))
    with pytest.raises(StopIteration):
        getattr(app, method)()
