"""What spares a step some work changes nothing about its outcome."""

import gc
import itertools
import weakref
from contextlib import suppress
from typing import Annotated, Any

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, model_validator

from state.kit import (
    Box,
    Message,
    appended,
    application,
    containers,
    doubled,
    edited,
    mapping_step,
    model_step,
    picture,
    quick,
    running,
    values,
    written,
)
from typedburr import State
from typedburr.errors import StateTypeError


class Tree(BaseModel):
    children: list["Tree"] = []


class Plain(BaseModel, str_strip_whitespace=True):
    count: Annotated[int, Field(ge=0)] = 0
    turns: int = 0
    ratio: float | None = None
    name: str = ""
    tree: Tree | None = None
    numbers: Annotated[list[float], Field(max_length=3)] = []
    messages: list[Message] = []
    trees: list[Tree] = []
    maybe: list[int] | None = None
    scores: dict[int, float] = {}


class Watched(Plain):
    """A model validator has each write validated in full."""

    @model_validator(mode="after")
    def watch(self):
        return self


operands = st.sampled_from(
    [0, 1, -1, 1.5, True, None, "1", " a ", "a", Message(), Tree(), {"content": "x"}, [1.0], [1]]
)
operations = st.tuples(
    st.sampled_from(["update", "append", "append", "extend"]),
    st.sampled_from(list(Plain.model_fields)),
    operands,
)


def outcome(model, script):
    def change(state):
        for method, key, operand in script:
            state = getattr(state, method)(
                **{key: [operand] * 2 if method == "extend" else operand}
            )
        return state

    app = application(model(numbers=[0.5]), mapping_step(change, writes=Plain.model_fields))
    try:
        state = app.step()[2]
    except StateTypeError as error:
        return str(error).replace(model.__name__, "")
    return picture(state.get_all()), [(type(each), picture(each.values)) for each in state.deltas]


@quick
@given(st.lists(st.lists(operations, min_size=1, max_size=2), min_size=10, max_size=10))
def test_a_write_ends_the_same_whether_or_not_it_is_validated_in_full(scripts):
    for script in scripts:
        assert outcome(Plain, script) == outcome(Watched, script)


@quick
@given(st.dictionaries(st.sampled_from("abc"), values))
def test_a_dict_is_held_alike_by_itself_and_inside_a_list(entries):
    state = State({"alone": entries, "inside": [entries]})
    assert picture(state["alone"]) == picture(state["inside"][0])
    assert state["alone"] is not entries


def test_an_appended_item_is_made_into_a_model_once():
    numbers = itertools.count()

    class Ticket(BaseModel, from_attributes=True):
        number: int = Field(default_factory=lambda: next(numbers))

    class Desk(BaseModel):
        tickets: list[Ticket] = []

    assert appended(Desk(), tickets={})["tickets"][0].number == 0
    assert appended(Desk(), tickets=Box())["tickets"][0].number == 1


def test_an_appended_iterator_is_read_once():
    class Table(BaseModel):
        rows: list[list[int]] = []

    assert appended(Table(), rows=iter([1, 2]))["rows"] == [[1, 2]]


@quick
@given(st.dictionaries(st.sampled_from([0, 1, "2", 3.0]), st.sampled_from([1, 1.0, "1", 0.5])))
def test_a_dict_is_stored_as_pydantic_returns_it(scores):
    stored = written(Plain(), scores=scores).get_all()["scores"]
    assert picture(stored) == picture(Plain(scores=scores).scores)


@quick
@given(st.lists(values, max_size=3))
def test_what_was_only_read_stays_the_same_object(items):
    app = application(Box(item=items), model_step(lambda s: containers(s.item), writes=["item"]))
    before, after = app.state, app.step()[2]
    assert after["item"] is before["item"]
    assert after.deltas == ()


@pytest.mark.parametrize(
    "source", ["box.item.append(box)", "box.item = box", "box.item.append(state.item)"]
)
def test_a_draft_that_is_put_inside_itself_is_refused(source):
    with pytest.raises(StateTypeError, match="contains itself"):
        edited(Box(item=[Box(item=[])]), running(f"box = state.item[0]; {source}"), ["item"])


def test_a_chain_of_models_cannot_be_edited_past_the_limit_of_nesting():
    def lengthen(box):
        while box.item is not None:
            box = box.item
        box.item = Box(item=Box(item=Box(item=Box())))

    app = application(Box(), model_step(lengthen, writes=["item"]))
    for _ in range(25):
        app.step()
    with pytest.raises(StateTypeError, match="100 levels"):
        app.step()


def test_drafts_that_an_action_shares_are_not_unfolded():
    class Node(BaseModel):
        left: Any
        right: Any

    def share(state):
        node = state.item
        while node:
            node.right = node = node.left

    value = doubled(lambda left, right: Node(left=left, right=right))
    assert edited(Box(item=value), share, ["item"]).deltas == ()


class Checked(Box):
    @model_validator(mode="after")
    def look(self):
        containers(self.item)
        return self


@pytest.mark.parametrize("model", [Box, Checked])
def test_drafts_are_freed_without_the_collector(model):
    step = model_step(lambda s: s.item.append(len(containers(s.item))), writes=["item"])
    app = application(model(item=[Message(), {"a": []}]), step)
    app.step()
    gc.collect()
    gc.disable()
    try:
        app.step()
        assert gc.collect() == 0
    finally:
        gc.enable()


class Line(BaseModel):
    text: str | int = ""


class Script(BaseModel):
    lines: list[Line] = [Line(text=n) for n in range(40)]


def texts(lines):
    return [line.text for line in lines]


@pytest.mark.parametrize("keep", ["line", "vars(line)", "line.model_fields_set"])
def test_a_draft_that_an_action_kept_is_not_handed_out_again(keep):
    kept = []
    app = application(
        Script(),
        model_step(
            lambda state: kept.append([eval(keep, {"line": line}) for line in state.lines]),
            writes=["lines"],
        ),
    )
    app.step(), app.step()
    assert not set(map(id, kept[0])) & set(map(id, kept[1]))


@pytest.mark.parametrize(
    "edit",
    [
        "line.text = 'x'",
        "line.text = float(line.text)",
        "line.model_fields_set.clear()",
        "vars(line)['other'] = vars(line).pop('text')",
    ],
)
def test_an_edit_of_a_draft_that_was_not_committed_does_not_come_back(edit):
    def fail(state):
        exec(edit, {"line": list(state.lines)[30]})
        raise TimeoutError

    seen = []
    look = model_step(lambda state: seen.append(picture(list(state.lines))), writes=["lines"])
    start = application(Script(), look).step()[2].wipe(delete=["__PRIOR_STEP"])
    with suppress(TimeoutError):
        application(start, model_step(fail, writes=["lines"])).step()
    gc.collect()  # so that nothing refers to the edited draft
    assert application(start, look).step()[2]["lines"] is start["lines"]
    assert seen[0] == seen[1]


def test_two_places_of_one_message_get_a_draft_each_at_every_step():
    def edit_one(state):
        list(state.lines)[20].text += "a"

    twice = model_step(lambda state: state.lines.extend([Line()] * 40), writes=["lines"])
    look = model_step(lambda state: texts(state.lines), writes=["lines"])
    app = application(Script(lines=[]), twice, look, model_step(edit_one, writes=["lines"]))
    app.step(), app.step()
    assert texts(app.step()[2]["lines"]) == [""] * 20 + ["a"] + [""] * 19


def test_a_weak_reference_to_a_draft_does_not_reach_into_another_application():
    references = []

    def watch(state):
        references.extend(map(weakref.ref, state.lines))

    def read_while_another_edits(state):
        lines = list(state.lines)
        for line in filter(None, (reference() for reference in references)):
            line.text = "another user's"
        assert texts(lines) == list(range(40))

    start = application(Script(), model_step(watch, writes=["lines"])).step()[2]
    other = model_step(read_while_another_edits, writes=["lines"])
    application(start.wipe(delete=["__PRIOR_STEP"]), other).step()
