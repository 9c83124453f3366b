"""Tokens and costs, for each step, run and project."""

import pytest

from tracking.kit import entries, loop, run_of, tracked
from typedburr import Retry, State, action
from typedburr.parallelism import MapStates
from typedburr.ui.questions import Questions


def totals(tracker):
    """Of the first step, of the run and of the project, as the pages show them."""
    ask, run = Questions(tracker.archive()).answer, {"run": run_of(tracker).id}
    found = ask("entry", run | {"entry": 1})["total"], ask("run", run)["usage"]
    return [tuple(each.values()) for each in (*found, ask("project", {"project": "demo"})["usage"])]


def test_failed_attempts_count(tracker):
    @action(reads=[], writes=[], retry=Retry(attempts=3, on=(OSError,), backoff=0))
    def flaky(state, *, __context):
        __context.record_usage(model="small", input_tokens=10, output_tokens=1, cost=0.25)
        raise OSError

    with pytest.raises(OSError):
        tracked(tracker, flaky).step()
    assert totals(tracker) == [(30, 3, 0.75)] * 3
    assert [(each["model"], each["calls"]) for each in entries(tracker)[1]["usage"]] == [
        ("small", 3)
    ]


@action(reads=[], writes=[])
def spend(state, *, __context):
    __context.record_usage(input_tokens=10, output_tokens=1)
    return state


class Fan(MapStates):
    reads, writes = [], []

    def __init__(self, child):
        super().__init__()
        self.child = child

    def action(self, state, inputs):
        return self.child

    def states(self, state, context, inputs):
        return [State(), State()]

    def reduce(self, state, states):
        list(states)
        return state


def test_children_count_at_any_depth(tracker):
    loop(Fan(Fan(spend))).with_tracker(tracker).with_entrypoint("work").build().step()
    assert totals(tracker) == [(40, 4, 0)] * 3


def test_a_call_counts_once_however_many_tell_of_it(tracker):
    def used(tokens):
        return {"gen_ai.usage.input_tokens": tokens, "gen_ai.usage.output_tokens": 1}

    @action(reads=[], writes=[])
    def agent(state, *, __context, __tracer):
        with __tracer("agent") as whole:
            for tokens in (10, 20):
                with __tracer("chat") as span:
                    span.log_attributes(**used(tokens))
            whole.log_attributes(**used(30))
        __context.record_usage(input_tokens=20, output_tokens=1, cost=0.5)
        return state

    tracked(tracker, agent).step()
    assert totals(tracker) == [(30, 2, 0.5)] * 3
