"""``ApplicationBuilder``: the initial state, the identifiers, and using one builder again."""

import copy
import pickle
from types import MappingProxyType

import pytest

from application.harness import Fields, function
from typedburr import ApplicationBuilder, Input, PydanticTypingSystem, Result, State, action
from typedburr.errors import GraphError, InputError, StateTypeError


def builder():
    act = function([], ["items"], lambda state: state.append(items=1))
    return ApplicationBuilder().with_actions(act=act).with_entrypoint("act")


@pytest.mark.parametrize("make", [dict, State, MappingProxyType])
def test_each_with_state_adds_to_the_last(make):
    app = builder().with_state(make({"a": 1, "b": 1}), c=1).with_state(b=2).build()
    assert app.state == {"a": 1, "b": 2, "c": 1}


def test_keys_may_be_named_self_or_state():
    assert builder().with_state(self=1, state=2).build().state == {"self": 1, "state": 2}
    assert builder().with_state(state="idle").build().state == {"state": "idle"}


def test_a_state_or_a_model_may_be_passed_as_the_keyword_state():
    assert builder().with_state(state=State({"a": 1})).build().state == {"a": 1}
    assert builder().with_state(state=Fields(count=2)).build().state.data == Fields(count=2)


def test_typing_applies_whether_it_comes_before_or_after_the_state():
    typing = PydanticTypingSystem(Fields)
    before = builder().with_typing(typing).with_state(count="2")
    after = builder().with_state(count="2").with_typing(typing)
    assert before.build().state.data == after.build().state.data == Fields(count=2)


def test_the_initial_state_is_validated():
    with pytest.raises(StateTypeError, match='"count"'):
        builder().with_state(Fields(), count="many").build()


def test_what_is_no_state_or_typing_system_is_explained():
    with pytest.raises(StateTypeError, match="the class Fields"):
        builder().with_state(Fields).build()
    with pytest.raises(StateTypeError, match=r"PydanticTypingSystem\(Model\)"):
        builder().with_typing(Fields)


def test_applications_from_one_builder_are_independent():
    items = [0]
    shared = builder().with_state(items=items)
    first, second = shared.build(), shared.build()
    items.append(9)
    first.step()
    third = shared.with_state(more=1).with_actions(extra=Result()).build()
    assert (first.state, second.state) == ({"items": [0, 1]}, {"items": [0]})
    assert third.state == {"items": [0], "more": 1}
    assert [each.name for each in second.graph.actions] == ["act"]
    assert len({first.uid, second.uid, third.uid}) == 3


def test_a_state_from_an_earlier_application_resumes_where_that_left_off():
    two_steps = builder().with_actions(last=Result("items")).with_transitions(("act", "last"))
    left_off = two_steps.build().step()[2]
    app = two_steps.with_state(left_off).build()
    assert (app.step()[0].name, app.sequence_id) == ("last", 1)


def test_a_state_from_another_graph_is_refused_with_a_remedy_that_works():
    left_off = builder().build().step()[2]
    other = ApplicationBuilder().with_actions(only=Result("items")).with_entrypoint("only")
    with pytest.raises(GraphError, match=r'wipe\(delete=\["__PRIOR_STEP"\]\)'):
        other.with_state(left_off).build()
    app = other.with_state(left_off.wipe(delete=["__PRIOR_STEP"])).build()
    assert app.step()[1] == {"items": [1]}


def test_identifiers_and_pointers():
    plain = builder().build()
    assert (plain.partition_key, plain.sequence_id) == (None, None)
    assert (plain.parent_pointer, plain.spawning_parent_pointer) == (None, None)

    named = builder().with_identifiers(app_id="id").with_identifiers(partition_key="user")
    app = named.with_spawning_parent("parent", 3, "team").build()
    app.step()
    assert (app.uid, app.partition_key, app.graph.entrypoint.name) == ("id", "user", "act")
    context, parent = app.context, app.spawning_parent_pointer
    assert (context.app_id, context.partition_key, context.sequence_id) == ("id", "user", 0)
    assert (parent.app_id, parent.partition_key, parent.sequence_id) == ("parent", "team", 3)


@pytest.mark.parametrize("given", [{"app_id": ""}, {"app_id": 7}, {"sequence_id": "3"}])
def test_unfit_identifiers_are_refused(given):
    with pytest.raises(InputError) as caught:
        builder().with_identifiers(**given)
    assert [caught.value.key] == list(given)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda app: pickle.loads(pickle.dumps(app))])
def test_a_copy_of_an_application_goes_on_by_itself(clone):
    steps = ApplicationBuilder().with_actions(ask=Input("count"), done=Result("count"))
    app = (
        steps.with_transitions(("ask", "done")).with_state(Fields()).with_entrypoint("ask").build()
    )
    with pytest.raises(StateTypeError):
        app.step({"count": "many"})
    twin = clone(app)
    assert twin.run(inputs={"count": "2"})[1] == {"count": 2}
    assert (twin.uid, twin.sequence_id) == (app.uid, 2)
    assert (app.state.data, app.sequence_id) == (Fields(), 0)


def test_an_application_knows_its_builder_and_each_action_its_source():
    @action(reads=[], writes=[])
    def idle(state):
        return state

    prepared = ApplicationBuilder().with_actions(idle, end=Result()).with_entrypoint("idle")
    app = prepared.build()
    sources = [each.get_source() for each in app.graph.actions]
    assert app.builder is prepared
    assert ("def idle" in sources[0], sources[1].startswith("class Result")) == (True, True)
