"""Gives a host each file's report, and makes it only if the last one no longer holds."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from typedburr.analysis.facts import Source
from typedburr.analysis.project import Module, installed_package, parse_code
from typedburr.analysis.reports import cache
from typedburr.analysis.reports.data import Consulted, Json, Report, report_from
from typedburr.analysis.reports.files import Decoder, File, Files, decode_module
from typedburr.analysis.reports.mentions import Mentions, mentions_in
from typedburr.analysis.reports.relevance import Relevance
from typedburr.analysis.reports.search import SearchPath, locate, project_of, root_of


class Addition(NamedTuple):
    """A host's own data about a module, which is kept with the report and is as fresh."""

    name: str
    """It has to change with all else that the data depends on, such as the code that makes it."""
    make: Callable[[Module], Json]


class Caching(NamedTuple):
    """Where reports are kept on disk."""

    enabled: bool = True
    folder: str | None = None
    """In place of the settings' folder, or of the one in each project's root."""

    @classmethod
    def from_environment(cls) -> "Caching":
        is_off = os.environ.get("TYPEDBURR_NO_CACHE", "").lower() not in ("", "0", "false")
        return cls(not is_off, os.environ.get("TYPEDBURR_CACHE_DIR") or None)


NO_CACHE = Caching(enabled=False)


class Subject(NamedTuple):
    """A file that is to be checked, as it is now. It is good until the next ``refresh``."""

    module: str
    file: File
    search: SearchPath
    relevance: Relevance
    cache_folder: str | None

    @property
    def is_relevant(self) -> bool:
        """If not, it has no findings."""
        return self.relevance.holds_for(self.module, self.file)

    def parsed(self) -> Module:
        """Raises ``SyntaxError``."""
        return self.search.project.add(Source(self.module, self.file.path, self.file.text))


class Workspace:
    def __init__(self, caching: Caching = NO_CACHE, decode: Decoder = decode_module) -> None:
        self.caching = caching
        self.files = Files(decode)
        self._projects: dict[str, str] = {}
        self._searches: dict[object, tuple[SearchPath, Relevance]] = {}
        self._reports: dict[tuple[str, str], Report] = {}
        self._current: dict[Subject, Report] = {}
        """Those of them that are known to hold."""
        self._subjects: dict[object, Subject] = {}
        self._known_mentions: dict[str, tuple[str, Mentions]] = {}
        """By path, with the digest of the text."""

    def refresh(self) -> None:
        """Files have changed. What rests only on unchanged ones is not worked out again."""
        self.files.refresh()
        self._projects.clear()
        self._searches.clear()
        self._current.clear()
        self._subjects.clear()

    def open(
        self,
        path: str,
        roots: Iterable[str] = (),
        *,
        module: str | None = None,
        cache_folder: str | None = None,
    ) -> Subject:
        """Raises one of ``READ_ERRORS``.

        ``roots`` are further folders that imports start from. ``module`` is the file's name, if
        the host knows it, and ``cache_folder`` that of the settings.
        """
        given = path, tuple(roots), module, cache_folder
        if given not in self._subjects:
            self._subjects[given] = self._subject(*given)
        return self._subjects[given]

    def _subject(
        self, path: str, roots: tuple[str, ...], module: str | None, cache_folder: str | None
    ) -> Subject:
        file = self.files.read(os.path.abspath(path))
        folder = os.path.dirname(file.path)
        if folder not in self._projects:
            self._projects[folder] = project_of(folder)
        project = self._projects[folder]
        name, starts, common = locate(file, self.files, project, roots)
        if module is not None:
            name, starts = module, tuple(dict.fromkeys([root_of(module, file.path), *starts]))
        named = self.caching.folder or cache_folder or os.path.join(project, cache.FOLDER_NAME)
        kept_in = named if self.caching.enabled else None
        package = installed_package(name, file.path)
        return Subject(name, file, *self._search(starts, common, package, kept_in), kept_in)

    def _search(
        self, roots: tuple[str, ...], common: tuple[str, ...], package: str, kept_in: str | None
    ) -> tuple[SearchPath, Relevance]:
        if (key := (roots, package, kept_in)) not in self._searches:
            shared = None if roots == common else self._search(common, common, package, kept_in)[1]
            search = SearchPath(self.files, roots, package)
            relevance = Relevance(search, partial(self._mentions, kept_in), shared)
            self._searches[key] = search, relevance
        return self._searches[key]

    def _mentions(self, cache_folder: str | None, file: File) -> Mentions:
        """They are kept so that a warm run can tell which files are relevant without a parse."""
        known, key = self._known_mentions.get(file.path), f"mentions in {file.path}"
        if known is None and cache_folder:
            known = cache.load(cache_folder, key)
        if known is None or known[0] != file.digest:
            known = file.digest, mentions_in(file)
            self._store(cache_folder, key, known)
        self._known_mentions[file.path] = known
        return known[1]

    def _store(self, cache_folder: str | None, key: str, record: Json) -> None:
        if cache_folder and not self.files.has_unsaved:
            cache.store(cache_folder, key, record)

    def known_report(self, subject: Subject) -> Report | None:
        """The last report, if it still holds."""
        if subject in self._current:
            return self._current[subject]
        key = subject.file.path, subject.module
        report = self._reports.get(key)
        if report is None or not _holds(report, subject):
            record = subject.cache_folder and cache.load(subject.cache_folder, " ".join(key))
            report = report_from(record) if record else None
            if report is None or not _holds(report, subject):
                return None
        self._current[subject] = self._reports[key] = report
        return report

    def report(self, subject: Subject, *additions: Addition) -> Report:
        """Raises ``SyntaxError``."""
        known = self.known_report(subject)
        missing = [each for each in additions if not (known and each.name in known.additions)]
        if known and not missing:
            return known
        report = known or _made(subject)
        if missing:
            module = subject.parsed()
            added = {each.name: each.make(module) for each in missing}
            report = report._replace(additions={**report.additions, **added})
        if report.analysed or missing:
            consulted = dict.fromkeys([*report.consulted, *_consulted(subject)])
            report = report._replace(consulted=tuple(consulted))
        self._current[subject] = self._reports[report.path, report.module] = report
        self._store(subject.cache_folder, f"{report.path} {report.module}", report)
        return report

    def adopt(self, report: Report) -> None:
        """Keep a report that another process has made. It is tested like any other."""
        self._reports[report.path, report.module] = report


def _made(subject: Subject) -> Report:
    file = subject.file
    report = Report(file.path, subject.module, file.digest)
    if not subject.is_relevant:
        parse_code(file.text, file.path)  # only to find a syntax error, so the tree is not kept
        return report
    from typedburr.analysis.reports import making  # a warm run does without the interpreter

    return making.analysed(report, subject.parsed())


def _consulted(subject: Subject) -> Iterator[Consulted]:
    search = subject.search
    for name, was_read in sorted(search.project.consulted(subject.parsed()).items()):
        yield _answer(search, name, was_read)


def _answer(search: SearchPath, module: str, is_read: bool) -> Consulted:
    file = search.file_of(module)
    if file is None:
        return Consulted(module, None, None)
    return Consulted(module, file.path, file.digest if is_read else None)


def _holds(report: Report, subject: Subject) -> bool:
    """Each host asks its own search, so one can use the reports of another that has other roots."""
    return (
        report.digest == subject.file.digest
        and report.analysed == subject.is_relevant
        and all(
            each == _answer(subject.search, each.module, each.digest is not None)
            for each in report.consulted
        )
    )
