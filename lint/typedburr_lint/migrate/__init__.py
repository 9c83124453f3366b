"""Ports code from Apache Burr to typedburr. What has no counterpart stays, and is listed."""

import re
from typing import NamedTuple

import libcst as cst

from typedburr_lint.migrate import bindings, remarks, stars
from typedburr_lint.migrate.edits import Edits
from typedburr_lint.migrate.plan import Leftover, Plan
from typedburr_lint.migrate.survey import Survey
from typedburr_lint.rewriting import rewrite

__all__ = ["Leftover", "Migration", "migrate"]

_MENTION = re.compile(rb"\bburr\b")


class Migration(NamedTuple):
    data: bytes
    leftovers: list[Leftover]
    """What cannot be ported, by its place in ``data``."""
    cautions: list[str]
    """What was ported, but deserves a look."""


def migrate(data: bytes, *, is_package: bool = False) -> Migration:
    """Port the bytes of a file. Raises ``SyntaxError``."""
    if not _MENTION.search(data):
        return Migration(data, [], [])
    plans: list[Plan] = []

    def port(module: cst.Module) -> cst.Module:
        plan = Plan(Survey(module, is_package=is_package))
        plans.append(plan)
        for step in (bindings.port, stars.port, remarks.make):
            step(plan)
        return module.visit(Edits(plan))

    ported = rewrite(data, port)
    if ported != data and plans[0].leftovers:
        rewrite(ported, port)  # lines have moved
    return Migration(ported, sorted(plans[-1].leftovers), sorted(plans[0].cautions))
