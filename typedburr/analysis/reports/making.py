"""Turns a module's findings and facts, which refer to syntax trees, into its report."""

import re
from collections.abc import Iterator

from typedburr.analysis.check import check_module
from typedburr.analysis.extraction import constant_text, facts_of
from typedburr.analysis.facts import ActionFacts, Finding, Site, Survey
from typedburr.analysis.project import Module, column_in
from typedburr.analysis.reports.data import (
    Definition,
    ModelPair,
    PlacedFinding,
    Position,
    Report,
    Span,
)
from typedburr.analysis.reports.declared import declared_in
from typedburr.analysis.rules import RULES, state_type
from typedburr.analysis.rules.base import texts
from typedburr.analysis.suppression import Suppressions
from typedburr.wording import advice

_NAME_AS_KEY = re.compile(r"(?:\[|\.get\()\s*+([^\W\d][\w.]*+)\s*+[\]),]")


def analysed(report: Report, module: Module) -> Report:
    """``report``, which only names the module, with all that the analysis finds in it."""
    survey = facts_of(module)
    actions = (node.action for graph, _ in survey.graphs for node in graph.nodes)
    return report._replace(
        analysed=True,
        findings=tuple(placed(module, each) for each in check_module(module, RULES)),
        actions=survey.tally("action"),
        graphs=survey.tally("graph"),
        in_graphs=tuple(dict.fromkeys(filter(None, map(definition_of, actions)))),
        model_pairs=tuple(dict.fromkeys(_model_pairs(module, survey))),
        constants=_constants(module),
        declared=declared_in(module.tree, survey),
    )


def placed(module: Module, finding: Finding) -> PlacedFinding:
    assert finding.site is not None
    return PlacedFinding(
        _span(module, finding.site),
        finding.rule,
        finding.problem,
        advice(finding.suggestion, finding.remedy),
        finding.action,
        finding.key,
        finding.typed,
        definition_of(finding.about),
    )


def definition_of(action: ActionFacts | None) -> Definition | None:
    if action is None or (site := action.site) is None:
        return None
    return Definition(site.source.path, site.line, site.node.col_offset, action.name)


def position(module: Module, line: int, offset: int) -> Position:
    """``offset`` is a column of ``ast``'s, which counts bytes."""
    return Position(line, column_in(module.lines[line - 1], offset) + 1)


def _span(module: Module, site: Site) -> Span:
    start = position(module, site.line, site.node.col_offset)
    if site.last_line == site.node.end_lineno:
        return Span(start, position(module, site.last_line, site.node.end_col_offset))
    return Span(start, Position(site.line, len(module.lines[site.line - 1]) + 1))


def _model_pairs(module: Module, survey: Survey) -> Iterator[ModelPair]:
    suppressions = None
    for graph, _ in survey.graphs:
        for node in graph.nodes:
            own, site = node.action and node.action.model, node.name.site
            if not (own and graph.model and site and site.source is module.source):
                continue
            models = own.qualified_name, graph.model.qualified_name
            if models[0] == models[1]:
                continue
            suppressions = suppressions or Suppressions(module.source)
            if not suppressions.cover(Finding(state_type.NAME, "", site)):
                reads, writes = (
                    tuple(texts(each))
                    for each in (node.declaration.readable, node.declaration.writes)
                )
                yield ModelPair(_span(module, site), node.name.text, *models, reads, writes)


def _constants(module: Module) -> dict[str, str]:
    """mypy keeps only the type of ``KEY = "name"``, and needs the value for ``state[KEY]``."""
    names = sorted(set(_NAME_AS_KEY.findall(module.source.text)))
    return {name: text for name in names if (text := constant_text(module, name)) is not None}
