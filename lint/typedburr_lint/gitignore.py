"""What git ignores, as ``git check-ignore`` has it.

A pattern is tried on each folder on the way down and then on the file, and never decides for what
lies below the thing that it matches: ``!*/`` lets the walk into a folder, and says no more.
"""

import codecs
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from typedburr_lint.git import Repository, repository_of

_PIECE = re.compile(
    rb"(?P<folders>(?<![^/])\*\*+/)|(?P<rest>(?<![^/])\*\*+\Z)|(?P<any>\*+)|(?P<one>\?)"
    rb"|\[(?P<negated>[!^])?+(?P<set>\]?+(?:\[:\w+:\]|\\.|[^\]\\])*+)\]|\\(?P<escaped>.)"
    rb"|(?P<wrong>[\[\\])|(?P<plain>.)",
    re.DOTALL,
)
_NOTHING = rb"(?!)"
_WILDCARDS = {
    "folders": rb"(?:[^/]*/)*",
    "rest": rb".*",
    "any": rb"[^/]*",
    "one": rb"[^/]",
    "wrong": _NOTHING,  # git passes over a line that is no pattern
}
_TRAILING_SPACES = re.compile(rb"(\\.)| +\Z")
_MEMBER = re.compile(rb"\[:(\w+):\]|(?:\\?(.))(?:-\\?(.))?", re.DOTALL)
_CLASSES = {
    b"alnum": b"0-9A-Za-z",
    b"alpha": b"A-Za-z",
    b"blank": b" \t",
    b"cntrl": b"\x00-\x1f\x7f",
    b"digit": b"0-9",
    b"graph": b"!-~",
    b"lower": b"a-z",
    b"print": b" -~",
    b"punct": rb"!-/:-@\[-`{-~",
    b"space": b" \t\n\r",
    b"upper": b"A-Z",
    b"xdigit": b"0-9A-Fa-f",
}


class _Pattern(NamedTuple):
    glob: bytes
    literal: bytes
    """A part that every match has. Of a usual file's hundred patterns, few need compiling."""
    ignores: bool
    only_folders: bool


class _List(NamedTuple):
    """One ignore file."""

    folder: Path
    patterns: list[_Pattern]
    """The one with the last word comes first."""
    folds_case: bool

    def verdict(self, path: Path, *, is_folder: bool) -> bool | None:
        """``None`` if none of its patterns is about ``path``."""
        way = os.fsencode("/".join(path.parts[len(self.folder.parts) :]))
        text, flags = (way.lower(), re.DOTALL | re.I) if self.folds_case else (way, re.DOTALL)
        for glob, literal, ignores, only_folders in self.patterns:
            if literal in text and (is_folder or not only_folders):
                if re.fullmatch(_expression(glob), way, flags):
                    return ignores
        return None


class Ignores(NamedTuple):
    """What holds in one folder."""

    repository: Repository | None = None
    lists: tuple[_List, ...] = ()
    """The one with the last word comes first."""
    is_ignored: bool = False
    """Whether the folder itself is, and was only entered for the tracked files in it."""

    @classmethod
    def around(cls, folder: Path) -> "Ignores":
        """For a folder that is wanted: a file that ignores it, or one above it, has no say."""
        projects = (each for each in folder.parents if os.path.exists(each / "pyproject.toml"))
        top = repository_of(folder) or next(projects, folder)
        way = [each for each in (*reversed(folder.parents), folder) if each.is_relative_to(top)]
        ignores = cls().with_lists_in(top)
        for inner in way[1:]:
            if ignores.matches(inner, is_folder=True):
                kept = (each for each in ignores.lists if not each.verdict(inner, is_folder=True))
                ignores = ignores._replace(lists=tuple(kept))
            ignores = ignores.with_lists_in(inner)
        return ignores

    def entering(self, folder: Path) -> "Ignores":
        is_ignored = self.matches(folder, is_folder=True)
        return self._replace(is_ignored=is_ignored).with_lists_in(folder)

    def cover(self, path: Path, *, is_folder: bool) -> bool:
        """git ignores no file that it tracks."""
        is_matched = self.matches(path, is_folder=is_folder)
        return is_matched and not (self.repository and self.repository.tracks(path))

    def matches(self, path: Path, *, is_folder: bool) -> bool:
        verdicts = (each.verdict(path, is_folder=is_folder) for each in self.lists)
        return self.is_ignored or next((each for each in verdicts if each is not None), False)

    def with_lists_in(self, folder: Path) -> "Ignores":
        own = folder / ".gitignore"
        files = [] if os.path.islink(own) else [own]  # git does not follow that link
        outer = self
        if os.path.exists(folder / ".git"):
            outer = Ignores(repository := Repository(folder))
            files += repository.exclude_files()
        folds_case = bool(outer.repository and outer.repository.ignores_case)
        found = (_List(folder, _patterns(each, folds_case), folds_case) for each in files)
        return outer._replace(lists=(*(each for each in found if each.patterns), *outer.lists))


def _patterns(file: Path, folds_case: bool) -> list[_Pattern]:
    lines, found = [], []
    with suppress(OSError):
        lines = file.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n")
    for line in reversed(lines):
        text = _TRAILING_SPACES.sub(rb"\1", line.removesuffix(b"\r"))
        glob = text.removeprefix(b"!").removesuffix(b"/")
        if glob and not text.startswith(b"#"):
            literal = max(
                re.split(rb"[*?/]|[\[\\].*", glob.lower() if folds_case else glob), key=len
            )
            glob = glob.removeprefix(b"/") if b"/" in glob else b"**/" + glob
            found.append(_Pattern(glob, literal, not text.startswith(b"!"), text.endswith(b"/")))
    return found


@cache
def _expression(glob: bytes) -> bytes:
    return _PIECE.sub(_translated, glob)


def _translated(piece: re.Match[bytes]) -> bytes:
    kind = piece.lastgroup or ""
    if kind != "set":
        return _WILDCARDS.get(kind) or re.escape(piece[kind])
    members = []
    for name, first, last in _MEMBER.findall(piece["set"]):
        if name and name not in _CLASSES:
            return _NOTHING
        is_range = bool(last) and first <= last
        members.append(
            _CLASSES[name] if name else re.escape(first) + (b"-" + re.escape(last)) * is_range
        )
    return b"(?!/)[%s%s]" % (b"^" * bool(piece["negated"]), b"".join(members))
