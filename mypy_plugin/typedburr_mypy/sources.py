"""The reports on the modules that mypy checks.

The analysis reads their files itself: mypy frees or strips the function bodies of other modules.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path

from mypy.nodes import MypyFile
from mypy.options import Options

from typedburr.analysis.reports import ahead
from typedburr.analysis.reports.data import Report
from typedburr.analysis.reports.files import READ_ERRORS
from typedburr.analysis.reports.workspace import NO_CACHE, Caching, Subject, Workspace
from typedburr.analysis.settings import Settings, SettingsError
from typedburr_mypy import collector
from typedburr_mypy.roots import Roots, is_users


class Sources:
    def __init__(self, options: Options, modules: Callable[[], Mapping[str, MypyFile]]) -> None:
        self.in_daemon = options.fine_grained_incremental
        self.settings = Settings()
        is_cached = options.cache_dir != os.devnull and (options.incremental or self.in_daemon)
        self._workspace = Workspace(Caching.from_environment() if is_cached else NO_CACHE)
        self._roots = Roots(options.cache_dir if is_cached else None)
        self._modules = modules
        self._shadows = options.shadow_file or ()
        self._unparsed: set[str] | None = set() if options.use_fine_grained_cache else None
        """The modules that the daemon's first run has yet to start on."""
        self._module_count = 0
        self._reports: dict[str, Report | None] = {}
        self._refresh()

    def open(self, module: str, path: str) -> Subject | None:
        """``None`` if there is no such file to read, which mypy reports."""
        try:
            options = self.settings.in_folder(Path(os.path.abspath(path)).parent)
            src, cache_dir = options.src, options.cache_dir
        except SettingsError:  # it is reported with the findings
            src, cache_dir = (), None
        modules = self._modules()
        if self.in_daemon and self._module_count != len(modules):  # a file was added or deleted
            self._module_count = len(modules)
            self._refresh()
        self._roots.learn(modules)
        with suppress(*READ_ERRORS):
            roots = src + self._roots.folders
            return self._workspace.open(path, roots, module=module, cache_folder=cache_dir)
        return None

    def report_on(self, subject: Subject) -> Report | None:
        """``None`` if it has nothing to do with us.

        Raises ``SyntaxError`` for syntax that is newer than the Python that runs mypy.
        """
        if not subject.is_relevant:
            return None
        if (report := self._workspace.known_report(subject)) is None:
            # The daemon drops its analyses after each edit, and needs them collected.
            with nullcontext() if self.in_daemon else collector.spared():
                report = self._workspace.report(subject)
        self._reports[subject.module] = report
        return report

    def look_ahead(self) -> None:
        """mypy has parsed what it is going to check, and will first be busy with the libraries."""
        if self.in_daemon or self._shadows:
            return
        own = [(name, tree.path) for name, tree in self._modules().items()]
        subjects = (self.open(*each) for each in own if is_users(*each))
        relevant = (each for each in subjects if each and each.is_relevant)
        ahead.start([each for each in relevant if not self._workspace.known_report(each)])

    def report(self, tree: MypyFile) -> Report | None:
        """For the hooks that give types. A library has none, unless mypy was told to check it."""
        if tree.fullname not in self._reports:
            is_wanted = is_users(tree.fullname, tree.path)
            subject = self.open(tree.fullname, tree.path) if is_wanted else None
            self._reports[tree.fullname] = None
            if subject is not None:
                with suppress(SyntaxError):
                    self.report_on(subject)
        return self._reports[tree.fullname]

    def note_parsed(self, tree: MypyFile) -> None:
        """After its first run, the daemon parses a file only when that has changed."""
        if self._unparsed is None:
            self._unparsed = set(self._modules())
        if tree.fullname in self._unparsed:
            self._unparsed.remove(tree.fullname)
        else:
            self._refresh()

    def _refresh(self) -> None:
        self._reports.clear()
        self._workspace.refresh()
        for real, used in self._shadows:
            with suppress(OSError):
                self._workspace.files.set_unsaved(real, Path(used).read_bytes())
