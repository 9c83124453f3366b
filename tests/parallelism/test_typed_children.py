"""How much of the parent's model holds in a child."""

from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, model_validator

from parallelism.kit import Fan, outs, parent, square
from typedburr import PydanticTypingSystem, State, TypingSystem, action
from typedburr.errors import GraphError, StateTypeError
from typedburr.parallelism import map_reduce_action
from typedburr.persistence import InMemoryPersister

Loud = Annotated[str, AfterValidator(lambda text: text + "!")]


class Order(BaseModel):
    ns: list[int] = []
    outs: list[dict] = []
    title: Loud = ""
    lines: list[Loud] = []
    count: int = 0
    limit: int = Field(default=1, frozen=True)

    @model_validator(mode="after")
    def within_the_limit(self):
        assert self.count <= self.limit
        return self


@action(reads=[], writes=[])
def idle(state):
    return state


@action(reads=[], writes=["count", "own"])
def count_five(state):
    return state.update(count="5", own="5")


@pytest.fixture(params=["plain", "saved"])
def final(request):
    """The final state of the one child that ``states`` gives."""

    def keep(state, states):
        return state.update(outs=[each.get_all() for each in states])

    def run(child, states, reads=()):
        fan = map_reduce_action(child, lambda state, *_: states(state), keep, reads, ["outs"])
        builder = parent(fan, title="a", lines=["b"], limit=10)
        if request.param == "saved":
            builder.with_state_persister(persister)
        return builder.with_typing(PydanticTypingSystem(Order)).build().step()[2]["outs"][0]

    with InMemoryPersister() as persister:
        yield run


def test_fields_are_validated_and_a_childs_own_keys_are_not(final):
    assert final(count_five, lambda state: state) == {"count": 5, "own": "5"}


def test_the_initial_state_is_validated(final):
    assert final(idle, lambda _: State({"count": "2", "own": "2"})) == {"count": 2, "own": "2"}
    with pytest.raises(StateTypeError) as caught:
        final(idle, lambda state: state.update(count="many"))
    assert caught.value.key == "count"


def test_what_the_parent_has_validated_is_not_transformed_again(final):
    state = final(idle, lambda state: state.append(lines="c"), reads=["title", "lines"])
    assert state == {"title": "a!", "lines": ["b!", "c!"]}


def test_a_frozen_field_may_start_at_another_value(final):
    assert final(idle, lambda state: state.update(limit=3), reads=["limit"]) == {"limit": 3}


def test_model_validators_run_in_a_child_that_has_every_field(final):
    assert final(count_five, lambda _: Order(limit=5))["count"] == 5
    with pytest.raises(StateTypeError):
        final(count_five, lambda _: Order(limit=4))


class Part(BaseModel):
    count: float = 0
    size: int = 1


def test_a_child_may_have_a_model_of_its_own(final):
    assert final(idle, lambda _: Part(count=0.5)) == {"count": 0.5, "size": 1}
    typed = State({"count": "0.5"}, PydanticTypingSystem(Part))
    assert final(idle, lambda _: typed) == {"count": 0.5, "size": 1}
    with pytest.raises(GraphError, match='"own" is not a field of Part'):
        final(count_five, lambda _: Part())


def test_a_child_in_the_model_style_may_edit_keys_of_its_own(final):
    @action.pydantic(reads=[], writes=["size"])
    def grow(state: Part) -> Part:
        state.size += 1
        return state

    assert final(grow, lambda state: state.update(size=4)) == {"size": 5}


class Detailed(Order):
    size: int = Field(default=0, ge=0)
    part: Part | None = None


def test_a_childs_own_model_validates_its_own_keys_and_the_parents_are_transformed_once(final):
    @action.pydantic(reads=["part"], writes=["size", "title", "lines"])
    def measure(state: Detailed) -> Detailed:
        state.size, state.title = str(state.part.size), "b"
        state.lines.append("c")
        return state

    state = final(measure, lambda state: state.update(part={"size": 2}), reads=["lines"])
    assert (state["size"], state["title"], state["lines"]) == (2, "b!", ["b!", "c!"])
    with pytest.raises(StateTypeError) as caught:
        final(measure, lambda state: state.update(part={"size": -1}))
    assert caught.value.key == "size"


class Limited(TypingSystem):
    """Judges whole states, and knows nothing of pydantic."""

    def state_type(self):
        return dict

    def construct_data(self, state):
        return state.get_all()

    def construct_state(self, data):
        return State(data, self)

    def validate_state(self, state):
        if state["out"] > state["limit"] or "n" in state:
            raise OverflowError


def test_any_typing_system_validates_children_with_the_parents_values_for_the_rest():
    def squares(ns):
        return outs(parent(Fan(square), ns, out=0, limit=10).with_typing(Limited()))

    assert squares([2, 3]) == [4, 9]
    with pytest.raises(OverflowError):
        squares([4])
