"""What the hosts may ask about a module."""

from typedburr.analysis.extraction import actions, graphs
from typedburr.analysis.extraction.survey import runs_in, survey
from typedburr.analysis.facts import ActionFacts, Survey
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import variable
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.values import ActionValue, Arguments, Const, Function, Made
from typedburr.analysis.project import Module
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
