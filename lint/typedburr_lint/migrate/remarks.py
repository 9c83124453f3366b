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
    lazy = (
        (node, "a lazy import is not ported; migrate it without the word, and put that back")
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and getattr(node, "is_lazy", False) and imports_burr(node)
    )
    listed: list[tuple[ast.expr | ast.stmt, str]] = [*strings, *lazy, *uses_of_internals(tree)]
    for node, message in listed:
        yield Leftover(node.lineno, column_in(lines[node.lineno - 1], node.col_offset) + 1, message)


def imports_burr(node: ast.AST) -> bool:
    if isinstance(node, ast.ImportFrom):
        return not node.level and str(node.module).partition(".")[0] == "burr"
    names = node.names if isinstance(node, ast.Import) else ()
    return any(each.name.partition(".")[0] == "burr" for each in names)


def _advice(text: str) -> str:
    length, target = resolve(path := text.split("."))
    ours = ".".join([str(target), *path[length:]])
    return f"a string names {text}; write {ours}" if target else no_counterpart(text)
