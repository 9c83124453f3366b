"""Changing a file's code with LibCST, and nothing else about the file.

Importing LibCST takes longer than checking a file: import this only when there is work for it.
"""

import ast
import difflib
import errno
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import libcst as cst

_RECURSION_LIMIT = 10_000
"""LibCST takes a few frames for each level of a tree, and a builder's chain is one deep tree."""


def rewrite(data: bytes, change: Callable[[cst.Module], cst.Module]) -> bytes:
    """A file's bytes after ``change``, with its encoding, BOM and line ends.

    Raises ``SyntaxError`` if Python or LibCST cannot parse the file, or the result.
    """
    _check_syntax(data)  # also keeps from LibCST's parser the depths that would crash it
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
    _check_syntax(result)
    return result


def _check_syntax(data: bytes) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            ast.parse(data)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error) or "too deeply nested") from None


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
    wanted = _hunks(lines, changed)
    touched = {index for start, end, _ in wanted for index in range(start, end)}
    restored = [hunk for hunk in _hunks(lines, original) if touched.isdisjoint(range(*hunk[:2]))]
    for start, end, new in sorted(wanted + restored, reverse=True):
        lines[start:end] = new
    return b"".join(lines)


def _hunks(lines: list[bytes], data: bytes) -> list[tuple[int, int, list[bytes]]]:
    others = data.splitlines(keepends=True)
    steps = difflib.SequenceMatcher(None, lines, others).get_opcodes()
    return [(start, end, others[i:j]) for kind, start, end, i, j in steps if kind != "equal"]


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


def unified_diff(path: Path, old: bytes, new: bytes) -> bytes:
    """A patch, in the file's own encoding and line ends so that it applies."""
    name = os.fsencode(path.as_posix())
    name += b"\t" * (b" " in name)  # without it, patch ends the name at the space
    versions = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lines = difflib.diff_bytes(difflib.unified_diff, *versions, name, name)
    return b"".join(
        line if line.endswith((b"\n", b"\r")) else line + b"\n\\ No newline at end of file\n"
        for line in lines
    )
