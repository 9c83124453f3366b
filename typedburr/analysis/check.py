"""The analysis as its hosts call it: a module in, findings out."""

from collections.abc import Collection, Iterator

from typedburr.analysis.extraction import actions, graphs
from typedburr.analysis.extraction.survey import Survey, runs_in, survey
from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import variable
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.values import ActionValue, Arguments, Const, Function, Made
from typedburr.analysis.layout import Layout
from typedburr.analysis.project import Module
from typedburr.analysis.rules import RULES
from typedburr.analysis.suppression import Suppressions
from typedburr.analysis.walking import first_line


def facts_of(module: Module) -> Survey:
    try:
        found: Survey = module.project.once((module, "survey"), lambda: _survey(module))
    except RecursionError:  # nested beyond what we follow, and so unknown
        return Survey()
    return found


def _survey(module: Module) -> Survey:
    found = survey(module)
    # An application that is run may come from a factory, whose arguments make its graph known.
    seen = {id(graph) for graph, _ in found.graphs}
    for graph in (call.graph for call in found.calls):
        if id(graph) not in seen and graph.site and graph.site.source is module.source:
            seen.add(id(graph))
            found.graphs.append((graph, graph.site))
    found.graphs = graphs.allowing_for_updates(module, found.graphs, found.calls)
    return found


def check_module(module: Module, rules: Collection[str]) -> list[Finding]:
    """The findings of ``rules`` in ``module``, in the order of its text. Each has a site there."""
    findings = with_suppressed(module, rules)
    if not findings:
        return []
    suppressions = Suppressions(module.source)
    return [finding for finding in findings if not suppressions.cover(finding)]


def with_suppressed(module: Module, rules: Collection[str]) -> list[Finding]:
    """The same, whatever the module's comments say."""
    unique: dict[tuple[int, int, str, str], Finding] = {}
    for finding in _findings(facts_of(module), rules):
        if finding.site is not None and finding.site.source is module.source:
            node = finding.site.node
            place = node.lineno, node.col_offset, finding.rule, finding.key or finding.problem
            unique.setdefault(place, finding)
    return [unique[place] for place in sorted(unique)]


def _findings(found: Survey, names: Collection[str]) -> Iterator[Finding]:
    """One whose own site is in another module is reported at what it is about in this one."""
    layouts = [Layout(graph) for graph, _ in found.graphs]
    for rule in (rule for name, rule in RULES.items() if name in names):
        if rule.on_action is not None:
            for action in found.actions:
                for finding in rule.on_action(action):
                    yield finding._replace(about=action).brought_to(action.site)
        if rule.on_graph is not None:
            for layout in layouts:
                yield from (each.brought_to(layout.graph.site) for each in rule.on_graph(layout))
        if rule.on_graphs is not None:
            yield from rule.on_graphs(layouts)
        if rule.on_call is not None:
            for call in found.calls:
                yield from (each.brought_to(call.site) for each in rule.on_call(call))


def constant_text(module: Module, name: str) -> str | None:
    """The string that a global of ``module`` certainly holds."""
    run = Run.top_level(module)
    value = run.force(variable(run, run.root, name))
    return value.value if type(value) is Const and type(value.value) is str else None


def function_facts(
    module: Module, name: str, line: int, *, model_style: bool
) -> ActionFacts | None:
    """The facts of the function whose code starts at ``line``, taken as an action."""
    for run, _ in runs_in(module, lambda node: first_line(node) < line <= (node.end_lineno or 0)):
        defined = [event for kind, event in run.events if kind in ("action", "function")]
        for value in sorted(defined, key=lambda each: type(each) is not ActionValue):
            function = value.function if type(value) is ActionValue else value
            if function.name != name or first_line(function.node) != line:
                continue
            if type(value) is Function:  # it is made an action somewhere else
                maker = "pydantic_action" if model_style else "action"
                site = function.frame.site(function.node)
                value = ActionValue(function, Made(maker, Arguments(), site))
            found = actions.summary(run, value)
            return found.facts if found else None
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
    return found.facts if found else None
