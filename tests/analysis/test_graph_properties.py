"""On generated graphs, the rules agree with ``build()`` and with a search of every path."""

import random
import re
from collections import Counter
from typing import NamedTuple

import pytest

from typedburr.analysis.check import check_module
from typedburr.analysis.facts import Source
from typedburr.analysis.project import Project
from typedburr.analysis.settings import DEFAULT_RULES
from typedburr.errors import GraphError

KEYS = ["x", "y", "z"]
TAGS = ["red", "blue"]
AT_BUILD = {"unknown-action", "duplicate-action", "shadowed-transition"}


class Step(NamedTuple):
    name: str
    reads: list[str]
    writes: list[str]
    tags: list[str]


class Edge(NamedTuple):
    sources: list[str]
    target: str
    condition: str | None


class Graph(NamedTuple):
    steps: list[Step]
    edges: list[Edge]
    entrypoint: str
    initial: list[str]


def some(rng, options, chance):
    return [each for each in options if rng.random() < chance]


def sound_graph(rng, *, failures):
    """One that builds. No two of its conditions are the same."""
    names = [f"s{number}" for number in range(rng.randint(1, 7))]
    steps = [
        Step(n, some(rng, KEYS, 0.3), some(rng, KEYS, 0.3), some(rng, TAGS, 0.2)) for n in names
    ]
    sources = names + sorted({f"@tag:{tag}" for step in steps for tag in step.tags})
    edges = []
    for number in range(rng.randint(0, 2 * len(names))):
        fails = failures and rng.random() < 0.3
        condition = f"on_error(Failure{number})" if fails else f"when(turn={number})"
        edges.append(
            Edge(rng.choices(sources, k=rng.choice([1, 1, 2])), rng.choice(names), condition)
        )
    edges += [Edge([name], rng.choice(names), None) for name in some(rng, names, 0.4)]
    return Graph(steps, edges, rng.choice(names), some(rng, KEYS, 0.2))


def perhaps_spoilt(rng, graph):
    names = [step.name for step in graph.steps]
    doubtful = [*names, "lost", "@tag:red"]
    steps, edges = list(graph.steps), list(graph.edges)
    if rng.random() < 0.2:
        steps.append(rng.choice(steps))
    if rng.random() < 0.5:
        edge = Edge([rng.choice(doubtful)], rng.choice(doubtful), rng.choice([None, "default"]))
        edges.insert(rng.randint(0, len(edges)), edge)
    return Graph(steps, edges, rng.choice([*names, *doubtful]), graph.initial)


def source_of(rng, graph):
    """The builder is chained, reassigned or changed in place, and takes its parts in any form."""
    lines = ["from typedburr import *"]
    for name, reads, writes, tags in graph.steps:
        read = ", ".join(f"state[{key!r}]" for key in reads)
        lines += [
            f"@action(reads={reads}, writes={writes}, tags={tags})",
            f"def {name}(state):",
            f"    seen = [{read}]",
            f"    return state.update({', '.join(f'{key}=seen' for key in writes)})",
        ]
    calls = [f"with_state(turn=0, **{dict.fromkeys(graph.initial, 0)})"]
    for step in graph.steps:
        form = rng.choice(["{0}", "{0}={0}", "*[{0}]", "**{{'{0}': {0}}}", "{0}.bind()"])
        calls.append(f"with_actions({form.format(step.name)})")
    for number, (sources, target, condition) in enumerate(graph.edges):
        start = sources[0] if len(sources) == 1 else sources
        edge = f"({start!r}, {target!r}, {condition or ''})"
        lines += [f"class Failure{number}(Exception): ...", f"edge{number} = {edge}"]
        calls.append(f"with_transitions({rng.choice([edge, f'edge{number}', f'*[{edge}]'])})")
    calls.append(f"with_entrypoint({graph.entrypoint!r})")
    joints = [".", "\nbuilder.", "\nbuilder = builder."]
    chain = "".join(rng.choice(joints) + call for call in calls)
    return "\n".join([*lines, f"builder = ApplicationBuilder(){chain}", "builder.build()", ""])


def findings_in(text):
    module = Project(lambda name: None).add(Source("generated", "generated.py", text))
    return check_module(module, DEFAULT_RULES)


def first_runs(graph):
    """For each action that can run, the keys that some path has written when it first does."""
    steps = {step.name: step for step in graph.steps}
    written = {}
    pending = [(graph.entrypoint, frozenset(), frozenset(graph.initial))]
    seen = set(pending)
    while pending:
        name, visited, keys = pending.pop()
        if name not in visited:
            written[name] = written.get(name, frozenset()) | keys
        aliases = {name, *(f"@tag:{tag}" for tag in steps[name].tags)}
        for edge in graph.edges:
            if aliases.intersection(edge.sources):
                failed = "on_error" in (edge.condition or "")
                after = keys if failed else keys.union(steps[name].writes)
                if (place := (edge.target, visited | {name}, after)) not in seen:
                    seen.add(place)
                    pending.append(place)
    return written


@pytest.mark.parametrize("seed", range(3))
def test_the_linter_reports_exactly_what_build_refuses(seed):
    rng = random.Random(seed)
    outcomes = Counter()
    for _ in range(80):
        text = source_of(rng, perhaps_spoilt(rng, sound_graph(rng, failures=False)))
        reported = [each for each in findings_in(text) if each.rule in AT_BUILD]
        outcomes.update([each.rule for each in reported] or ["built"])
        if not reported:
            exec(text, {})
            continue
        with pytest.raises(GraphError) as refusal:
            exec(text, {})
        assert all(each.problem in str(refusal.value) for each in reported), text
    assert outcomes.keys() == {*AT_BUILD, "built"}


@pytest.mark.parametrize("seed", range(3))
def test_reachability_and_early_reads_agree_with_a_search_of_every_path(seed):
    rng = random.Random(seed)
    rules = set()
    for _ in range(100):
        graph = sound_graph(rng, failures=True)
        written = first_runs(graph)
        expected = set()
        for name, reads, _, _ in graph.steps:
            if name in written:
                expected |= {("read-before-write", name, key) for key in set(reads) - written[name]}
            else:
                expected.add(("unreachable-action", name, None))
        text = source_of(rng, graph)
        assert {(each.rule, each.action, each.key) for each in findings_in(text)} == expected, text
        rules |= {rule for rule, _, _ in expected}
    assert rules == {"read-before-write", "unreachable-action"}


def can_stop_without(graph, avoided, halt):
    """Whether a run can end before it comes to that action."""
    names = [graph.entrypoint] if graph.entrypoint != avoided else []
    tags = {step.name: {f"@tag:{tag}" for tag in step.tags} for step in graph.steps}
    for name in names:
        edges = [edge for edge in graph.edges if {name, *tags[name]} & {*edge.sources}]
        if name == halt or all(edge.condition for edge in edges):
            return True
        names += {edge.target for edge in edges} - {avoided, *names}
    return False


def test_missing_inputs_are_those_of_the_actions_that_no_run_gets_round():
    rng, sizes = random.Random(0), set()
    for _ in range(200):
        graph = sound_graph(rng, failures=False)
        names, halt = [step.name for step in graph.steps], rng.choice(graph.steps).name
        if can_stop_without(graph, None, halt):
            text = re.sub(r"(\w+)\(state\):", r"\1(state, for_\1):", source_of(rng, graph))
            found = findings_in(f"{text.rstrip()}.run(halt_after=[{halt!r}])")
            expected = {name for name in names if not can_stop_without(graph, name, halt)}
            assert {each.action for each in found if each.rule == "missing-input"} == expected, text
            sizes.add(len(expected))
    assert sizes >= {1, 2, 3}
