"""Lists the strings that name something of Burr's, as for ``mock.patch`` or ``import_module``."""

import ast
import re
from collections.abc import Iterator
from importlib.util import decode_source
from typing import NamedTuple

from typedburr.analysis.project import column_in, parse_code
from typedburr_lint.fixes.syntax import is_string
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
    for node in ast.walk(tree):
        if is_string(node) and _PATH.fullmatch(text := str(node.value)):
            column = column_in(lines[node.lineno - 1], node.col_offset)
            yield Leftover(node.lineno, column + 1, _advice(text))


def _advice(text: str) -> str:
    length, target = resolve(path := text.split("."))
    ours = ".".join([str(target), *path[length:]])
    return f"a string names {text}; write {ours}" if target else no_counterpart(text)
