"""What the hosts may ask about a module."""

from typedburr.analysis.extraction import actions
from typedburr.analysis.extraction.survey import survey
from typedburr.analysis.extraction.visiting import interpreters_in
from typedburr.analysis.facts import ActionFacts, Model, Survey
from typedburr.analysis.interpreter.assembly import interpreter_in, top_level
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import ClassDefined, FunctionDefined
from typedburr.analysis.interpreter.core.values import Arguments, Const, Function, LibraryCall
from typedburr.analysis.interpreter.framework import models
from typedburr.analysis.interpreter.framework.events import ActionDefined
from typedburr.analysis.interpreter.framework.values import ActionValue
from typedburr.analysis.interpreter.python import scopes
from typedburr.analysis.project import Module
from typedburr.analysis.walking import first_line


def facts_of(module: Module) -> Survey:
    try:
        found: Survey = module.project.once((module, "survey"), lambda: survey(module))
    except RecursionError:  # nested beyond what we follow, and so unknown
        return Survey()
    return found


def constant_text(module: Module, name: str) -> str | None:
    """The string that a global of ``module``, or a dotted name there, certainly holds."""
    interp = interpreter_in(top_level(module).root)
    first, *rest = name.split(".")
    value = interp.force(scopes.look_up(interp, first))
    for attribute in rest:
        value = interp.force(interp.attribute(value, attribute, module.tree.body[0]))
    return value.value if type(value) is Const and type(value.value) is str else None


def function_facts(
    module: Module, name: str, line: int, *, model_style: bool
) -> ActionFacts | None:
    """The facts of the function whose code starts at ``line``, taken as an action."""
    for interp, _ in interpreters_in(
        module, lambda node: first_line(node) < line <= (node.end_lineno or 0)
    ):
        defined: list[ActionValue | Function] = [
            *(each.action for each in interp.recorder.of_type(ActionDefined)),
            *(each.function for each in interp.recorder.of_type(FunctionDefined)),
        ]
        for value in defined:
            function = value.function if isinstance(value, ActionValue) else value
            if function.name != name or first_line(function.node) != line:
                continue
            if type(value) is Function:  # it is made an action somewhere else
                kind = "pydantic_action" if model_style else "action"
                site = function.frame.site(function.node)
                value = ActionValue(function, LibraryCall(kind, Arguments(), site))
            found = actions.summary(interp, value)
            return found.facts if found else None
    return None


def class_facts(module: Module, qualified_name: str) -> ActionFacts | None:
    """The facts of the action class with this ``__qualname__``, if there is just one."""
    *outer, name = qualified_name.replace(".<locals>", "").split(".")
    classes: set[Class] = {
        cls
        for interp, _ in interpreters_in(module, lambda node: getattr(node, "name", "") in outer)
        for cls in _classes(interp)
        if cls.node.name == name
        if (cls.frame.parent is not None and cls.frame.parent.kind == "module") == (not outer)
    }
    found = actions.class_summary(classes.pop()) if len(classes) == 1 else None
    return found.facts if found else None


def models_in(module: Module) -> list[tuple[Class, Model]]:
    """The pydantic models that the top level of ``module`` has in the end."""
    interp = top_level(module)
    classes = {cls.node.name: cls for cls in _classes(interp) if cls.frame.parent is interp.root}
    return [(cls, model) for cls in classes.values() if (model := models.model_of(interp, cls))]


def _classes(interp: Interpreter) -> list[Class]:
    return [each.cls for each in interp.recorder.of_type(ClassDefined)]
