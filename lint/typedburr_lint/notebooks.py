"""Jupyter's files. A change touches only the text of the changed cells, and keeps the layout."""

import json
import re
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from os import PathLike, fspath
from typing import Any

from typedburr_lint.cells import Cells

SUFFIX = ".ipynb"

_HAS_CODE = {"code": True, "markdown": False, "raw": False}
_GAP = re.compile(r"[\s,:\ufeff]*")
_SPACE = re.compile(r"\s*")


class OtherLanguageError(ValueError):
    """The notebook is for another kernel than Python's."""


def is_notebook(path: str | PathLike[str]) -> bool:
    return fspath(path).lower().endswith(SUFFIX)


def code_of(path: str, data: bytes) -> str:
    """The Python in a module or a notebook."""
    return Notebook(data).cells.code if is_notebook(path) else decode_source(data)


def rewritten(path: str | PathLike[str], data: bytes, change: Callable[[bytes], bytes]) -> bytes:
    """A module or a notebook, after a ``change`` that is meant for the bytes of a module."""
    if not is_notebook(path):
        return change(data)
    notebook = Notebook(data)
    return notebook.with_code(change(notebook.cells.code.encode()).decode())


class Notebook:
    """Raises ``ValueError`` for what is no notebook. Cells of all kinds are numbered, from 1."""

    def __init__(self, data: bytes) -> None:
        self._text = data.decode()
        self._sources = _sources(self._text.removeprefix("\ufeff"))
        self.cells = Cells({n: re.sub(r"\r\n?", "\n", each) for n, each in self._sources.items()})

    def with_code(self, code: str) -> bytes:
        """The file, with ``code`` in place of ``cells.code``. Raises ``SyntaxError``."""
        changed, text = self.cells.changed_by(code), self._text
        if not changed:
            return text.encode()
        cells = _members(text, dict(_members(text, _skip(text, 0)))["cells"][0])
        pieces, position, is_ascii = [], 0, text.isascii()
        for number, (_, (cell, _)) in enumerate(cells, start=1):
            if (source := changed.get(number)) is not None:
                start, end = dict(_members(text, cell))["source"]
                if "\r\n" in self._sources[number]:
                    source = source.replace("\n", "\r\n")
                pieces += [text[position:start], _written(source, text[start:end], is_ascii)]
                position = end
        return "".join([*pieces, text[position:]]).encode()


def _sources(text: str) -> dict[int, str]:
    """An empty file is a notebook that an editor has only just made."""
    try:
        content = json.loads(text) if text.strip() else {"cells": []}
        language = _language(content.get("metadata", {}))
        sources = {
            number: "".join(cell["source"])
            for number, cell in enumerate(content["cells"], start=1)
            if _HAS_CODE[cell["cell_type"]] and _is_python(cell)
        }
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"a notebook has to be JSON: {error}") from None
    except (AttributeError, KeyError, TypeError):
        raise ValueError("it is no notebook in Jupyter's format 4") from None
    if "python" not in language.lower():
        raise OtherLanguageError(f"it is a notebook in {language}")
    return sources


def _language(metadata: dict[str, Any]) -> str:
    kernel, running = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    return str(kernel.get("language") or running.get("name") or "python")


def _is_python(cell: dict[str, Any]) -> bool:
    """VS Code lets each cell have its own language."""
    return bool(cell.get("metadata", {}).get("vscode", {}).get("languageId", "python") == "python")


def _members(text: str, start: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """Where each value is in the JSON object or array at ``start``, with its key if it has one."""
    decode, position, key = json.JSONDecoder().raw_decode, _skip(text, start + 1), ""
    while text[position] not in "]}":
        if text[start] == "{":
            key, position = decode(text, position)
            position = _skip(text, position)
        end = decode(text, position)[1]
        yield key, (position, end)
        position = _skip(text, end)


def _skip(text: str, position: int, gap: re.Pattern[str] = _GAP) -> int:
    match = gap.match(text, position)
    return match.end() if match else position


def _written(source: str, old: str, is_ascii: bool) -> str:
    """``source`` in JSON, laid out like ``old``: as one string, or as a list of lines."""
    if old.startswith('"'):
        return json.dumps(source, ensure_ascii=is_ascii)
    before, after = old[1 : _skip(old, 1, _SPACE)], old[len(old[:-1].rstrip()) : -1]
    # Other programs escape more than we would, so a line that is unchanged keeps its spelling.
    spelt = {json.loads(old[start:end]): old[start:end] for _, (start, end) in _members(old, 0)}
    lines = re.findall(r"[^\n]*\n|[^\n]+", source)
    items = [spelt.get(line) or json.dumps(line, ensure_ascii=is_ascii) for line in lines]
    return f"[{before}{(',' + (before or ' ')).join(items)}{after}]" if items else "[]"
