"""The files whose findings an edit to some others can change."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from typedburr.analysis.reports.files import READ_ERRORS, Files
from typedburr.analysis.reports.search import project_of
from typedburr_lint.files import Finder, absolute
from typedburr_lint.git import Repository, repository_of


def possible_importers(edited: Sequence[Path], finder: Finder, files: Files) -> list[Path]:
    """The project's other files that name an edited module, or one that does, and so on.

    That spares most files a parse. The analysis then tells which of these really use one.
    """
    real = {os.path.realpath(path) for path in edited}
    others = [path for path in _project_files(edited, finder) if os.path.realpath(path) not in real]
    names = {_name(path) for path in (*edited, *others)}
    naming: dict[str, list[Path]] = defaultdict(list)
    for path in others:
        for name in names.intersection(_words(path, files)):
            naming[name].append(path)
    reached = list(edited)
    for path in reached:  # it grows on the way
        reached += naming.pop(_name(path), ())
    return list(dict.fromkeys(reached[len(edited) :]))


def _project_files(edited: Sequence[Path], finder: Finder) -> Iterable[Path]:
    """Work on files in git is judged without the untracked ones, which no commit has."""
    projects = {Path(project_of(str(absolute(path).parent))) for path in edited}
    tops = {Path.cwd() if each.is_relative_to(Path.cwd()) else each for each in projects}
    found = finder.files(Path(os.path.relpath(top)) for top in sorted(tops))
    root = repository_of(Path.cwd())
    tracked = {root / name for name in Repository(root).tracked} if root else set()
    if tracked.issuperset(map(absolute, edited)):
        return (path for path in found if absolute(path) in tracked)
    return found


def _name(path: Path) -> str:
    return absolute(path).parent.name if path.stem == "__init__" else path.stem


def _words(path: Path, files: Files) -> list[str]:
    """With the names of its folders, which a relative import does not spell."""
    with suppress(*READ_ERRORS):
        return [
            *re.findall(r"\w+", files.read(str(absolute(path))).text),
            *absolute(path).parts[:-1],
        ]
    return []
