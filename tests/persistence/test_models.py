"""A resumed application has its values as they were, unless its models no longer take them."""

import datetime as dt
import enum
import sys
import time
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

import pytest
from pydantic import (
    AfterValidator,
    Base64Str,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FutureDatetime,
    HttpUrl,
    Json,
    JsonValue,
    PlainValidator,
    SecretStr,
    WrapValidator,
    create_model,
    model_validator,
)

from persistence.apps import builder
from state.kit import everything_said, mapping_step, picture
from typedburr import PydanticTypingSystem, State
from typedburr.errors import SerializationError, StateTypeError
from typedburr.persistence import InMemoryPersister

T = TypeVar("T")
Part: Any = None
"""The model that is nested in the state. Each test defines it, and may then define it anew."""


class Mood(enum.Enum):
    CALM = "calm"


class Box(BaseModel, Generic[T]):
    item: T


@pytest.fixture
def define(monkeypatch):
    def define(annotation, default=..., **options):
        part = create_model("Part", __module__=__name__, value=(annotation, default), **options)
        monkeypatch.setattr(sys.modules[__name__], "Part", part)
        return part

    return define


def resume(persister, model, write=None, **options):
    step = mapping_step(lambda state: state.update(**write or {}), writes=list(write or ()))
    built = builder(persister, actions={"go": step}, default_state={}, **options)
    return built.with_typing(PydanticTypingSystem(model)).build()


def stored(model, **write):
    persister = InMemoryPersister()
    return persister, resume(persister, model, write).step()[2]


def holder(annotation=Any):
    return create_model("Holder", held=(annotation, None))


def positive(number):
    if number <= 0:
        raise ValueError("it is not positive")
    return number


UNCHANGED = {
    "shrinks": (Annotated[int, AfterValidator(lambda cents: cents // 100)], 200),
    "drops": (Annotated[list[int], AfterValidator(lambda items: items[1:])], [1, 2]),
    "outgrows": (Annotated[str, Field(max_length=3), AfterValidator(lambda v: f"id-{v}")], "abc"),
    "splits": (Annotated[list[str], BeforeValidator(lambda text: text.split(","))], "a,b"),
    "wraps": (Annotated[int, WrapValidator(lambda text, check: check(text.strip("#")))], "#1"),
    "parses": (Annotated[dt.date, PlainValidator(dt.date.fromisoformat)], "2030-01-31"),
    "takes apart": (Annotated[str, AfterValidator(lambda text: text.split("=")[1])], "a=b"),
    "json": (Json[list[int]], "[1]"),
    "json in json": (Json[Any], '"[1]"'),
    "base64": (Base64Str, "aGVsbG8="),
}


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(("annotation", "given"), UNCHANGED.values(), ids=UNCHANGED)
def test_what_a_validator_made_comes_back_as_it_is(define, annotation, given, nested):
    model, write = define(annotation), {"value": given}
    if nested:
        model, write = holder(list[model]), {"held": [write]}
    persister, state = stored(model, **write)
    assert picture(resume(persister, model).state.get_all()) == picture(state.get_all())


@pytest.mark.parametrize(("annotation", "default"), [(int, None), (float, 0), (list[int], ())])
def test_a_default_that_was_never_validated_comes_back_as_it_is(define, annotation, default):
    model = define(annotation, default)
    assert resume(stored(model)[0], model).state["value"] is default
    assert resume(stored(holder(), held=model())[0], holder()).state["held"].value is default


def test_a_date_that_had_to_be_in_the_future_may_have_passed(define):
    part = define(FutureDatetime)
    model = create_model("Holder", held=(part, ...), due=(FutureDatetime, ...))
    soon = dt.datetime.now() + dt.timedelta(seconds=0.5)
    persister, state = stored(model, held=part(value=soon), due=soon)
    time.sleep(max(0, (soon - dt.datetime.now()).total_seconds()) + 0.01)
    assert resume(persister, model).state == state


def test_the_values_of_enums_pass_a_strict_model(define):
    model = define(Mood, __config__=ConfigDict(strict=True, use_enum_values=True))
    assert resume(stored(model, value=Mood.CALM)[0], model).state["value"] == "calm"


def test_code_that_prepares_a_new_model_does_not_run_on_a_loaded_one():
    class Chat(BaseModel):
        history: list[str] = []

        def model_post_init(self, context):
            self.history.insert(0, "system")

    persister, state = stored(Chat)
    assert resume(persister, Chat).state == state == {"history": ["system"]}


def test_model_validators_check_a_loaded_state_and_derive_its_new_fields():
    class Order(BaseModel):
        count: int = 0

    class Priced(Order):
        total: int = 0

        @model_validator(mode="after")
        def price(self):
            self.total = 2 * positive(self.count)
            return self

    assert resume(stored(Order, count=3)[0], Priced).state == {"count": 3, "total": 6}
    with pytest.raises(StateTypeError, match="not positive"):
        resume(stored(Order, count=-3)[0], Priced)


@pytest.mark.parametrize(
    "annotation",
    [
        Annotated[int, AfterValidator(positive)],
        Annotated[int, Field(gt=0), AfterValidator(lambda number: number)],
    ],
)
def test_a_field_s_new_check_refuses_a_stored_value(define, annotation):
    persister, _ = stored(define(int), value=-1)
    with pytest.raises(StateTypeError, match='"value"'):
        resume(persister, define(annotation))


CHANGED = {
    "type": (str, "hunter2", int),
    "type that would convert": (str, "5", int),
    "constraint": (str, "hunter2", Annotated[str, Field(max_length=3)]),
    "choices": (str, "hunter2", Literal["a", "b"]),
    "no longer optional": (int | None, None, int),
    "items": (dict[str, list[str]], {"hunter2": ["hunter2"]}, dict[str, list[int]]),
    "with a validator": (str, "hunter2", Annotated[int, AfterValidator(positive)]),
    "now a model": (dict, {"item": 1}, Box[int]),
}


@pytest.mark.parametrize(("before", "value", "after"), CHANGED.values(), ids=CHANGED)
def test_a_nested_model_that_no_longer_fits_names_its_key(define, before, value, after):
    persister, _ = stored(holder(), held={"deep": [Box(item=(define(before)(value=value),))]})
    define(after)
    with pytest.raises(StateTypeError, match=r'Part.*"held".*"value"') as caught:
        resume(persister, holder())
    assert caught.value.key == "held"
    assert "hunter2" not in everything_said(caught.value)
    assert resume(persister, holder(), override_state_values={"held": 0}).state["held"] == 0


@pytest.mark.parametrize("after", [float, int | str, Any, Annotated[int, AfterValidator(str)]])
def test_a_nested_model_that_takes_more_than_before_keeps_its_values(define, after):
    persister, _ = stored(holder(), held=define(int)(value=1))
    define(after)
    assert repr(resume(persister, holder()).state["held"]) == "Part(value=1)"


@pytest.mark.parametrize("fields", [{"value": "a stranger"}, {}])
def test_a_nested_model_that_never_did_fit_is_taken_as_valid_again(define, fields):
    persister, _ = stored(holder(), held=define(int).model_construct(**fields))
    define(int)  # as another process would
    assert vars(resume(persister, holder()).state["held"]) == fields


def test_loading_such_a_model_excuses_no_other_from_its_check(define):
    part = define(int)
    never_fitted, _ = stored(holder(), held=part.model_construct(value=None))
    once_fitted, _ = stored(holder(), held=part(value=1))
    define(str)
    assert resume(never_fitted, holder()).state["held"].value is None
    with pytest.raises(StateTypeError, match="value"):
        resume(once_fitted, holder())


def test_a_model_that_a_small_edit_made_unfit_is_taken_as_valid_too(define):
    large = define(int, text=(str, "x" * 2000))(value=1)
    persister, _ = stored(holder(), held=large)
    edited = resume(persister, holder()).state["held"].model_copy(update={"value": None})
    resume(persister, holder(), {"held": edited}).step()
    define(int, text=(str, ""))
    assert resume(persister, holder()).state["held"].value is None


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        *[(SecretStr, "s"), (HttpUrl, "https://example.com"), (Decimal, 1), (Path, "a")],
        *[(Sequence[int], [1]), (set[int], [1]), (tuple[int, ...], [1])],
        *[(JsonValue, {"a": [1]}), (Box[int], {"item": 1}), (Mood, "calm")],
    ],
)
def test_a_valid_model_is_stored_without_a_list_of_misfits(define, annotation, value):
    assert len(State({"k": define(annotation)(value=value)}).serialize()["k"]["value"]) == 4


def test_a_nested_model_may_gain_private_attributes_and_extra_fields(define):
    class Private(BaseModel, extra="allow"):
        _seen: list[int] = []

    class Open(BaseModel, extra="allow"):
        pass

    persister, _ = stored(holder(), held=define(int)(value=1))
    for base in (Private, Open):
        part = define(int, __base__=base)
        held = resume(persister, holder()).state["held"]
        assert (held, held.model_extra) == (part(value=1), {})


@pytest.mark.parametrize(
    ("kind", "remedy"), [("moved:Part", "alias"), (f"{__name__}:Box[bytes]", "parameters")]
)
def test_a_class_that_is_not_found_gets_the_remedy_that_works(kind, remedy):
    with pytest.raises(SerializationError, match=remedy):
        State.deserialize({"k": {"__kind__": kind, "value": [{}, [], None, None]}})
