"""What the linter keeps in a report, beyond what mypy needs too.

The code that makes it loads the interpreter, and so is imported only when there is work for it.
"""

from collections.abc import Collection
from functools import cache

from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import Json, PlacedFinding, Report, finding_from
from typedburr.analysis.reports.digests import code_digest, digest
from typedburr.analysis.reports.workspace import Addition
from typedburr.analysis.suppression import UNUSED_IGNORE
from typedburr_lint.fixes.edits import Fix, fix_from, fix_record


@cache
def fix_plans(rules: frozenset[str]) -> Addition:
    """By ``finding_key``: the fixes as the module alone would have them.

    They are for its own findings, and for those in the other modules' actions in its graphs.
    """

    def make(module: Module) -> Json:
        from typedburr_lint.fixes.planning import plans_from

        return {key: fix_record(fix) for key, fix in plans_from(module, rules).items()}

    return Addition(f"fixes {code_digest(__file__)} {digest(str(sorted(rules)))}", make)


@cache
def unused_comments() -> Addition:
    def make(module: Module) -> Json:
        from typedburr_lint.unused import unused_comments

        return [(finding, fix_record(fix)) for finding, fix in unused_comments(module)]

    return Addition(f"{UNUSED_IGNORE} {code_digest(__file__)}", make)


def unused_comments_in(
    report: Report, rules: Collection[str]
) -> list[tuple[PlacedFinding, Fix | None]]:
    records = report.additions.get(unused_comments().name, ()) if UNUSED_IGNORE in rules else ()
    return [(finding_from(finding), fix_from(fix)) for finding, fix in records]
