"""Every write is validated by the model's fields, and nothing else is."""

import datetime as dt
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from typing import Annotated, Any, Generic, Literal, TypeVar
from uuid import UUID

import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    JsonValue,
    RootModel,
    WrapValidator,
    computed_field,
    create_model,
    field_validator,
)

from state.kit import (
    Message,
    Pair,
    appended,
    application,
    doubled,
    everything_said,
    mapping_step,
    picture,
    start,
    through_json,
    written,
)
from typedburr import PydanticTypingSystem, State, TypingSystem
from typedburr.errors import StateMutationError, StateTypeError, UndeclaredReadError
from typedburr.state import ExtendFields, SetFields

T = TypeVar("T")
Loud = Annotated[str, AfterValidator(lambda text: text + "!")]


class Chat(BaseModel):
    question: str
    turns: int = Field(0, ge=0, alias="turnCount")
    history: list[Message] = []

    @computed_field
    def size(self) -> int:
        return len(self.history)


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"


class Page(BaseModel, Generic[T]):
    items: list[T] = []


class Tree(BaseModel):
    type: str = ""
    children: list["Tree"] = []


Pet = Annotated[Cat | Dog, Field(discriminator="kind")]


def holding(annotation, default=..., **config):
    return create_model("Holder", k=(annotation, default), other=(int, 0), __config__=config)


def test_an_instance_types_the_application_and_data_is_that_model():
    state = written(Chat(question="q"), turns=2)
    assert state.typing_system.state_type() is Chat
    assert type(state.data) is Chat
    assert state.data == Chat(question="q", turnCount=2)
    assert state.data.model_dump() == {"question": "q", "turns": 2, "history": [], "size": 0}
    with pytest.raises(StateMutationError):
        state.data.turns = 3


def test_data_inside_an_action_obeys_the_contract():
    def run(fn):
        return application(Chat(question="q"), mapping_step(fn, ["question"], ["turns"])).step()[2]

    assert run(lambda state: state.update(turns=len(state.data.question)))["turns"] == 1
    assert run(lambda state: state.update(turns=state.update(turns=4).data.turns))["turns"] == 4
    with pytest.raises(UndeclaredReadError):
        run(lambda state: state.data.history)
    with pytest.raises(StateMutationError):
        run(lambda state: setattr(state.data, "turns", 1))


def test_the_initial_state_is_validated_and_gets_its_defaults():
    assert start(Chat, turns="2") == {"turns": 2, "history": []}
    with pytest.raises(StateTypeError, match="turns"):
        start(Chat, turns=-1)


def test_a_field_without_a_default_may_be_absent_until_it_is_written():
    assert "question" not in written({}, Chat, turns=1)
    assert written({}, Chat, question="q").data.question == "q"


def test_a_refused_write_leaves_the_state_as_it_was():
    step = mapping_step(
        lambda s: s.update(question="new").increment(turns=-1), [], ["question", "turns"]
    )
    app = application(Chat(question="q"), step)
    with pytest.raises(StateTypeError, match="greater than or equal to 0") as caught:
        app.step()
    assert (caught.value.key, caught.value.action) == ("turns", "step0")
    assert app.state == {"question": "q", "turns": 0, "history": []}


@pytest.mark.parametrize("key", ["turnCount", "size", "unheard_of"])
def test_a_key_that_is_no_field_is_refused(key):
    app = application(Chat(question="q"), mapping_step(lambda state: state))
    with pytest.raises(StateTypeError, match="not a field of Chat"):
        app.update_state(app.state.update(**{key: 1}))


def test_the_extras_of_an_instance_are_no_fields_either():
    with pytest.raises(ValueError, match="not a field of Holder"):
        written(holding(int, extra="allow")(k=1, stray=2), k=2)


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (int, "1"),
        (list[Message], [{"content": "a"}]),
        (Pet, {"kind": "dog"}),
        (list[Pet], [Cat(), {"kind": "dog"}]),
        (Page[int], {"items": ["1"]}),
        (Tree, {"type": "a", "children": [{"children": []}]}),
        (RootModel[list[int]], ["1"]),
        (tuple[int, ...], ["1"]),
        (set[int] | list[int], [1]),
        (list[int] | set[int], {1}),
        (defaultdict[str, list[int]], {"a": ["1"]}),
        (OrderedDict[str, int], OrderedDict(a="1")),
        (Counter[str], {"a": 1}),
        (Pair, [[1], 2]),
        (JsonValue, {"a": [1, {"b": None}]}),
        (Annotated[list[int], BeforeValidator(lambda text: text.split(","))], "1,2"),
        (Annotated[list[int], WrapValidator(lambda items, check: check(items)[::-1])], ["1", 2]),
    ],
)
def test_what_is_stored_is_what_the_model_would_hold(annotation, value):
    model = holding(annotation)
    assert picture(written({}, model, k=value).get_all()["k"]) == picture(model(k=value).k)


@pytest.mark.parametrize(
    ("annotation", "good", "bad"),
    [
        (int, 1, "1"),
        (list[int], [1], (1,)),
        (set[int], {1}, [1]),
        (dict[str, list[int]], {"a": [1]}, {"a": ["1"]}),
    ],
)
def test_strict_mode_holds(annotation, good, bad):
    model = holding(annotation, strict=True)
    assert written({}, model, k=good)["k"] == good
    with pytest.raises(StateTypeError):
        written({}, model, k=bad)


def test_a_generic_model_types_a_state():
    assert appended(Page[int](), items="1")["items"] == [1]


def test_a_validator_is_applied_once_and_only_to_what_was_written():
    model = holding(Loud)
    assert written(model(k="a"), other=1)["k"] == "a!"
    assert written({"k": "a"}, model, other=1)["k"] == "a!"
    assert written(model(k="a"), k="b")["k"] == "b!"


def test_the_state_of_one_application_starts_another_as_it_is():
    assert written(written(holding(Loud)(k="a"), other=1), other=2)["k"] == "a!"


@pytest.mark.parametrize("annotation", [list[Loud], Sequence[Loud], list[Loud] | None])
def test_an_append_validates_only_the_new_items(annotation):
    state = appended(holding(annotation)(k=["a"]), k="b")
    assert state["k"] == ["a!", "b!"]
    assert state.deltas == (ExtendFields({"k": ["b!"]}),)


def test_setting_a_longer_list_validates_only_the_new_items():
    step = mapping_step(lambda state: state.update(k=[*state["k"], "b"]), ["k"], ["k"])
    state = application(holding(list[Loud])(k=["a"]), step).step()[2]
    assert state.deltas == (SetFields({"k": ["a!", "b!"]}),)


def test_an_appended_item_is_stored_as_validated_even_if_it_is_equal():
    utc = Annotated[dt.datetime, AfterValidator(lambda moment: moment.astimezone(dt.UTC))]
    noon = dt.datetime(2020, 1, 1, 12, tzinfo=dt.timezone(dt.timedelta(hours=2)))
    assert appended(holding(list[utc])(k=[]), k=noon)["k"][0].hour == 10


def test_an_append_runs_the_validator_of_the_whole_field():
    model = holding(Annotated[list[int], AfterValidator(lambda items: items[-2:])])
    assert appended(model(k=[1, 2]), k=3)["k"] == [2, 3]


@pytest.mark.parametrize(
    ("field", "complaint"),
    [(Field([1], max_length=1), "at most 1"), (Field([], min_length=2), "at least 2")],
)
def test_an_append_obeys_the_length_of_the_list(field, complaint):
    with pytest.raises(StateTypeError, match=complaint):
        appended(holding(list[int], field)(), k=2)


def test_a_bad_item_is_reported_at_its_place_in_the_whole_list():
    with pytest.raises(StateTypeError, match=r"history\[1\]\.tags\[0\]"):
        appended(Chat(question="q", history=[Message()]), history={"tags": [1]})


def test_a_validator_may_edit_its_argument():
    def tidy(messages):
        messages.sort(key=lambda message: message.content)
        messages[0].tags.append("first")
        return messages

    before = written(
        {}, holding(Annotated[list[Message], AfterValidator(tidy)]), k=[Message(content="b")]
    )
    after = appended(before, k=Message(content="c"))
    assert [message.tags for message in after["k"]] == [["first", "first"], []]
    assert before["k"][0].tags == ["first"]


def test_info_data_has_the_earlier_fields_as_validated():
    seen = []

    class Span(BaseModel):
        low: int = 0
        high: int = 0
        note: str = ""

        @field_validator("high")
        @classmethod
        def look(cls, high, info):
            seen.append((info.field_name, dict(info.data)))
            return high

    written(Span(), note="n", high="5", low="3")
    assert seen == [("high", {"low": 3})]


def test_default_factories_run_once_and_may_use_the_data():
    tickets = iter(range(1, 9))

    class Job(BaseModel):
        name: str
        ticket: int = Field(default_factory=lambda: next(tickets))
        title: str = Field(default_factory=lambda data: data["name"].title())
        checked: Loud = Field("a", validate_default=True)
        unchecked: Loud = "a"

    expected = {"name": "x", "ticket": 1, "title": "Ab", "checked": "a!", "unchecked": "a"}
    assert written({"name": "ab"}, Job, name="x") == expected
    assert "title" not in start(Job)


def complain(value):
    raise ValueError(f"{value!r} will not do")


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (int, "hunter2"),
        (Literal["a"], "hunter2"),
        (Pet, {"kind": "hunter2"}),
        (dict[str, int], {"hunter2": None}),
        (dict[int, int], {31337: None}),
        (list[dict[int, int]] | int, [{31337: None}]),
        (holding(int, extra="forbid"), {"k": 1, "hunter2": 1}),
        (UUID, "§"),
        (Annotated[str, AfterValidator(int)], "hunter2"),
        (Annotated[Any, AfterValidator(complain)], {"hunter2": [31337]}),
    ],
)
def test_no_error_shows_the_value(annotation, value):
    with pytest.raises(StateTypeError, match='"k"') as caught:
        written({}, holding(annotation), k=value)
    for secret in ("hunter2", "31337", "§"):
        assert secret not in everything_said(caught.value)


def test_a_validators_own_words_are_shown():
    with pytest.raises(StateTypeError, match="will not do"):
        written({}, holding(Annotated[str, AfterValidator(complain)]), k="x")


def test_any_other_exception_of_a_validator_passes_through():
    with pytest.raises(ZeroDivisionError):
        written({}, holding(Annotated[int, AfterValidator(lambda n: 1 / n)]), k=0)


def test_a_validator_does_not_unfold_shared_parts():
    model = holding(Annotated[Any, AfterValidator(lambda value: value)])
    size = len(written({}, model, k=doubled(lambda a, b: [a, b]))["k"])
    assert size == 2


def test_a_typed_state_survives_json():
    state = written(Chat(question="q"), history=[{"content": "a"}])
    assert through_json(state).with_typing_system(PydanticTypingSystem(Chat)).data == state.data


@pytest.mark.parametrize("model", [dict, Chat(question="q"), RootModel[int]])
def test_only_a_model_with_named_fields_types_a_state(model):
    with pytest.raises(StateTypeError):
        PydanticTypingSystem(model)


def test_a_typing_system_of_ones_own_checks_each_step():
    class Positive(TypingSystem[int]):
        def state_type(self):
            return int

        def construct_data(self, state):
            return state["n"]

        def construct_state(self, data):
            return State({"n": data}, self)

        def validate_state(self, state):
            if state["n"] < 0:
                raise ArithmeticError

    assert written(Positive().construct_state(1), n=2).data == 2
    with pytest.raises(ArithmeticError):
        written(Positive().construct_state(1), n=-2)


def test_loaded_values_are_checked_but_not_transformed_again():
    class Greeting(BaseModel):
        text: Annotated[str, AfterValidator(lambda text: text + "!")] = ""
        other: Annotated[str, AfterValidator(lambda text: text + "?")] = ""

    def started_from(state):
        return application(state, mapping_step(lambda state: state), model=Greeting).state

    stored = started_from(State({"text": "a"})).serialize()
    loaded = State.deserialize(stored).update(other="b")
    assert started_from(loaded) == {"text": "a!", "other": "b?"}
    with pytest.raises(StateTypeError, match="text"):
        started_from(State.deserialize({"text": 1}))
