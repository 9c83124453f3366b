"""Tells a syntax error from syntax that a newer Python has."""

import re
import sys
from typing import NamedTuple


class _Feature(NamedTuple):
    name: str
    version: tuple[int, int]
    pattern: str
    """For two lines: the parser's message, and the code, with ``\\0`` where the parser stopped."""


_GENERIC = r"^\s*(?:(?:async\s+)?def|class|type)\s+\0?\w+\s*\0?\["
_TEMPLATE = "(?:[tT][rR]?|[rR][tT])"
_FEATURES = (
    _Feature("a lazy import", (3, 15), r"^\s*lazy\s+\0(?:import|from)\s"),
    _Feature("unpacking in a comprehension", (3, 15), r"\A\w+ unpacking cannot .*comprehension"),
    _Feature("except without brackets", (3, 14), r"\Amultiple exception types must be paren"),
    _Feature("a template string", (3, 14), rf"""(?:\b{_TEMPLATE}\0|\0{_TEMPLATE})["']"""),
    _Feature("a default for a type parameter", (3, 13), _GENERIC + r"[^\]()]*="),
    _Feature("a default for a type parameter", (3, 13), r"^\s*\**[A-Z]\w*[^=\n]*\0=.*,\s*$"),
    _Feature("a type statement", (3, 12), r"^\s*type\s+\0\w+\s*[=\[]"),
    _Feature("a list of type parameters", (3, 12), _GENERIC),
    _Feature("a freer f-string", (3, 12), r"\Af-string.*(?:unmatched|backslash|'#'|expecting '})"),
    _Feature("a freer f-string", (3, 12), r"""\Aunterminated string.*\n.*[fF]["'].*\{[^}]*$"""),
)
_NEAR = 200
"""How many characters around the place are looked at."""


def explained(error: SyntaxError) -> SyntaxError:
    """``error``, with the name of the newer syntax that it seems to be about, if there is one."""
    line, column = (error.text or "").partition("\n")[0], max(0, (error.offset or 1) - 1)
    text = f"{error.msg}\n{line[:column][-_NEAR:]}\0{line[column:][:_NEAR]}"
    for name, version, pattern in _FEATURES:
        if sys.version_info < version and re.search(pattern, text, re.MULTILINE):
            needed, running = (f"{each[0]}.{each[1]}" for each in (version, sys.version_info))
            error.msg += (
                f"; this looks like {name}, which needs Python {needed}, and is too new for the "
                f"Python {running} that runs typedburr"
            )
            break
    return error
