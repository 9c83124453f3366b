"""The project as the editor has it: the files on disk, under the text of those that are open."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from typedburr.analysis.project import Module
from typedburr.analysis.reports.files import READ_ERRORS
from typedburr.analysis.settings import Settings, SettingsError
from typedburr_lint import notebooks
from typedburr_lint.batch import Selection
from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.files import Finder
from typedburr_lint.linter import Job, Linter
from typedburr_lint.server.documents import Buffer, Document, Units, path_of, uri_of
from typedburr_lint.server.garbage import Collector
from typedburr_lint.symbols.mentions import Place


class Session:
    """Its reports are kept in memory only, and are made again when what they rest on changes."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.linter = Linter()
        self.units = Units()
        self.collector = Collector()
        self.folders: list[str] = []
        self.buffers: dict[str, Buffer] = {}
        """By the URI of the document or the notebook."""
        self.last_parsed: dict[str, Module] = {}
        """By path, the last version of each open file that had no syntax error."""
        self._warn = warn
        self._warnings: set[str] = set()
        self.settings = Settings(self._refuse_settings)
        self.edited: set[str] = set()
        """The paths that the index has yet to hear of."""
        self.is_disk_unseen = True
        """Whether the index has yet to look for files that have changed without a word."""

    def put(self, uri: str, buffer: Buffer) -> None:
        is_new = self.buffers.pop(uri, None) is None
        self.buffers[uri] = buffer
        self.linter.edit(Path(buffer.path), buffer.data)
        self.edited.add(buffer.path)
        if is_new:
            self.refresh()

    def close(self, uri: str) -> None:
        if (buffer := self.buffers.pop(uri, None)) is not None:
            self.last_parsed.pop(buffer.path, None)
            self.restore(buffer.path)
            self.edited.add(buffer.path)
            self.refresh()

    def restore(self, path: str) -> None:
        """Give the linter the file's own text back, after it has had another."""
        buffer = self._open_at(path)
        self.linter.edit(Path(path), buffer.data if buffer else None)

    def refresh(self) -> None:
        """Look at the disk anew, and at the settings there."""
        self.is_disk_unseen = True
        # For the linter, a project with no marked root starts in the current folder.
        if folder := next(filter(os.path.isdir, self.folders), None):
            with suppress(OSError):
                os.chdir(folder)
        self.linter.workspace.refresh()
        self.settings = Settings(self._refuse_settings)

    def diagnostics(self, path: str) -> list[Diagnostic]:
        job = self.job(path)
        _, found, report = self.linter.examine(job)
        if report is not None and report.analysed:
            self.last_parsed[path] = self.linter.module(job)
        return found

    def _refuse_settings(self, error: SettingsError) -> None:
        if str(error) not in self._warnings:
            self._warnings.add(str(error))
            self._warn(f"{error}. The default settings apply until that is mended.")

    def find(self, uri: str) -> tuple[Buffer, Document] | None:
        found = (
            (b, each) for b in self.buffers.values() for each in b.documents if each.uri == uri
        )
        return next(found, None)

    def find_or_read(self, uri: str) -> tuple[Buffer, Document] | None:
        """Some clients ask about a file without opening it."""
        if (found := self.find(uri)) or not uri.startswith("file:"):
            return found
        buffer = self.buffer_at(path_of(uri, "", ""))
        return (buffer, buffer.documents[0]) if buffer and buffer.documents else None

    def _open_at(self, path: str) -> Buffer | None:
        return next((each for each in self.buffers.values() if each.path == path), None)

    def buffer_at(self, path: str) -> Buffer | None:
        """``None`` for what the editor cannot address: a lost file, or a closed notebook."""
        buffer = self._open_at(path)
        if buffer is None and not notebooks.is_notebook(path):
            with suppress(*READ_ERRORS):
                text = self.linter.workspace.files.read(path).text
                return Buffer(path, [Document(uri_of(path), text, self.units)])
        return buffer

    def job(self, path: str) -> Job:
        options = self.settings.in_folder(Path(path).parent)
        return Job(Path(path), Selection().rules(options, Path(path)), options)

    def is_excluded(self, path: str) -> bool:
        return Finder(self.settings).excludes(Path(path))

    def shown(self, place: Place) -> str:
        """As a message names it."""
        folders = (each for each in self.folders if Path(place.path).is_relative_to(each))
        path = os.path.relpath(place.path, next(folders, os.path.dirname(place.path)))
        return path if notebooks.is_notebook(path) else f"{path}:{place.span.start.line}"
