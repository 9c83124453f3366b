"""Ports each name that an import of Burr binds.

A name keeps its spelling wherever another might change what the code means.
"""

from collections.abc import Iterator

import libcst as cst

from typedburr_lint.migrate.plan import Needed, Plan
from typedburr_lint.migrate.survey import Binding, Survey, Use
from typedburr_lint.migrate.table import ERASER, MODULES, NAMES, TOP, Target, resolve


def port(plan: Plan) -> None:
    for binding in plan.survey.bindings:
        plan.need(binding)
        target = _target(binding)
        if target is None:
            plan.keep(binding, binding.node, binding.path)
        if binding.is_dotted or (target and not target.name):
            _port_module(plan, binding, target and target.module)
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
    shared = survey.is_exported(binding) or any(map(survey.is_rebound, binding.uses))
    if old == ERASER:
        for use in binding.uses:
            plan.erase(binding, use, 1)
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

    others = [use for use in survey.uses if use.parts[0] == head]
    unbound = any(not use.owners() for use in others)  # it comes from a star
    return not (unbound and survey.has_other_stars) and all(map(is_ours, binding.uses + others))


def _port_module(plan: Plan, binding: Binding, module: str | None) -> None:
    """A name for one of Burr's modules, whose counterpart is ``module``."""
    survey = plan.survey
    start = binding.path[:1] if binding.is_dotted else binding.path
    same_name = _import_as(TOP if binding.is_dotted else module or TOP, binding)
    natural = binding.alias is not None or same_name.alias is None
    for use in binding.uses:
        path = (*start, *use.parts[1:])
        end, target = resolve(path)
        length = max(1, end - len(start) + 1)
        if survey.is_rebound(use) and not (target and target.name) and len(use.parts) == 1:
            plan.need(binding, same_name)  # as in `if burr is not None`
        elif target is None:
            if binding in _sources(survey, use) and module and not survey.is_rebound(use):
                plan.keep(binding, use.nodes[0], path[:end])
        elif target.name == ERASER:
            plan.erase(binding, use, length)
        elif natural and module and target.is_in(module):
            plan.need(binding, same_name)
            plan.respell(use, length, f"{binding.name}.{target.name}".rstrip("."))
        else:
            plan.need(binding, Needed(target.module))
            plan.respell(use, length, str(target))
    if module and binding.is_dotted and not binding.uses:
        plan.need(binding, Needed(module))
    elif module and not binding.is_dotted and (survey.is_exported(binding) or not binding.uses):
        plan.need(binding, same_name)


def _import_as(module: str, binding: Binding) -> Needed:
    package, _, last = module.rpartition(".")
    if package and isinstance(binding.statement, cst.ImportFrom):
        return Needed(
            package, last, binding.alias or (None if last == binding.name else binding.name)
        )
    return Needed(module, "", binding.name)


def _sources(survey: Survey, use: Use) -> Iterator[Binding]:
    """Of the imports that bind a name, those that come nearest to what ``use`` goes on to."""
    nearness = {
        each: len(each.path) * (use.parts[: len(each.path)] == each.path)
        for each in survey.imports_of(use)
    }
    return (each for each, near in nearness.items() if near == max(nearness.values()))
