"""Inputs that are annotated as plain data are validated, and all others are left alone."""

import enum
import gc
import subprocess
import sys
import textwrap
import threading
import weakref
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal, NewType, Optional

import pytest
from pydantic import BaseModel, Field
from typing_extensions import TypeAliasType, TypedDict

from typedburr import Action, ApplicationBuilder, Result, State, action
from typedburr.errors import InputError
from typedburr.testing import run_action


class Colour(enum.Enum):
    RED = "red"


class Name(enum.StrEnum):
    TEA = "tea"


class Order(BaseModel):
    count: int


class Message(TypedDict):
    role: str


Tree = TypeAliasType("Tree", "list[Tree] | int")


def arrived(annotation, value, default=...):
    def take(state, it):
        return {"it": it}, state

    take.__annotations__ = {"it": annotation}
    take.__defaults__ = None if default is ... else (default,)
    return run_action(action(reads=[], writes=[])(take), inputs={"it": value}).result["it"]


@pytest.mark.parametrize(
    ("annotation", "given", "expected"),
    [
        (bool, "false", False),
        (bool, 1, True),
        (int, "3", 3),
        (int, 3.0, 3),
        (float, "0.5", 0.5),
        (Decimal, "1.10", Decimal("1.10")),
        (Optional[bool], "no", False),  # noqa: UP045
        ("bool | None", "off", False),
        (Colour, "red", Colour.RED),
        (Order, {"count": "2"}, Order(count=2)),
        ("list[Order]", [{"count": 2}], [Order(count=2)]),
        (list[int], ("1", 2), [1, 2]),
        (dict[int, bool], {"1": "true"}, {1: True}),
        (tuple[int, ...], [1], (1,)),
        (set[int], ["1"], {1}),
        (NewType("Cents", int), "5", 5),
        (TypeAliasType("Flag", bool), "false", False),
    ],
)
def test_a_value_is_converted(annotation, given, expected):
    got = arrived(annotation, given)
    assert (got, type(got), repr(got)) == (expected, type(expected), repr(expected))


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (float, 10**6),
        (int, True),
        (str, Name.TEA),
        (Order, Order(count=1)),
        (list[Order], [Order(count=1)]),
        (list[float], [1, float("nan")]),
        (list[str], State({"k": ["a"]})["k"]),
        (dict[str, list[int]], OrderedDict(a=[1])),
        (Mapping[str, int], State({"a": 1})),
        (Sequence[str], ("a",)),
        (set[int], {1}),
        (Literal["a"] | list[int], [1]),
        (Annotated[list[int], Field(min_length=1)], [1]),
        # Not plain data:
        (Any, "false"),
        (dict[str, Any], [1]),
        (Message, {"other": 1}),
        (list[Message], [{"role": 1}]),
        (Iterable[int], iter(["1"])),
        (type(threading.Lock()), "a stand-in"),
        (int | threading.Thread, "3"),
        ("NotImported", "3"),
        ("list[NotImported]", "3"),
        ("not even ( Python", "3"),
        ("Order.no_such_part", "3"),
        (["a", "list"], "3"),
        (Tree, [[1]]),
    ],
)
def test_a_value_that_fits_or_is_not_checked_arrives_as_the_same_object(annotation, value):
    assert arrived(annotation, value) is value


def test_the_default_arrives_though_it_does_not_fit():
    assert arrived(int, None, default=None) is None


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (bool, "private"),
        (int, None),
        (str, 5),
        (Literal["a", "b"], "private"),
        (Order, {"count": "private"}),
        (dict[str, int], {"private": "private"}),
        (Annotated[int, Field(gt=0)], 0),
    ],
)
def test_a_misfit_is_refused_without_being_quoted(annotation, value):
    with pytest.raises(InputError, match='"it" of action "take"') as refusal:
        arrived(annotation, value)
    assert "private" not in str(refusal.value) and refusal.value.__context__ is None
    assert (refusal.value.action, refusal.value.key) == ("take", "it")


def test_a_bound_value_is_no_input():
    @action(reads=[], writes=[])
    def take(state, order: Order, flag: "bool", client: "OnlyForCheckers" = None):  # noqa: F821
        return {"got": (order, flag)}, state

    outcome = run_action(take.bind(order="a stand-in"), inputs={"flag": "no"})
    assert outcome.result["got"] == ("a stand-in", False)


def test_a_class_has_its_inputs_validated_and_is_not_kept_alive_by_that():
    class Take(Action):
        reads, writes = [], []

        def run(self, state, count: int):
            return {"count": count, "kind": __class__.__name__}

        def update(self, result, state):
            return state

    assert run_action(Take(), inputs={"count": "3"}).result["count"] == 3
    alive = weakref.ref(Take)
    del Take
    gc.collect()
    assert alive() is None


def test_an_input_that_fits_does_not_import_pydantic():
    program = """
        import sys
        from typedburr import ApplicationBuilder, action
        @action(reads=[], writes=[])
        def take(state, text: str, limit: int | None = None):
            return state
        app = ApplicationBuilder().with_actions(take).with_entrypoint("take").build()
        app.run(inputs={"text": "hi", "limit": 3})
        assert "pydantic" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are deferred from 3.14")
def test_deferred_annotations_that_cannot_be_evaluated_do_no_harm():
    from typedburr.lifecycle import PreRunStepHook
    from typedburr.tracing import trace

    class Hook(PreRunStepHook):
        def pre_run_step(self, *, state: Missing, **rest: Missing) -> Missing: ...  # noqa: F821

    @action.pydantic(reads=[], writes=["count"])
    @trace()
    def take(state: Order, client: Missing.Client, flag: bool) -> Missing:  # noqa: F821
        state.count = int(flag)
        return state

    outcome = run_action(take, {"count": 5}, {"client": 1, "flag": "no"}, [Hook()])
    assert outcome.state["count"] == 0


def test_what_is_attached_to_a_decorated_function_is_found_on_its_action():
    @action(reads=[], writes=[])
    def slow(state):
        return state

    slow.budget = 5
    app = ApplicationBuilder().with_actions(slow.bind()).with_entrypoint("slow").build()
    assert app.graph.get_action("slow").fn.budget == 5


def test_result_gives_only_its_own_keys_outside_a_step():
    assert Result("a", "absent").run(State({"a": 1, "b": 2})) == {"a": 1}
