"""What git ignores."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class _File(NamedTuple):
    folder: Path
    spec: "GitIgnoreSpec"

    def verdict(self, path: Path, *, is_folder: bool) -> bool | None:
        """``None`` if none of its patterns is about ``path``."""
        name = path.relative_to(self.folder).as_posix() + "/" * is_folder
        return self.spec.check_file(name).include


class Ignores(NamedTuple):
    """The ignore files that hold in a folder, the one with the last word first."""

    files: tuple[_File, ...] = ()

    @classmethod
    def above(cls, folder: Path) -> "Ignores":
        """Those of the repository or project around a folder that is wanted, whatever they say."""
        way = [folder, *folder.parents]
        tops = (
            index
            for marker in (".git", "pyproject.toml")
            for index, each in enumerate(way)
            if os.path.exists(each / marker)
        )
        ignores = cls()
        for parent in reversed(way[1 : next(tops, 0) + 1]):
            ignores = ignores.entering(parent)
        return cls(tuple(f for f in ignores.files if not f.verdict(folder, is_folder=True)))

    def entering(self, folder: Path) -> "Ignores":
        outer = () if os.path.exists(folder / ".git") else self.files
        own = [folder / ".gitignore", folder / ".git" / "info" / "exclude"]
        specs = [_read(each) for each in own if os.path.isfile(each) and os.access(each, os.R_OK)]
        return Ignores((*(_File(folder, spec) for spec in specs), *outer))

    def cover(self, path: Path, *, is_folder: bool) -> bool:
        verdicts = (file.verdict(path, is_folder=is_folder) for file in self.files)
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _read(file: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in file.read_text("utf-8-sig", "surrogateescape").split("\n"):
        with suppress(ValueError):  # git passes over a line that is no pattern
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)
