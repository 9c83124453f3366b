"""The analysis as its hosts call it: a module in, findings out."""

from collections.abc import Collection, Iterator

from typedburr.analysis.extraction import actions
from typedburr.analysis.extraction.survey import Survey, runs_in, survey
from typedburr.analysis.facts import ActionFacts, Finding, Site, Source
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.values import ActionValue, Arguments, Function, Made
from typedburr.analysis.layout import Layout
from typedburr.analysis.project import Module
from typedburr.analysis.rules import RULES
from typedburr.analysis.suppression import Suppressions


def facts_of(module: Module) -> Survey:
    try:
        found: Survey = module.project.once((module, "survey"), lambda: survey(module))
    except RecursionError:  # nested beyond what we follow, and so unknown
        return Survey()
    return found


def check_module(module: Module, rules: Collection[str]) -> list[Finding]:
    """The findings of ``rules`` in ``module``, in the order of its text. Each has a site there."""
    unique: dict[object, Finding] = {}
    for finding, fallback in _findings(facts_of(module), rules):
        finding = _brought_home(finding, module.source, fallback)
        if finding.site is not None and finding.site.source is module.source:
            node = finding.site.node
            place = node.lineno, node.col_offset, finding.rule, finding.key or finding.problem
            unique.setdefault(place, finding)
    if not unique:
        return []
    suppressions = Suppressions(module.source)
    return [unique[place] for place in sorted(unique) if not suppressions.cover(unique[place])]  # type: ignore[type-var]


def _findings(found: Survey, names: Collection[str]) -> Iterator[tuple[Finding, Site | None]]:
    """Each finding, with where to report it if its own site is in another module."""
    layouts = [(Layout(graph), site) for graph, site in found.graphs]
    for rule in (rule for name, rule in RULES.items() if name in names):
        if rule.on_action is not None:
            for action in found.actions:
                yield from ((finding, action.site) for finding in rule.on_action(action))
        if rule.on_graph is not None:
            for layout, site in layouts:
                yield from ((finding, site) for finding in rule.on_graph(layout))
        if rule.on_call is not None:
            for call in found.calls:
                yield from ((finding, call.site) for finding in rule.on_call(call))


def _brought_home(finding: Finding, source: Source, fallback: Site | None) -> Finding:
    if finding.site is None or finding.site.source is source:
        return finding
    return finding._replace(problem=f"{finding.problem} (at {finding.site})", site=fallback)


def function_facts(
    module: Module, name: str, line: int, *, model_style: bool
) -> ActionFacts | None:
    """The facts of the function whose code starts at ``line``, taken as an action."""
    for run, _ in runs_in(module, lambda node: _first_line(node) < line <= (node.end_lineno or 0)):
        defined = [event for kind, event in run.events if kind in ("action", "function")]
        for value in sorted(defined, key=lambda each: type(each) is not ActionValue):
            function = value.function if type(value) is ActionValue else value
            if type(function) is Function and (function.name, _first_line(function.node)) == (
                name,
                line,
            ):
                if type(value) is not ActionValue:  # it is made an action somewhere else
                    maker = "pydantic_action" if model_style else "action"
                    site = function.frame.site(function.node)
                    value = ActionValue(function, Made(maker, Arguments(), site))
                found = actions.summary(run, value)
                return found and found.facts
    return None


def class_facts(module: Module, qualified_name: str) -> ActionFacts | None:
    """The facts of the action class with this ``__qualname__``, if there is just one."""
    *outer, name = qualified_name.replace(".<locals>", "").split(".")
    classes: set[Class] = {
        event
        for run, _ in runs_in(module, lambda node: getattr(node, "name", "") in outer)
        for kind, event in run.events
        if kind == "class" and event.node.name == name
        if (event.frame.parent is not None and event.frame.parent.kind == "module") == (not outer)
    }
    found = actions.class_summary(classes.pop()) if len(classes) == 1 else None
    return found and found.facts


def _first_line(node: object) -> int:
    first: int = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))  # type: ignore[attr-defined]
    return first
