"""Ports code from Apache Burr to typedburr. What has no counterpart stays, and is listed."""

import ast
import re
from collections.abc import Container
from typing import NamedTuple

from typedburr.analysis.project import parse_code
from typedburr_lint.migrate.borrowing import Borrowed
from typedburr_lint.migrate.internals import MENTION
from typedburr_lint.migrate.remarks import Leftover, imports_burr, remarks

__all__ = ["Borrowed", "Leftover", "Migration", "migrate"]

_MENTION = re.compile(rb"\bburr\b")


class Migration(NamedTuple):
    data: bytes
    leftovers: list[Leftover]
    """What cannot be ported, by its place in ``data``."""
    cautions: list[str]
    """What was ported, but deserves a look."""


def migrate(
    data: bytes,
    *,
    is_package: bool = False,
    borrowed: Container[str] = (),
    is_related: bool = False,
) -> Migration:
    """Port a module, from which others may import the ``borrowed`` names. Raises ``SyntaxError``.

    ``is_related`` says that its imports lead to Burr or typedburr, so it may handle their objects.
    """
    is_related = is_related or _MENTION.search(data) is not None
    leftovers, cautions = set[Leftover](), set[str]()
    if _MENTION.search(data) and any(map(imports_burr, ast.walk(parse_code(data)))):
        from typedburr_lint.migrate.porting import port

        data, leftovers, cautions = port(data, borrowed, is_package=is_package)
    if _MENTION.search(data) or (is_related and MENTION.search(data.decode("latin-1"))):
        listed = {each[:2] for each in leftovers}  # a quoted annotation is also a string
        leftovers |= {each for each in remarks(data) if each[:2] not in listed}
    return Migration(data, sorted(leftovers), sorted(cautions))
