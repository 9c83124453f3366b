"""The project as the editor has it: the files on disk, under the text of those that are open."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from typedburr.analysis.project import Module
from typedburr.analysis.reports.files import READ_ERRORS
from typedburr.analysis.reports.search import project_of
from typedburr.analysis.reports.workspace import Addition
from typedburr.analysis.settings import Settings, SettingsError
from typedburr_lint import notebooks
from typedburr_lint.batch import Selection
from typedburr_lint.files import Finder
from typedburr_lint.linter import Job, Linter
from typedburr_lint.server.documents import Buffer, Document, Units, uri_of
from typedburr_lint.symbols.extraction import mentions_in
from typedburr_lint.symbols.mentions import Mentions, Place

_MENTIONS = Addition("mentions", mentions_in)


class Session:
    """Its reports are kept in memory only, and are made again when what they rest on changes."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.linter = Linter()
        self.units = Units()
        self.folders: list[str] = []
        self.buffers: dict[str, Buffer] = {}
        """By the URI of the document or the notebook."""
        self.generation = 0
        """Goes up with every change."""
        self.indexed: dict[str, Mentions] = {}
        """By path, as they were when last asked for."""
        self._warn = warn
        self._warnings: set[str] = set()
        self.settings = Settings(self._refuse_settings)

    def put(self, uri: str, buffer: Buffer | None) -> None:
        """``None`` closes it."""
        if (old := self.buffers.pop(uri, None)) is not None and buffer is None:
            self.restore(old.path)
        if buffer is not None:
            self.buffers[uri] = buffer
            self.linter.edit(Path(buffer.path), buffer.data)
        self.refresh()

    def restore(self, path: str) -> None:
        """Give the linter the file's own text back, after it has had another."""
        buffer = self._open_at(path)
        self.linter.edit(Path(path), buffer.data if buffer else None)

    def refresh(self) -> None:
        """Look at the disk anew. Not every editor says when a file there has changed."""
        self.generation += 1
        self.linter.workspace.refresh()
        self.settings = Settings(self._refuse_settings)

    def _refuse_settings(self, error: SettingsError) -> None:
        if str(error) not in self._warnings:
            self._warnings.add(str(error))
            self._warn(f"{error}. The default settings apply until that is mended.")

    def find(self, uri: str) -> tuple[Buffer, Document] | None:
        found = (
            (b, each) for b in self.buffers.values() for each in b.documents if each.uri == uri
        )
        return next(found, None)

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

    def paths(self) -> list[str]:
        """The open files, and those that ``typedburr lint`` checks in the editor's folders."""
        opened = [each.path for each in self.buffers.values() if not self.is_excluded(each.path)]
        outside = (p for p in opened if not any(map(Path(p).is_relative_to, self.folders)))
        starts = dict.fromkeys([*map(Path, self.folders), *_surroundings(outside)])
        found = map(str, Finder(self.settings).files(each for each in starts if each.exists()))
        return list(dict.fromkeys([*opened, *found]))

    def index(self, paths: list[str]) -> Iterator[None]:
        """Bring ``indexed`` up to date. It yields after each file, so that it can be left off."""
        self.indexed = {path: self.indexed[path] for path in paths if path in self.indexed}
        for path in paths:
            self.indexed.pop(path, None)
            with suppress(*READ_ERRORS):
                if (subject := self.linter.open(self.job(path))).is_relevant:
                    report = self.linter.workspace.report(subject, _MENTIONS)
                    self.indexed[path] = report.additions[_MENTIONS.name]
            yield

    def modules_with(self, text: str, paths: Iterable[str]) -> tuple[list[Module], list[str]]:
        """The modules that have ``text`` in them, and the paths of those that cannot be parsed."""
        modules, broken = [], []
        for path in paths:
            with suppress(*READ_ERRORS):
                if text in (subject := self.linter.open(self.job(path))).file.text:
                    try:
                        modules.append(subject.parsed())
                    except SyntaxError:
                        broken.append(path)
        return modules, broken


def _surroundings(paths: Iterable[str]) -> Iterator[Path]:
    """For a file outside the editor's folders: its project, or else the modules beside it."""
    for folder in map(os.path.dirname, paths):
        project = project_of(folder)
        is_found = project != os.getcwd() and Path(project) != Path.home()
        yield from [Path(project)] if is_found else Path(folder).glob("*.py")
