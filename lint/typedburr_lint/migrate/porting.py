"""Rewrites a file that imports Burr. Only such a file needs LibCST."""

from collections.abc import Container

import libcst as cst

from typedburr_lint.migrate import bindings, stars
from typedburr_lint.migrate.edits import Edits
from typedburr_lint.migrate.plan import Plan
from typedburr_lint.migrate.remarks import Leftover
from typedburr_lint.migrate.survey import Survey
from typedburr_lint.rewriting import rewrite


def port(
    data: bytes, borrowed: Container[str], *, is_package: bool
) -> tuple[bytes, set[Leftover], set[str]]:
    """The new file, what is left in it, and the cautions."""
    plans: list[Plan] = []

    def change(module: cst.Module) -> cst.Module:
        plans.append(plan := Plan(Survey(module, borrowed, is_package=is_package)))
        bindings.port(plan)
        stars.port(plan)
        return module.visit(Edits(plan))

    ported = rewrite(data, change)
    if ported != data and plans[0].leftovers:
        rewrite(ported, change)  # lines have moved
    return ported, plans[-1].leftovers, plans[0].cautions
