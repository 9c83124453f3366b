"""Lists what no import shows: Burr's internals, and its names in strings, as for ``mock.patch``."""

import ast
import re
from collections.abc import Iterator
from importlib.util import decode_source
from typing import NamedTuple

from typedburr.analysis.project import column_in, parse_code
from typedburr_lint.migrate.internals import uses_of_internals
from typedburr_lint.migrate.table import no_counterpart, resolve

_PATH = re.compile(
    r"burr\.(common|core|examples|integrations|lifecycle|testing|tracking|visibility)([.:][\w-]+)*"
)


class Leftover(NamedTuple):
    line: int
    column: int
    message: str


def remarks(data: bytes) -> Iterator[Leftover]:
    tree, lines = parse_code(data), decode_source(data).split("\n")
    strings = (
        (node, _advice(node.value))
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if _PATH.fullmatch(node.value)
    )
    for node, message in (*strings, *uses_of_internals(tree)):
        yield Leftover(node.lineno, column_in(lines[node.lineno - 1], node.col_offset) + 1, message)


def _advice(text: str) -> str:
    length, target = resolve(path := text.split("."))
    ours = ".".join([str(target), *path[length:]])
    return f"a string names {text}; write {ours}" if target else no_counterpart(text)
