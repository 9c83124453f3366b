"""Hands live graphs to the static graph rules, and remembers what they said."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from typedburr.actions.functions import ModelAction
from typedburr.actions.plan import Plan
from typedburr.analysis import facts
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules import AT_BUILD, unknown_action, unknown_key
from typedburr.errors import GraphError
from typedburr.values.pydantic_models import declared_fields

Texts = tuple[str, ...]


class Outline(NamedTuple):
    """All that the rules ask about a graph. Applications built alike have equal outlines."""

    nodes: tuple[tuple[str, Texts, Texts, Texts], ...]
    """Each action's name, tags, reads and writes."""
    edges: tuple[tuple[Texts, str, Texts | None, bool], ...]
    """Each one's sources, target, tested keys (``None`` by default) and whether it is on_error."""
    entrypoint: str | None
    model: tuple[str, Texts] | None
    """Its name and fields."""
    initial_keys: Texts


class Verdict(NamedTuple):
    findings: Sequence[facts.Finding]
    sources: Sequence[Sequence[str]]
    """For each transition, the actions that its sources stand for."""


@lru_cache(maxsize=128)
def verdict_on(outline: Outline) -> Verdict:
    model = None
    if outline.model is not None:
        model = facts.Model(outline.model[0], dict.fromkeys(outline.model[1], facts.Field()))
    layout = Layout(
        facts.GraphFacts(
            nodes=tuple(_node(*node) for node in outline.nodes),
            edges=tuple(_edge(*edge) for edge in outline.edges),
            entrypoints=() if outline.entrypoint is None else (facts.Name(outline.entrypoint),),
            model=model,
            initial_keys=facts.names(outline.initial_keys),
        )
    )
    findings = [finding for rule in AT_BUILD for finding in rule.on_graph(layout)]
    return Verdict(findings, [layout.members(sources) for sources, *_ in outline.edges])


def halt_group(plans: Iterable[Plan], names: Sequence[str], role: str) -> frozenset[str]:
    """The actions that a halt list stands for, or a ``GraphError``."""
    graph = facts.GraphFacts(tuple(_node(plan.name, plan.tags, (), ()) for plan in plans))
    call = facts.CallFacts(graph, tuple((role, name) for name in facts.names(names)))
    if findings := list(unknown_action.on_call(call)):
        raise GraphError.of([graph_error(finding) for finding in findings])
    return frozenset(Layout(graph).members(names))


def unknown_fields(plans: Iterable[Plan], state_type: type) -> Iterator[GraphError]:
    """The keys that model-style actions declare and their own models lack, where the
    application takes any key."""
    for plan in plans:
        model = plan.action.model if isinstance(plan.action, ModelAction) else None
        if model is not None and not issubclass(state_type, model):
            fields = dict.fromkeys(declared_fields(model), facts.Field())
            node = _node(plan.name, (), plan.contract.reads, plan.contract.writes)
            graph = facts.GraphFacts((node,), model=facts.Model(model.__name__, fields))
            yield from map(graph_error, unknown_key.on_graph(Layout(graph)))


def graph_error(finding: facts.Finding) -> GraphError:
    return GraphError(
        finding.problem,
        action=finding.action,
        key=finding.key,
        edge=finding.edge,
        suggestion=finding.suggestion,
        remedy=finding.remedy,
    )


def _node(name: str, tags: Texts, reads: Texts, writes: Texts) -> facts.Node:
    declared = facts.Declaration(facts.names(reads), facts.names(writes))
    return facts.Node(facts.Name(name), frozenset(tags), declared)


def _edge(sources: Texts, target: str, keys: Texts | None, on_error: bool) -> facts.Edge:
    test = facts.DEFAULT if keys is None else facts.Test(facts.names(keys), on_error=on_error)
    return facts.Edge(facts.names(sources), facts.Name(target), test)
