"""Ports each name that an import of Burr binds.

A name keeps its spelling wherever another might change what the code means.
"""

import libcst as cst

from typedburr_lint.migrate import modules
from typedburr_lint.migrate.plan import Needed, Plan
from typedburr_lint.migrate.survey import Binding, Survey, Use
from typedburr_lint.migrate.table import ERASER, MODULES, NAMES, Target, resolve


def port(plan: Plan) -> None:
    for binding in plan.survey.bindings:
        plan.need(binding)
        target = _target(binding)
        if target is None:
            plan.keep(binding, binding.node, binding.path)
        if binding.is_dotted or (target and not target.name):
            modules.port(plan, binding, target.module if target else None)
        elif target:
            port_name(plan, binding, target)


def _target(binding: Binding) -> Target | None:
    if isinstance(binding.statement, cst.Import):
        module = MODULES.get(".".join(binding.path))
        return None if module is None else Target(module)
    length, target = resolve(binding.path)
    return target if length == len(binding.path) else None


def port_name(plan: Plan, binding: Binding, target: Target) -> None:
    """A name for a class or a function."""
    survey, old = plan.survey, binding.path[-1]
    head, _, attribute = target.name.partition(".")
    plan.caution(old)
    rename_methods(plan, old, binding.uses)
    shared = target.name != binding.name and _is_shared(survey, binding)
    if old == ERASER:
        for use in binding.uses:
            plan.erase(binding, use, 1)
        if binding.name in survey.borrowed:
            plan.keep(binding, binding.node, binding.path)
    elif attribute and shared:
        plan.kept.add(binding.node)
        plan.leave(binding.node, f"{old} is now {target}; write that wherever it is used")
    elif (attribute or not (binding.alias or shared)) and _is_free(survey, binding, target):
        plan.need(binding, Needed(target.module, head))
        for use in binding.uses:
            plan.respell(use, 1, target.name)
    elif attribute:
        plan.need(binding, Needed(target.module))
        for use in binding.uses:
            plan.respell(use, 1, str(target))
    else:
        alias = binding.alias or (None if head == old else old)
        plan.need(binding, Needed(target.module, head, alias))


def _is_shared(survey: Survey, binding: Binding) -> bool:
    return any(map(survey.is_rebound, binding.uses)) or survey.is_exported(binding)


def rename_methods(plan: Plan, cls: str, uses: list[Use]) -> None:
    for use in uses:
        if len(use.parts) > 1 and (method := NAMES.get(f"{cls}.{use.parts[1]}")):
            plan.respell(use, 2, use.parts[0] + method.name.removeprefix(cls))


def _is_free(survey: Survey, binding: Binding, target: Target) -> bool:
    """Whether the target's own name means nothing else in the module."""
    head = target.name.partition(".")[0]
    if head == binding.name:
        return True

    def is_ours(use: Use) -> bool:
        same = [each for each in survey.imports_of(use, head) if each.path[-1] == head]
        return len(same) == len(use.owners(head))

    others = survey.uses.get(head, [])
    unbound = any(not use.owners() for use in others)  # it comes from a star
    return not (unbound and survey.has_other_stars) and all(map(is_ours, binding.uses + others))
