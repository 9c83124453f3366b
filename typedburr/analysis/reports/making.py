"""Turns a module's findings and facts, which refer to syntax trees, into its report."""

import re

from typedburr.analysis.check import check_module
from typedburr.analysis.extraction import constant_text, facts_of
from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import (
    Definition,
    PlacedFinding,
    Report,
)
from typedburr.analysis.reports.declared import declared_in
from typedburr.analysis.reports.spans import span_of
from typedburr.analysis.reports.type_questions import TypeQuestions
from typedburr.analysis.rules import RULES
from typedburr.wording import advice

_NAME_AS_KEY = re.compile(r"(?:\[|\.get\()\s*+([^\W\d][\w.]*+)\s*+[\]),]")


def analysed(report: Report, module: Module) -> Report:
    """``report``, which only names the module, with all that the analysis finds in it."""
    survey = facts_of(module)
    questions = TypeQuestions(module, survey)
    actions = (node.action for graph, _ in survey.graphs for node in graph.nodes)
    return report._replace(
        analysed=True,
        findings=tuple(placed(module, each) for each in check_module(module, RULES)),
        actions=survey.tally("action"),
        graphs=survey.tally("graph"),
        in_graphs=tuple(dict.fromkeys(filter(None, map(definition_of, actions)))),
        model_pairs=tuple(dict.fromkeys(questions.model_pairs())),
        inputs=tuple(questions.inputs()),
        constants=_constants(module),
        declared=declared_in(module.tree, survey),
        unparsable=_unparsable(module),
    )


def _unparsable(module: Module) -> tuple[str, ...]:
    broken = module.project.unparsable
    return tuple(sorted(broken.intersection(module.project.consulted(module)))) if broken else ()


def placed(module: Module, finding: Finding) -> PlacedFinding:
    assert finding.site is not None
    return PlacedFinding(
        span_of(module, finding.site),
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


def _constants(module: Module) -> dict[str, str]:
    """mypy keeps only the type of ``KEY = "name"``, and needs the value for ``state[KEY]``."""
    names = sorted(set(_NAME_AS_KEY.findall(module.source.text)))
    return {name: text for name in names if (text := constant_text(module, name)) is not None}
