"""The files as one run sees them: each is read once, and unsaved text stands in for the disk."""

import ast
import os
from collections.abc import Callable
from functools import cached_property
from importlib.util import decode_source
from unicodedata import normalize

from typedburr.analysis.project import parse_code
from typedburr.analysis.reports.digests import digest
from typedburr.analysis.reports.imports import Import, imports_in

READ_ERRORS = (OSError, SyntaxError, ValueError, LookupError)
"""For a file that cannot be opened, or whose coding line or bytes are wrong."""

Decoder = Callable[[str, bytes], str]
"""From a file's path and bytes to its Python code, with ``\\n`` for line ends."""


def decode_module(path: str, data: bytes) -> str:
    return decode_source(data)


class File:
    """One version of a file."""

    def __init__(self, path: str, data: bytes, text: str) -> None:
        self.path, self.data, self.text = path, data, text

    @cached_property
    def digest(self) -> str:
        return digest(self.text)

    @cached_property
    def normal_text(self) -> str:
        """With each name spelt as Python takes it."""
        return normalize("NFKC", self.text)

    @cached_property
    def imports(self) -> list[Import]:
        return imports_in(self.normal_text)

    @cached_property
    def tree(self) -> ast.Module:
        """Raises ``SyntaxError``."""
        return parse_code(self.text, self.path)


class Files:
    """All paths are absolute."""

    def __init__(self, decode: Decoder = decode_module) -> None:
        self._decode = decode
        self._unsaved: dict[str, bytes] = {}
        """By real path, so that it holds through links."""
        self._current: dict[str, File] = {}
        self._earlier: dict[str, File] = {}
        """Those read before the last ``refresh``, whose trees are of use if they are unchanged."""
        self._listings: dict[str, frozenset[str]] = {}
        self._real_paths: dict[str, str] = {}

    def set_unsaved(self, path: str, data: bytes | None) -> None:
        if data is None:
            self._unsaved.pop(os.path.realpath(path), None)
        else:
            self._unsaved[os.path.realpath(path)] = data

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def refresh(self) -> None:
        """Look at each file and folder anew when it is next needed."""
        self._earlier.update(self._current)
        self._current.clear()
        self._listings.clear()
        self._real_paths.clear()

    def read(self, path: str) -> File:
        """Raises one of ``READ_ERRORS``, as Python would on import."""
        if path not in self._current:
            earlier, data = self._earlier.pop(path, None), self.data(path)
            if earlier is None or earlier.data != data:
                earlier = File(path, data, self._decode(path, data))
            self._current[path] = earlier
        return self._current[path]

    def data(self, path: str) -> bytes:
        """Raises ``OSError``."""
        if path in self._current:
            return self._current[path].data
        if self._unsaved and (data := self._unsaved.get(self._real_path(path))) is not None:
            return data
        with open(path, "rb", buffering=0) as file:
            return file.read()

    def _real_path(self, path: str) -> str:
        """As ``os.path.realpath``, which would look at each folder on the way again."""
        if path not in self._real_paths:
            folder, name = os.path.split(path)
            is_plain = name.strip(".") and not os.path.islink(path)
            real = os.path.join(self._real_path(folder), name) if is_plain else None
            self._real_paths[path] = real or os.path.realpath(path)
        return self._real_paths[path]

    def names_in(self, folder: str) -> frozenset[str]:
        """Empty for what is no folder."""
        if folder not in self._listings:
            try:
                names = os.listdir(folder)
            except (OSError, ValueError):
                names = []
            if self._unsaved:
                real = self._real_path(folder)
                names += [name for at, name in map(os.path.split, self._unsaved) if at == real]
            self._listings[folder] = frozenset(names)
        return self._listings[folder]
