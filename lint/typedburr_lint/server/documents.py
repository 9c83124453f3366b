"""The texts that the editor has open, and the protocol's positions in them.

pygls keeps texts too, but splits lines as ``str.splitlines`` does, which breaks a file with a form
feed or a line separator in it. The protocol, like Python, ends a line only at ``\\n`` or ``\\r``.
"""

import io
import json
import os
import re
import tokenize
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from importlib.util import decode_source
from itertools import accumulate, takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path

from typedburr.analysis.reports.data import Position, Span
from typedburr_lint import notebooks
from typedburr_lint.cells import Cells

_LINE_END = re.compile(r"(\r\n|\r|\n)")
_BOM = "\ufeff"
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Units(NamedTuple):
    """What the editor counts columns in."""

    encoding: str = "utf-16"

    def count(self, text: str) -> int:
        codec, size = _UNITS[self.encoding]
        return len(text.encode(codec, "surrogatepass")) // size

    def characters(self, line: str, units: int) -> int:
        """How many characters of ``line`` come before this column."""
        return bisect_right(list(accumulate(map(self.count, line))), units)


@dataclass(frozen=True, eq=False)
class Document:
    """One version of a file's or a notebook cell's text."""

    uri: str
    text: str
    units: Units
    version: int | None = None

    @cached_property
    def _pieces(self) -> list[str]:
        """Lines and their ends, by turns."""
        return _LINE_END.split(self.text)

    @cached_property
    def lines(self) -> list[str]:
        return self._pieces[::2]

    @cached_property
    def code(self) -> str:
        """As Python reads it."""
        return "\n".join(self.lines).removeprefix(_BOM)

    def changed(self, change: types.TextDocumentContentChangeEvent, version: int) -> "Document":
        text = change.text
        if isinstance(change, types.TextDocumentContentChangePartial):
            start, end = self._offset(change.range.start), self._offset(change.range.end)
            text = self.text[:start] + text + self.text[end:]
        return replace(self, text=text, version=version)

    def _offset(self, position: types.Position) -> int:
        if position.line >= len(self.lines):
            return len(self.text)
        above = sum(map(len, self._pieces[: 2 * position.line]))
        return above + self.units.characters(self.lines[position.line], position.character)

    def position(self, given: types.Position) -> Position:
        """The editor's position as one in ``code``."""
        number = min(given.line, len(self.lines) - 1)
        column = self.units.characters(self.lines[number], given.character)
        return Position(number + 1, max(0, column - self._hidden(number)) + 1)

    def range(self, span: Span) -> types.Range:
        """A span of ``code`` as the editor's range."""
        return types.Range(self._editors(span.start), self._editors(span.end))

    def _editors(self, position: Position) -> types.Position:
        if position.line > len(self.lines):
            return types.Position(len(self.lines) - 1, self.units.count(self.lines[-1]))
        number = position.line - 1
        before = self.lines[number][: position.column - 1 + self._hidden(number)]
        return types.Position(number, self.units.count(before))

    def _hidden(self, number: int) -> int:
        """How many characters at the start of this line ``code`` lacks."""
        return int(number == 0 and self.text.startswith(_BOM))

    def edits_between(self, code: str, changed: str) -> list[types.TextEdit]:
        """Small edits, with the document's own line ends. ``code`` is its text as it was read."""
        old, new = (re.findall(r".*\n|.+", each) for each in (code, changed))
        line_end = self._pieces[1] if len(self._pieces) > 1 else "\n"
        edits = []
        for change, first, last, *added in SequenceMatcher(None, old, new).get_opcodes():
            if change != "equal":
                before, after = "".join(old[first:last]), "".join(new[slice(*added)])
                head = _shared_start(before, after)
                tail = _shared_start(before[head:][::-1], after[head:][::-1])
                ends = (_after(first + 1, before[:end]) for end in (head, len(before) - tail))
                text = after[head : len(after) - tail].replace("\n", line_end)
                edits.append(types.TextEdit(self.range(Span(*ends)), text))
        return edits


def _shared_start(first: str, second: str) -> int:
    """How many characters the two start with alike."""
    return len(list(takewhile(bool, map(eq, first, second))))


def _after(line: int, text: str) -> Position:
    """The position after ``text``, if that starts at the start of ``line``."""
    return Position(line + text.count("\n"), len(text) - text.rfind("\n"))


class Buffer:
    """A module as the editor has it: one document, or a notebook's Python cells in order.

    The analysis reads ``code``, and its positions are in that.
    """

    def __init__(self, path: str, documents: Sequence[Document]) -> None:
        self.path, self.documents = path, documents
        self._is_notebook = notebooks.is_notebook(path)

    @cached_property
    def _cells(self) -> Cells:
        return Cells({number: each.code for number, each in enumerate(self.documents, start=1)})

    @property
    def code(self) -> str:
        return self._cells.code if self._is_notebook else self.documents[0].code

    @cached_property
    def data(self) -> bytes:
        """What the file would hold if it were saved."""
        if not self._is_notebook:
            return _encoded(self.code)
        cells = [{"cell_type": "code", "source": each.code} for each in self.documents]
        return json.dumps({"cells": cells}).encode()

    def codes_in(self, data: bytes) -> list[str]:
        """The code of each document, in another version of ``self.data``."""
        if not self._is_notebook:
            return [decode_source(data)]
        return [cell["source"] for cell in json.loads(data)["cells"]]

    def in_code(self, document: Document, position: Position) -> Position | None:
        """``None`` in a cell that a magic gives to another language."""
        if not self._is_notebook:
            return position
        line = self._cells.line_in_code(self.documents.index(document) + 1, position.line)
        return None if line is None else position._replace(line=line)

    def in_document(self, span: Span) -> tuple[Document, Span]:
        if not self._is_notebook:
            return self.documents[0], span
        (number, first), (_, last) = (self._cells.place(each.line) for each in span)
        lines = span.start._replace(line=first), span.end._replace(line=last)
        return self.documents[number - 1], Span(*lines)


def _encoded(code: str) -> bytes:
    """By its coding line. What that cannot spell becomes one character, so that columns hold."""
    data = code.encode(errors="replace")
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return code.encode(encoding, errors="replace")
    except (SyntaxError, LookupError):
        return data  # the linter reports the coding line


def path_of(uri: str, folder: str, suffix: str) -> str:
    """A document that is no file yet, such as ``untitled:1``, gets a name in ``folder``."""
    if uri.startswith("file:") and (path := to_fs_path(uri)):
        return os.path.abspath(path)
    return os.path.join(folder, re.sub(r"\W", "_", uri) + suffix)


def uri_of(path: str) -> str:
    return Path(path).as_uri()
