"""Ports code from Apache Burr to typedburr. What has no counterpart stays, and is listed."""

import ast
import re
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from typedburr.analysis.project import parse
from typedburr_lint.migrate import bindings, remarks, stars
from typedburr_lint.migrate.edits import Edits
from typedburr_lint.migrate.plan import Leftover, Plan
from typedburr_lint.migrate.survey import Survey
from typedburr_lint.migrate.table import KEYWORDS
from typedburr_lint.modules import read
from typedburr_lint.rewriting import rewrite

__all__ = ["Leftover", "Migration", "borrowed_names", "migrate"]

_MENTION = re.compile("|".join([r"\bburr\b", *(name for _, name in KEYWORDS)]).encode())


class Migration(NamedTuple):
    data: bytes
    leftovers: list[Leftover]
    """What cannot be ported, by its place in ``data``."""
    cautions: list[str]
    """What was ported, but deserves a look."""


def migrate(data: bytes, *, is_package: bool = False, borrowed: Container[str] = ()) -> Migration:
    """Port a file, from which others may import the ``borrowed`` names. Raises ``SyntaxError``."""
    if not _MENTION.search(data):
        return Migration(data, [], [])
    plans: list[Plan] = []

    def port(module: cst.Module) -> cst.Module:
        plan = Plan(Survey(module, borrowed, is_package=is_package))
        plans.append(plan)
        for step in (bindings.port, stars.port, remarks.make):
            step(plan)
        return module.visit(Edits(plan))

    ported = rewrite(data, port)
    if ported != data and plans[0].leftovers:
        rewrite(ported, port)  # lines have moved
    return Migration(ported, sorted(plans[-1].leftovers), sorted(plans[0].cautions))


def borrowed_names(paths: Iterable[Path]) -> set[str]:
    """The names that these files import from anything but Burr, and so perhaps from each other."""
    names: set[str] = set()
    for path in paths:
        with suppress(OSError, SyntaxError, ValueError, LookupError):  # porting it will say why
            for node in ast.walk(parse(read(path, ""))):
                if (
                    isinstance(node, ast.ImportFrom)
                    and str(node.module).partition(".")[0] != "burr"
                ):
                    names.update(each.name for each in node.names)
    return names
