"""Model validators see the whole state, and what they derive is stored."""

import inspect

import pytest
from pydantic import BaseModel, field_validator, model_validator, root_validator
from pydantic.plugin._schema_validator import create_schema_validator

from state.kit import Message, appended, application, everything_said, mapping_step, start, written
from typedburr.errors import StateTypeError
from typedburr.state import SetFields


class Span(BaseModel):
    low: int
    high: int = 10
    width: int = 0

    @model_validator(mode="after")
    def measure(self):
        if self.low > self.high:
            raise ValueError(f"low, at {self.low}, is above high")
        self.width = self.high - self.low
        return self


def test_a_model_validator_refuses_a_write_without_showing_it():
    with pytest.raises(StateTypeError, match="is above high") as caught:
        written(Span(low=0), low=31337)
    assert "31337" not in everything_said(caught.value)


def test_derived_fields_are_stored_and_exempt_from_writes():
    assert written(Span(low=0), low="4").deltas == (SetFields({"low": 4, "width": 6}),)
    assert start(Span, low=1)["width"] == 9


def test_model_validators_wait_for_the_required_fields():
    state = written({}, Span, high=-5)
    assert state == {"high": -5, "width": 0}
    assert written(state, low=-7)["width"] == 2


def test_a_deleted_field_stays_deleted_when_a_validator_reads_its_default():
    class Counted(BaseModel):
        items: list[int] = []
        size: int = 0

        @model_validator(mode="after")
        def count(self):
            self.size = len(self.items)
            return self

    step = mapping_step(lambda state: state.wipe(delete=["items"]), writes=["items"])
    assert application(Counted(items=[1]), step).step()[2] == {"size": 0}


def test_they_run_in_pydantics_order_around_the_fields():
    calls = []

    class Traced(BaseModel):
        n: int = 0

        @model_validator(mode="before")
        @classmethod
        def before(cls, data):
            calls.append(("before", data["n"]))
            return data

        @model_validator(mode="after")
        def after(self, info):
            calls.append(("after", self.n, isinstance(self, Traced)))
            return self

        @model_validator(mode="wrap")
        @classmethod
        def wrap(cls, data, handler):
            calls.append("enter")
            model = handler(data)
            calls.append("leave")
            return model

        @field_validator("n")
        @classmethod
        def field(cls, n):
            calls.append(("field", n))
            return n

    initial = Traced(n="1")
    expected = calls.copy()
    calls.clear()
    written(initial, n="1")
    assert calls == expected


def test_a_before_validator_may_edit_derive_and_drop_values():
    class Tidy(BaseModel):
        tags: list[str] = []
        count: int = 0
        mode: str = "auto"

        @model_validator(mode="before")
        @classmethod
        def tidy(cls, data):
            data.setdefault("tags", []).sort()
            data["count"] = str(len(data["tags"]))
            return {key: value for key, value in data.items() if value is not None}

    before = start(Tidy, tags=["b"], mode="manual")
    assert appended(before, tags="a") == {"tags": ["a", "b"], "count": 2, "mode": "manual"}
    assert written(before, mode=None)["mode"] == "auto"
    assert before["tags"] == ["b"]


def test_a_wrap_validator_may_recover_from_an_error():
    class Lenient(BaseModel):
        n: int = 0
        items: list[int] = []

        @model_validator(mode="wrap")
        @classmethod
        def recover(cls, data, handler):
            try:
                return handler(data)
            except ValueError:
                return handler({**data, "n": -1, "items": []})

    assert written(Lenient(), n="many")["n"] == -1
    assert appended(Lenient(items=[1]), items="many") == {"n": -1, "items": []}


def test_an_after_validator_may_edit_in_place_without_touching_earlier_states():
    class Marked(BaseModel, validate_assignment=True):
        history: list[Message] = []

        @model_validator(mode="after")
        def mark(self):
            for message in self.history[:-1]:
                message.role = "old"
            return self

    before = start(Marked, history=[Message()])
    after = appended(before, history=Message())
    assert [message.role for message in after["history"]] == ["old", "user"]
    assert before["history"][0].role == "user"


@pytest.mark.parametrize("how", ["copy", "nothing", "object"])
def test_each_way_of_deriving_a_field_works(how):
    class Doubled(BaseModel, frozen=how != "nothing"):
        n: int = 0
        twice: int = 0

        @model_validator(mode="after")
        def double(self):
            if how == "copy":
                return self.model_copy(update={"twice": self.n * 2})
            object.__setattr__(self, "twice", self.n * 2)
            return None if how == "nothing" else self

    assert written({}, Doubled, n=2)["twice"] == 4


def test_a_root_validator_of_pydantic_1_works():
    with pytest.warns(DeprecationWarning):

        class Old(BaseModel):
            n: int = 0
            twice: int = 0

            @root_validator(skip_on_failure=True)
            def double(cls, values):  # noqa: N805
                return {**values, "twice": values["n"] * 2}

    assert written(Old(), n="2")["twice"] == 4


@pytest.mark.parametrize("mode", ["after", "wrap"])
def test_a_nested_instance_is_taken_as_valid(mode):
    def visit(model):
        model.visits += 1
        return model

    class Inner(BaseModel):
        visits: int = 0
        if mode == "after":
            count = model_validator(mode="after")(visit)
        else:
            count = model_validator(mode="wrap")(lambda data, handler: visit(handler(data)))

    class Outer(BaseModel):
        one: Inner | None = None
        many: list[Inner] = []

    state = written(Outer(), one=Inner(), many=[Inner(), {}])
    assert [each.visits for each in (state["one"], *state["many"])] == [1, 1, 1]


@pytest.mark.skipif(
    "_use_prebuilt" not in inspect.signature(create_schema_validator).parameters,
    reason="this pydantic always reuses a nested model's own validator",
)
def test_an_instance_is_taken_as_valid_in_a_recursive_model_and_inside_raw_data():
    class Node(BaseModel):
        visits: int = 0
        children: list["Node"] = []

        @model_validator(mode="after")
        def visit(self):
            self.visits += 1
            return self

    class Link(BaseModel):
        node: Node

    class Outer(BaseModel):
        node: Node
        link: Link

    state = written({}, Outer, node=Node(), link={"node": Node()})
    assert (state["node"].visits, state["link"].node.visits) == (1, 1)


def test_a_nested_wrap_validator_still_converts_other_models():
    class Summary(BaseModel):
        text: str

        @model_validator(mode="wrap")
        @classmethod
        def convert(cls, data, handler):
            return handler({"text": data.content} if isinstance(data, Message) else data)

    class Outer(BaseModel):
        summary: Summary

    assert written({}, Outer, summary=Message(content="a"))["summary"] == Summary(text="a")


def test_post_init_shapes_the_initial_state_and_the_private_attributes():
    class Named(BaseModel):
        name: str = "a"
        starts: int = 0
        _upper: str = ""

        def model_post_init(self, context):
            self.starts += 1
            self._upper = self.name.upper()

    state = written({}, Named, name="b")
    assert (state["starts"], state.data._upper) == (1, "B")
