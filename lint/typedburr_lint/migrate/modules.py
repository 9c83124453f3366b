"""Ports a name for one of Burr's modules, by the attributes that are taken from it."""

import libcst as cst

from typedburr_lint.migrate.plan import Needed, Plan
from typedburr_lint.migrate.survey import Binding, Survey, Use
from typedburr_lint.migrate.table import ERASER, TOP, Target, resolve


def port(plan: Plan, binding: Binding, module: str | None) -> None:
    """``module`` is the counterpart of what ``binding`` imports."""
    survey = plan.survey
    uses = [use for use in binding.uses if not _may_be_another(survey, binding, use)]
    lacking = [use for use in uses if _resolve(binding, use)[1] is None]
    for use in lacking:
        if module and _is_nearest(survey, binding, use):
            plan.keep(binding, use.nodes[0], _path(binding, use, _resolve(binding, use)[0]))
    # While the name is needed for Burr's module, it cannot be given to ours.
    same_name = _import_as(module, binding) if module and not lacking else None
    for use in uses:
        _port_use(plan, binding, use, same_name)
    if binding.is_dotted and module and not binding.uses:
        plan.need(binding, Needed(module))
    elif same_name and (len(uses) < len(binding.uses) or _is_offered(survey, binding)):
        plan.need(binding, same_name)


def _port_use(plan: Plan, binding: Binding, use: Use, same_name: Needed | None) -> None:
    length, target = _resolve(binding, use)
    if target is None:
        return
    if target.name == ERASER:
        plan.erase(binding, use, length)
    elif same_name and _can_keep_name(binding, same_name, target):
        plan.need(binding, same_name)
        plan.respell(use, length, f"{binding.name}.{target.name}".rstrip("."))
    else:
        plan.need(binding, Needed(target.module))
        plan.respell(use, length, str(target))


def _path(binding: Binding, use: Use, length: int | None = None) -> tuple[str, ...]:
    """The full name of the first ``length`` parts of ``use``."""
    return (*(binding.path[:1] if binding.is_dotted else binding.path), *use.parts[1:length])


def _resolve(binding: Binding, use: Use) -> tuple[int, Target | None]:
    """The counterpart, and how many parts of ``use`` it stands for."""
    end, target = resolve(path := _path(binding, use))
    return max(1, end - len(path) + len(use.parts)), target


def _may_be_another(survey: Survey, binding: Binding, use: Use) -> bool:
    """As in ``if burr is not None``, or after ``graph = graph.GraphBuilder().build()``."""
    if not survey.is_rebound(use):
        return False
    block = survey.parent(survey.parent(binding.statement))
    optional = not isinstance(block, cst.Module) and isinstance(survey.parent(block), cst.Try)
    return len(use.parts) == 1 or (_resolve(binding, use)[1] is None and not optional)


def _is_offered(survey: Survey, binding: Binding) -> bool:
    return not binding.is_dotted and (survey.is_exported(binding) or not binding.uses)


def _is_nearest(survey: Survey, binding: Binding, use: Use) -> bool:
    """Whether no other import of the name comes nearer to what ``use`` goes on to."""

    def nearness(each: Binding) -> int:
        return len(each.path) if use.parts[: len(each.path)] == each.path else 0

    return nearness(binding) == max(map(nearness, survey.imports_of(use)))


def _import_as(module: str, binding: Binding) -> Needed:
    """The import of ``module`` under the name that the old one had."""
    package, _, last = module.rpartition(".")
    if package and isinstance(binding.statement, cst.ImportFrom):
        return Needed(package, last, binding.alias if last == binding.name else binding.name)
    return Needed(TOP if binding.is_dotted else module, "", binding.name)


def _can_keep_name(binding: Binding, same_name: Needed, target: Target) -> bool:
    """No alias is made up just to keep a spelling."""
    module = str(Target(same_name.module, same_name.name))
    return target.is_in(module) and (binding.alias is not None or same_name.alias is None)
