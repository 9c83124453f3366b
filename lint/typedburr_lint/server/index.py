"""The mentions of keys and actions in the whole project, kept up to date a file at a time."""

import asyncio
import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import Position
from typedburr.analysis.reports.files import READ_ERRORS
from typedburr.analysis.reports.search import project_of
from typedburr.analysis.reports.workspace import Addition
from typedburr_lint.files import Finder
from typedburr_lint.server.session import Session
from typedburr_lint.symbols.extraction import mentions_in
from typedburr_lint.symbols.grouping import mention_at
from typedburr_lint.symbols.mentions import Mention, Mentions, Role, Word

BREATH = 0.002
"""Seconds between two pieces of work, in which a message that is on its way can arrive."""
_LONGEST_STRETCH = 0.02
_MENTIONS = Addition("mentions", mentions_in)

logger = logging.getLogger(__name__)


class Index:
    def __init__(self, session: Session) -> None:
        self.paths: list[str] = []
        """The open files and those in the editor's folders, even if the settings exclude them."""
        self.mentions: dict[str, Mentions] = {}
        """By path, for the files whose imports lead to the API."""
        self._session = session
        self._sources: dict[str, set[str]] = {}
        """For each file, the real paths of all that its mentions rest on."""
        self._folders: list[str] | None = None
        self._stale: dict[str, None] = {}
        """Those that have changed, or have never been read."""
        self._unverified: dict[str, None] = {}
        self._failed: set[str] = set()

    async def update(self, *, thorough: bool = True) -> None:
        """Messages are served meanwhile. When it returns, their edits are in the index too.

        Unless ``thorough``, a file that has been read is taken to be as it was, if nobody has
        said otherwise. In a large project it takes seconds to make sure of that.
        """
        clock = asyncio.get_running_loop().time
        rested = clock()
        while path := self._next_stale(thorough):
            self._read(path)
            if clock() - rested > _LONGEST_STRETCH:
                await asyncio.sleep(BREATH)
                rested = clock()

    def _next_stale(self, thorough: bool) -> str | None:
        session = self._session
        if session.edited:
            self._stale.update(dict.fromkeys(self.dependants(*session.edited)))
        has_new_file = any(
            each.path in session.edited and each.path not in self._sources
            for each in session.buffers.values()
        )
        session.edited = set()
        if session.is_disk_unseen and (
            thorough or has_new_file or self._folders != session.folders
        ):
            session.is_disk_unseen, self._folders = False, session.folders
            self.paths = self._project_paths()
            self._unverified = dict.fromkeys(reversed(self.paths))
            for path in self._sources.keys() - self._unverified.keys():
                self._forget(path)
            stale = (p for p in self._unverified if p in self._stale or p not in self._sources)
            self._stale = dict.fromkeys(stale)
        pending = self._stale or (self._unverified if thorough else {})
        if not pending:
            return None
        self._unverified.pop(path := pending.popitem()[0], None)
        return path

    def dependants(self, *paths: str) -> list[str]:
        """The files whose mentions rest on one of these, which are among them."""
        real = set(map(os.path.realpath, paths))
        return [path for path, sources in self._sources.items() if not real.isdisjoint(sources)]

    def mention_at(self, path: str, position: Position) -> Mention | None:
        modules = filter(None, map(self.mentions.get, self.dependants(path)))
        return mention_at(modules, path, position)

    def first_mention(self, word: Word, near: str) -> Mention | None:
        """Of those in the file at ``near``, or else in the project. A field comes first."""
        modules = filter(None, [self.mentions.get(near), *self.mentions.values()])
        found = (mention for each in modules for mention in each.by_word.get(word, ()))
        return min(found, key=lambda m: m.role not in (Role.FIELD, Role.REGISTRATION), default=None)

    def _project_paths(self) -> list[str]:
        session = self._session
        finder = Finder(session.settings, respect_exclude=False)
        opened = [b.path for b in session.buffers.values() if not finder.excludes(Path(b.path))]
        outside = (p for p in opened if not any(map(Path(p).is_relative_to, session.folders)))
        starts = dict.fromkeys([*map(Path, session.folders), *_surroundings(outside)])
        found = map(str, finder.files(each for each in starts if each.exists()))
        # Through a link, an open file would be listed twice.
        real = set(map(os.path.realpath, opened))
        return [*opened, *(each for each in found if os.path.realpath(each) not in real)]

    def _forget(self, path: str) -> None:
        self._sources.pop(path, None)
        self.mentions.pop(path, None)
        self._failed.discard(path)

    def _read(self, path: str) -> None:
        known, is_new = self.mentions.get(path), path not in self._sources
        self._forget(path)
        linter, sources = self._session.linter, [path]
        try:
            if (subject := linter.open(self._session.job(path))).is_relevant:
                report = linter.workspace.report(subject, _MENTIONS)
                self.mentions[path] = report.additions[_MENTIONS.name]
                sources += (each.path for each in report.consulted if each.path)
            if is_new or self.mentions.get(path) is not known:
                self._session.collector.after_indexing_a_file()
        except READ_ERRORS:
            self._failed.add(path)
        except Exception:  # one file must not cost the user all the others
            logger.exception("Could not index %s", path)
            self._failed.add(path)
        self._sources[path] = set(map(os.path.realpath, sources))

    def modules_with(
        self, text: str, among: list[str] | None = None
    ) -> tuple[list[Module], list[str]]:
        """The modules that have the word ``text``, and the paths of those that cannot be read."""
        session, modules, paths = self._session, list[Module](), []
        word = re.compile(rf"(?<!\w){re.escape(text)}(?:\b|__)")  # as in when(turns__gt=1)
        for path in among or self.paths:
            with suppress(*READ_ERRORS):
                subject = session.linter.open(session.job(path))
                if text in subject.file.text and word.search(subject.file.text):
                    paths.append(path)
                    modules += [] if path in self._failed else [subject.parsed()]
        parsed = {each.source.path for each in modules}
        return modules, [path for path in paths if path not in parsed]


def _surroundings(paths: Iterable[str]) -> Iterator[Path]:
    """For a file outside the editor's folders: its project, or else the modules beside it."""
    for folder in map(os.path.dirname, paths):
        project = project_of(folder)
        is_found = project != os.getcwd() and Path(project) != Path.home()
        yield from [Path(project)] if is_found else Path(folder).glob("*.py")
