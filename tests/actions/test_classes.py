"""Class-based actions, and the built-in ones."""

import dataclasses
import functools
import pickle

import pytest

from application.harness import alone
from typedburr import Action, ApplicationBuilder, Input, Result, SingleStepAction, State, action
from typedburr.errors import ActionError, InputError


class Adds(Action):
    def run(self, state, amount, times=1):
        return {"count": state["count"] + amount * times}

    def update(self, result, state):
        return state.update(**result)


class ByAttributes(Adds):
    reads = ["count"]
    writes = ("count",)


class ByProperties(Adds):
    reads = property(lambda self: ["count"])
    writes = property(lambda self: {"count"})


class ByInit(Adds):
    def __init__(self):
        super().__init__()
        self.reads = self.writes = ["count"]


@dataclasses.dataclass
class ByFields(Adds):
    reads: list[str]
    writes: list[str]


@dataclasses.dataclass(frozen=True, slots=True)
class ByFrozenFields(Adds):
    reads: tuple[str, ...] = ("count",)
    writes: tuple[str, ...] = ("count",)


class InOneStep(SingleStepAction):
    reads = writes = ["count"]

    def run_and_update(self, state, amount, times=1):
        state = state.increment(count=amount * times)
        return state.get_all(), state


@pytest.mark.parametrize(
    "act",
    [
        ByAttributes(),
        ByProperties(),
        ByInit(),
        ByFields(["count"], ["count"]),
        ByFrozenFields(),
        InOneStep(),
    ],
    ids=lambda act: type(act).__name__,
)
def test_every_way_to_declare_a_class_works_alike(act):
    for each in (act, pickle.loads(pickle.dumps(act))):
        taken, result, state = alone(each, count=1).step({"amount": 2, "times": 3})
        assert (taken.name, type(taken)) == ("act", type(act))
        assert result == state == {"count": 7}
    assert act.inputs == (["amount"], ["times"])
    with pytest.raises(InputError, match='needs the input "amount"'):
        alone(act, count=1).step()


def test_one_instance_can_be_registered_under_two_names():
    act = ByAttributes()
    builder = ApplicationBuilder().with_actions(act.with_name("first"), second=act)
    app = builder.with_entrypoint("first").build()
    assert ([each.name for each in app.graph.actions], act.name) == (["first", "second"], "")


class Echo(Action):
    reads = writes = ()

    def __init__(self, inputs):
        self.inputs = inputs

    def run(self, state, **inputs):
        return inputs

    def update(self, result, state):
        return state


def test_listed_inputs_take_the_place_of_the_signature():
    assert alone(Echo(["a"])).step({"a": 1})[1] == {"a": 1}
    assert alone(Echo((["a"], ["b", "c"]))).step({"a": 1, "b": 2})[1] == {"a": 1, "b": 2}
    for listed, inputs in ((["a"], {}), (["a"], {"a": 1, "b": 2}), ([], {"a": 1})):
        with pytest.raises(InputError):
            alone(Echo(listed)).step(inputs)


def test_result_gives_the_keys_that_exist_and_changes_nothing():
    _, result, state = alone(Result("items", "absent"), items=[1], other=2).step()
    assert result == {"items": [1]}
    result["items"].append(2)
    assert state == {"items": [1], "other": 2}


def test_input_writes_its_inputs():
    inputs = {"state": 1, "self": 2}
    assert alone(Input("state", "self")).step(inputs)[1:] == (inputs, inputs)
    with pytest.raises(InputError, match='"self"'):
        alone(Input("state", "self")).step({"state": 1})


def test_run_has_to_return_a_dict():
    class Forgets(ByAttributes):
        def run(self, state):
            pass

    with pytest.raises(ActionError, match="returned None as its result"):
        alone(Forgets()).step()


def test_a_single_step_action_has_no_separate_parts():
    with pytest.raises(ActionError, match="run_and_update"):
        InOneStep().run(State())


class NamesItself(ByAttributes):
    name = "fixed"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (lambda state: state, "decorate the function"),
        (ByAttributes, r"pass an instance, ByAttributes\(\)"),
        (functools.partial(action([], [])(lambda state, n: state), n=1), r"\.bind\(\)"),
        ([ByAttributes()], "unpack"),
        (Adds(), "needs reads"),
        (Echo("name"), "needs inputs"),
        (NamesItself(), "defines its own"),
    ],
)
def test_what_cannot_be_registered_is_explained(given, message):
    with pytest.raises(ActionError, match=message):
        ApplicationBuilder().with_actions(act=given)


def test_an_instance_needs_a_name():
    with pytest.raises(ActionError, match=r"name=Result\("):
        ApplicationBuilder().with_actions(Result("count"))


def test_a_name_cannot_pass_for_a_tag():
    with pytest.raises(ActionError, match="stands for a tag"):
        ApplicationBuilder().with_actions(**{"@tag:last": Result()})


def test_tags_can_be_added_to_the_inherited_ones():
    class Tagged(ByAttributes):
        @property
        def tags(self):
            return super().tags + ["math"]  # noqa: RUF005

    assert alone(Tagged()).graph.get_actions_by_tag("math")[0].name == "act"


def test_an_error_in_a_declaring_property_is_not_hidden():
    class Misspelt(ByAttributes):
        reads = property(lambda self: self.wrties)

    with pytest.raises(AttributeError, match="wrties"):
        alone(Misspelt())


def test_a_subclass_may_use_everyday_private_names():
    class Busy(SingleStepAction):
        reads = writes = []

        def __init__(self):
            self._timeout = self._retry = self._parameters = self._source = self.streaming = 30

        def _finish(self): ...
        def _entry(self): ...

        def run_and_update(self, state):
            return {"timeout": self._timeout}, state

    app = ApplicationBuilder().with_actions(busy=Busy()).with_entrypoint("busy").build()
    assert app.step()[1] == {"timeout": 30}
