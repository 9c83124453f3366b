"""On generated graphs, ``unmet-requirement`` agrees with every run that the real loop can make."""

import itertools
import random
from collections import Counter

import pytest

from typedburr.analysis.check import check_module
from typedburr.analysis.facts import Source
from typedburr.analysis.project import Project
from typedburr.errors import ConditionKeyError, MissingWriteError, RequirementError

HEAD = """\
from typedburr import *
from typedburr.persistence import InMemoryPersister

def may_fail():
    if coin():
        raise ValueError

@action(reads=[], writes=["idea"])
def muse(state):
    may_fail()
    return state.update(idea="tea") if coin() else state

@action(reads=[], writes=[], requires=["idea"])
def judge(state):
    may_fail()
    return state

musing = GraphBuilder().with_actions(muse).build()
judging = GraphBuilder().with_actions(judge).build()
"""
# What each body reads and writes. `coin()` is a value that the analysis cannot know.
BODIES = [
    ("", "", "state"),
    ("", "plan", "state.update(plan='tea')"),
    ("", "plan", "state.update(plan=None)"),
    ("", "plan", "state.wipe(delete=['plan'])"),
    ("", "plan", "state.update(plan='tea') if coin() else state"),
    ("", "plan", "state.update(plan='tea' if coin() else None)"),
    ("", "plan ok", "state.update(plan='tea', ok=True) if coin() else state.update(ok=False)"),
    ("", "plan ok", "state.update(plan=None, ok=False)"),
    ("ok", "plan", "state.update(plan='tea') if state['ok'] else state"),
    ("plan", "plan", "state if state.get('plan') else state.update(plan='tea')"),
    ("plan", "ok", "state.update(ok=state.get('plan') is not None)"),
    ("", "ok", "state.update(ok=coin())"),
    ("", "stage", "state.update(stage='late')"),
    ("stage", "plan", "state.update(plan=None) if state['stage'] == 'late' else state"),
]
SUBGRAPHS = [
    "subgraph(musing, 'muse', reads={'plan': 'idea'}, writes={'plan': 'idea'})",
    "subgraph(judging, 'judge', reads={'plan': 'idea'})",
]
CONDITIONS = [
    "when(plan=None)",
    "when(plan__isnot=None)",
    "expr('plan')",
    "expr('not plan or ok')",
    "when(ok=True)",
    "~when(ok=True)",
    "when(stage='late') & when(ok=False)",
    "when(stage__in=['early', 'late']) | when(ok=True)",
    "lmda(lambda s: s.get('plan') is None, ['plan'])",
    "on_error()",
]


def generated(rng):
    """The source, the keys that no action writes, and whether it resumes at its entrypoint."""
    names = [f"s{number}" for number in range(rng.randint(2, 5))]
    lines, edges, settings = [HEAD], [], {"ok", "stage"}
    for name in names:
        if rng.random() < 0.15:
            lines.append(f"{name} = {rng.choice(SUBGRAPHS)}")
        else:
            reads, writes, body = rng.choice(BODIES)
            requires = ["plan"] if name != "s0" and rng.random() < 0.5 else []
            settings -= set(writes.split())
            lines += [
                f"@action(reads={reads.split()}, writes={writes.split()}, requires={requires})",
                f"def {name}(state):\n    may_fail()\n    return {body}",
            ]
        conditions = rng.sample(CONDITIONS, rng.randint(0, 2)) + ["default"] * rng.randint(0, 1)
        edges += [f"({name!r}, {rng.choice(names)!r}, {each})" for each in conditions]
    initial = {"plan": rng.choice([None, None, "tea"]), "ok": False, "stage": "early"}
    restarts = rng.random() < 0.2
    lines.append(
        f"app = ApplicationBuilder().with_actions({', '.join(f'{n}={n}' for n in names)})"
        f".with_transitions({', '.join(edges)})"
        f".initialize_from(InMemoryPersister(), {not restarts}, {initial}, 's0').build()"
    )
    return "\n".join(lines), settings, restarts


def errors_of_all_runs(source, settings, restarts):
    """Takes a step from every state that can be reached, with every fall of the coins."""
    coins = []

    def coin():
        tosses.append(coins[len(tosses)] if len(tosses) < len(coins) else False)
        return tosses[-1]

    names = {"coin": coin}
    exec(source, names)
    app = names["app"]
    values = {"ok": [False, True], "stage": ["early", "late", "other"]}
    states = [
        app.state.update(**dict(zip(sorted(settings), chosen, strict=True)))
        for chosen in itertools.product(*(values[key] for key in sorted(settings)))
    ]
    seen, errors = set(), set()
    for state in states:
        falls = [[]]
        for coins in falls:
            tosses = []
            try:
                app.reset_to_entrypoint()  # an error edge may be under way
                app.update_state(state)
                app.step()
            except (ValueError, ConditionKeyError, MissingWriteError, RequirementError) as error:
                errors.add(type(error))
            falls += [[*tosses[:at], True] for at in range(len(coins), min(len(tosses), 7))]
            reached = [app.state]
            if restarts:
                app.reset_to_entrypoint()
                reached.append(app.state)
            for each in reached:
                place = each.get("__PRIOR_STEP"), *(each.get(k, ...) for k in ("plan", *values))
                if place not in seen:
                    seen.add(place)
                    states.append(each)
    return errors


@pytest.mark.parametrize("seed", range(3))
def test_a_graph_is_reported_just_if_some_run_raises(seed):
    rng, outcomes = random.Random(seed), Counter()
    for _ in range(80):
        source, settings, restarts = generated(rng)
        module = Project(lambda name: None).add(Source("generated", "generated.py", source))
        rules = {each.rule for each in check_module(module, ["unmet-requirement", "unresolved"])}
        errors = errors_of_all_runs(source, settings, restarts)
        if "unmet-requirement" in rules:
            # A key that is still missing fails the step that declares it, and so fails earlier.
            assert errors & {RequirementError, MissingWriteError}, source
        elif not rules:
            assert RequirementError not in errors, source
        outcomes[min(rules, default="proved")] += 1
    assert outcomes["unmet-requirement"] > 10
    assert outcomes["proved"] > 40 > 15 > outcomes["unresolved"]
