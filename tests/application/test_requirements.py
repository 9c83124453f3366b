"""``requires``, as the loop enforces it."""

import pytest
from pydantic import BaseModel

from application.harness import METHODS, alone
from typedburr import (
    ApplicationBuilder,
    GraphBuilder,
    Retry,
    SingleStepAction,
    action,
    on_error,
    streaming_action,
    subgraph,
)
from typedburr.errors import ActionError, ContractError, GraphError, RequirementError
from typedburr.parallelism import map_reduce_action

DECLARED = {"reads": [], "writes": ["size"], "requires": ["plan"]}


class Job(BaseModel):
    plan: str | None = None
    size: int = -1


@action(**DECLARED, retry=Retry(backoff=60))
def function(state):
    return state.update(size=len(state["plan"]))


@action.pydantic(**DECLARED)
def model(state: Job) -> Job:
    state.size = len(state.plan)
    return state


@streaming_action(**DECLARED)
def stream(state):
    yield {}, state.update(size=len(state.get("plan")))


class Class(SingleStepAction):
    reads, writes, requires = DECLARED.values()

    def run_and_update(self, state):
        return {}, state.update(size=len(state["plan"]))


def sized(state, *_):
    return state.update(size=len(state["plan"]))


idle = action(reads=[], writes=[])(lambda state: state)
graph = GraphBuilder().with_actions(size=action(["plan"], ["size"])(lambda s: sized(s))).build()
parents = [
    subgraph(graph, "size", **DECLARED | {"reads": ["plan"]}),
    map_reduce_action(idle, [], sized, **DECLARED),
]
kinds = pytest.mark.parametrize("act", [function, model, stream, Class(), *parents])


@kinds
@pytest.mark.parametrize("plan", ["tea", ""])
def test_a_required_key_is_readable(act, plan):
    assert alone(act, Job(plan=plan)).run()[2]["size"] == len(plan)


@kinds
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("state", "found"), [({}, "missing"), (Job(), "None")])
def test_an_unmet_requirement_fails_before_the_action_runs(act, method, state, found):
    with pytest.raises(RequirementError, match=f'"plan", which is {found}') as refusal:
        method(alone(act, state))
    assert isinstance(refusal.value, ContractError)
    assert (refusal.value.action, refusal.value.key) == ("act", "plan")


def test_it_is_not_routed():
    builder = ApplicationBuilder().with_actions(function, model).with_entrypoint("function")
    app = builder.with_transitions(("function", "model", on_error())).build()
    with pytest.raises(RequirementError, match='"function"'):
        app.run()


def test_build_refuses_a_key_that_is_no_field():
    with pytest.raises(GraphError, match=r'"paln".*did you mean "plan"'):
        alone(action(reads=[], writes=[], requires=["paln"])(lambda state: state), Job())


def test_a_bare_string_is_refused():
    with pytest.raises(ActionError, match="requires to be a list"):
        action(reads=[], writes=[], requires="plan")(lambda state: state)
