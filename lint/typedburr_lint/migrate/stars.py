"""Ports ``from burr.module import *``, and adds the names that the new star does not bring."""

from dataclasses import replace

import typedburr
from typedburr_lint.migrate.bindings import port_name, rename_methods
from typedburr_lint.migrate.plan import Needed, Plan
from typedburr_lint.migrate.survey import Binding, Survey, Use
from typedburr_lint.migrate.table import ERASER, MODULES, NAMES, TOP


def port(plan: Plan) -> None:
    survey, stars = plan.survey, {}
    for star in survey.stars:
        module = MODULES.get(".".join(star.path))
        plan.need(star)
        if module is None:
            plan.keep(star, star.statement, star.path)
            continue
        stars[module] = star
        if module == TOP and (hidden := _hidden(survey, star)):
            offered = NAMES.keys() & set(typedburr.__all__) - hidden
            used = sorted(offered & survey.uses.keys())
            plan.need(star, *(Needed(TOP, name) for name in used))
        else:
            plan.need(star, Needed(module, "*"))
    for name, uses in survey.uses.items() if stars else ():
        if name in NAMES and (unbound := [use for use in uses if not use.owners()]):
            _supply(plan, stars, name, unbound)


def _hidden(survey: Survey, star: Binding) -> set[str]:
    """The names from above the star that typedburr's, which is wider than Burr's, would hide."""
    place = survey.place(star.statement)
    return {
        name
        for name in typedburr.__all__
        for use in survey.uses.get(name, ())
        if not survey.imports_of(use)
        if any(survey.place(owner) < place for owner in use.owners())
    }


def _supply(plan: Plan, stars: dict[str, Binding], name: str, uses: list[Use]) -> None:
    target = NAMES[name]
    star = next((star for module, star in stars.items() if target.is_in(module)), None)
    if star is not None and target.name == name and name != ERASER:
        rename_methods(plan, name, uses)
    elif star is not None or not plan.survey.has_other_stars:
        star = star or next(iter(stars.values()))
        port_name(plan, replace(star, path=(*star.path, name), uses=uses), target)
