"""What a module may import, told from its text at a small part of the cost of parsing it.

It errs on the safe side: a line in a docstring that reads like an import counts as one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# It starts with plain letters, which the search skips to quickly.
_IMPORT = re.compile(r"import\b(?<!\wimport)[ \t\f]*+(\((?:[^)#]|#[^\n]*+)*+|[^\n;#]*)")
_BEFORE = re.compile(r"\s*+(?:lazy\s++)?(?:from\b([\s.]*+)([\w.\s]*+))?")
_NAME = re.compile(r"(\w[\w.]*|\*)(?:\s+as\s+(\w+))?")
_COMMENT = re.compile(r"#.*")
_NAME_IN_STRING = re.compile(r"""["'](\.*)(\w[\w.]*)["']""")
_LONGEST_HEAD = 500
"""Of ``from a.b.c``, so that one very long line is not searched again for each match."""


class Import(NamedTuple):
    level: int
    """The number of dots before the name."""
    module: str
    members: tuple[str, ...] = ()
    """What is taken from it, each of which may be a module too, or ``*``."""
    aliases: tuple[str, ...] = ()
    """The names after each ``as`` in the statement."""


def imports_in(text: str) -> list[Import]:
    text = text.replace("\\\n", " ")
    found = [each for match in _IMPORT.finditer(text) for each in _statement(text, match)]
    if "import_module" in text:
        found += [Import(len(dots), name) for dots, name in _NAME_IN_STRING.findall(text)]
    return found


def _statement(text: str, match: re.Match[str]) -> Iterator[Import]:
    head = text[max(0, match.start() - _LONGEST_HEAD) : match.start()]
    before = _BEFORE.fullmatch(head, max(map(head.rfind, "\n;:")) + 1)
    if before is None:
        return
    found = _NAME.findall(_COMMENT.sub("", match[1]))
    names, aliases = [name for name, _ in found], tuple(alias for _, alias in found if alias)
    if before[1] is not None:
        yield Import(before[1].count("."), "".join(before[2].split()), tuple(names), aliases)
        return
    for parts in (name.split(".") for name in names):  # `import a.b` gives access to `a` as well
        yield from (Import(0, ".".join(parts[: end + 1]), (), aliases) for end in range(len(parts)))
