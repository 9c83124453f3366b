"""Finding the Python files that a command is about."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from typedburr.analysis.settings import Settings, matches
from typedburr_lint import notebooks
from typedburr_lint.gitignore import Ignores

_SKIPPED = frozenset({"__pycache__", "build", "dist", "node_modules", "site-packages"})


def python_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files for ``paths``, by the project's settings. Raises ``SettingsError``."""
    return Finder().files(paths)


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


@dataclass(frozen=True)
class Finder:
    """The fields after ``settings`` are the command line's; ``None`` leaves one to the settings."""

    settings: Settings = field(default_factory=Settings)
    exclude: Sequence[str] = ()
    force_exclude: bool | None = None
    respect_gitignore: bool | None = None
    respect_exclude: bool = True
    """Whether the settings' ``exclude`` counts."""

    def files(self, paths: Iterable[Path]) -> Iterator[Path]:
        """Each file that is named, and the modules and notebooks in each folder that is, once.

        A folder that cannot be listed is given too, so that reading it says why.
        """
        seen = set()
        for named in filter(self.accepts, paths):
            is_folder = os.path.isdir(named)
            for path in self._walk(named, None) if is_folder else [named]:
                if (real := os.path.realpath(path)) not in seen:
                    seen.add(real)
                    yield path

    def accepts(self, named: Path) -> bool:
        """A path that is named is taken even if it is excluded, unless exclusion is forced."""
        forced = self.force_exclude
        if forced is None:
            forced = self.settings.in_folder(absolute(named).parent).force_exclude
        return not (forced and self.excludes(named))

    def excludes(self, path: Path) -> bool:
        """Whether ``path``, or a folder of the project that it is in, is excluded."""
        path = absolute(path)
        tops = Path.cwd(), self.settings.in_folder(path.parent).folder
        inside = [each for each in (path, *path.parents) if any(t in each.parents for t in tops)]
        return any(map(self._is_excluded, inside or [path]))

    def _is_excluded(self, path: Path) -> bool:
        options = self.settings.in_folder(path.parent)
        patterns = options.exclude if self.respect_exclude else ()
        return (
            any(matches(pattern, path, options.folder or path) for pattern in patterns)
            or any(matches(pattern, path, Path.cwd()) for pattern in self.exclude)
            or (os.path.isdir(path) and not _has_own_code(path))
        )

    def _walk(self, folder: Path, outer: Ignores | None) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            yield folder
            return
        here = absolute(folder)
        respected = self.respect_gitignore
        if respected is None:
            respected = self.settings.in_folder(here).respect_gitignore
        ignores = None
        if respected:
            ignores = outer.entering(here) if outer else Ignores.around(here)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (is_folder or entry.name.endswith(".py") or notebooks.is_notebook(entry.name)):
                continue
            path = here / entry.name
            if self._is_excluded(path):
                continue
            if not (ignores and ignores.cover(path, is_folder=is_folder)):
                found = folder / entry.name
                yield from self._walk(found, ignores) if is_folder else [found]


def _has_own_code(folder: Path) -> bool:
    if folder.name.startswith(".") or os.path.exists(folder / "pyvenv.cfg"):
        return False
    return folder.name not in _SKIPPED or os.path.exists(folder / "__init__.py")
