"""Changing a file's code with LibCST, and nothing else about the file.

Importing LibCST takes longer than checking a file, so that waits until there is work for it.
"""

import ast
import errno
import os
import shutil
import sys
import tempfile
import tokenize
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from typedburr.analysis.project import parse_code
from typedburr_lint.diffs import Lines

if TYPE_CHECKING:
    from libcst import Module

_RECURSION_LIMIT = 10_000
"""LibCST takes a few frames for each level of a tree, and a builder's chain is one deep tree."""


def rewrite(data: bytes, change: "Callable[[Module], Module]") -> bytes:
    """A file's bytes after ``change``, with its encoding, BOM and line ends.

    Raises ``SyntaxError`` if Python or LibCST cannot parse the file, or the result.
    """
    import libcst as cst

    parse_code(data)  # also keeps from LibCST's parser the depths that would crash it
    try:
        with _room_for_deep_trees():
            # LibCST misses a last line end that is a CR, or that follows a backslash.
            ended = data.endswith((b"\n", b"\r"))
            module = cst.parse_module(data).with_changes(has_trailing_newline=ended)
            printed, changed = module.bytes, change(module).bytes
    except cst.ParserSyntaxError as error:
        place = None, error.raw_line, error.raw_column + 1, None
        raise SyntaxError(f"LibCST cannot parse it: {error.message}", place) from None
    except (cst.CSTValidationError, RecursionError, UnicodeError) as error:
        raise SyntaxError(f"LibCST cannot rewrite it: {error}") from None
    result = changed if printed == data else _merged(printed, data, changed)
    parse_code(result)
    return result


def rewrite_around(
    data: bytes, numbers: Collection[int], change: "Callable[[range, Module], Module]"
) -> bytes:
    """The same, with a tree for only the top-level statements that are on these lines.

    ``change`` gets the numbers that the lines of each have in the file, and it as a module.
    """
    lines = data.splitlines(keepends=True)
    encoding = tokenize.detect_encoding(iter(lines).__next__)[0].removesuffix("-sig")
    pieces = []
    for span in _statements(parse_code(data), len(lines)):
        piece = b"".join(lines[span.start - 1 : span.stop - 1])
        if any(number in numbers for number in span):
            # Only the first piece says how it is encoded.
            head = b"" if span.start == 1 else f"# coding: {encoding}\n".encode()
            covered = range(span.start - bool(head), span.stop)
            piece = rewrite(head + piece, partial(change, covered))[len(head) :]
        pieces.append(piece)
    parse_code(result := b"".join(pieces))
    return result


def _statements(tree: ast.Module, last_line: int) -> Iterator[range]:
    """The lines of each statement, with those above it. The last has the rest of the file."""
    start = 1
    for statement, following in pairwise(tree.body):
        if following.col_offset == 0 and statement.end_lineno:  # not after a semicolon
            yield range(start, start := statement.end_lineno + 1)
    yield range(start, last_line + 1)


@contextmanager
def _room_for_deep_trees() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _merged(printed: bytes, original: bytes, changed: bytes) -> bytes:
    """``changed``, with the lines put back that LibCST alters merely by printing them.

    It drops a form feed before a statement, for one, and the space in ``except Error :``.
    """
    lines = printed.splitlines(keepends=True)
    wanted = _hunks(printed, changed)
    touched = {index for start, end, _ in wanted for index in range(start, end)}
    restored = [hunk for hunk in _hunks(printed, original) if touched.isdisjoint(range(*hunk[:2]))]
    for start, end, new in sorted(wanted + restored, reverse=True):
        lines[start:end] = new
    return b"".join(lines)


def _hunks(old: bytes, new: bytes) -> list[tuple[int, int, list[bytes]]]:
    lines = Lines(old, new)
    steps = lines.get_opcodes()
    return [(start, end, lines.new[i:j]) for kind, start, end, i, j in steps if kind != "equal"]


def write(path: Path, data: bytes) -> None:
    """Replace a file whole or not at all, keeping its mode, its owner and a link to it.

    Raises ``OSError``, also for a file that is read-only.
    """
    target = path.resolve()
    if not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".typedburr-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if sys.platform != "win32":
            with suppress(PermissionError):  # only root may give a file away
                os.chown(draft, target.stat().st_uid, target.stat().st_gid)
        shutil.copymode(target, draft)
        os.replace(draft, target)
    except BaseException:
        os.unlink(draft)
        raise
