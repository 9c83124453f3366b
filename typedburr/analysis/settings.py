"""``[tool.typedburr]``, in the nearest ``pyproject.toml`` that has it."""

import os
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from typedburr.analysis.rules import RULES
from typedburr.analysis.suppression import UNUSED_IGNORE
from typedburr.wording import advice, listed, near_match, quoted

ALL_RULES = frozenset({*RULES, UNUSED_IGNORE})
DEFAULT_RULES = frozenset(name for name, rule in RULES.items() if not rule.opt_in)
OUTPUT_FORMATS = ("concise", "full", "json", "github", "sarif")


class SettingsError(ValueError):
    pass


def known(kind: str, given: Iterable[str], valid: Iterable[str]) -> frozenset[str]:
    """``given``, if all of them are ``valid``."""
    for name in given:
        if name not in valid:
            ending = advice(near_match(name, valid), f"choose from {listed(valid)}")
            raise SettingsError(f"there is no {kind} {quoted(name)}{ending}")
    return frozenset(given)


def selection(names: Collection[str]) -> frozenset[str]:
    """The rules that ``names`` stand for."""
    chosen = known("rule", names, [*sorted(ALL_RULES), "ALL"])
    return ALL_RULES if "ALL" in chosen else chosen


def matches(pattern: str, path: Path, folder: Path) -> bool:
    """Whether a glob fits the name of ``path``, or its way from ``folder``, as in ruff."""
    if not path.is_relative_to(folder):
        return False
    whole = Path(os.path.normpath(pattern)).as_posix()
    spellings = [path.as_posix() if os.path.isabs(whole) else path.relative_to(folder).as_posix()]
    spellings += [] if pattern.startswith("./") else [path.name]
    globs = whole, whole.replace("**/", "")
    return any(fnmatchcase(spelling, glob) for spelling in spellings for glob in globs)


class Options(NamedTuple):
    folder: Path | None = None
    """That of the ``pyproject.toml``. Paths and globs start there."""
    rules: frozenset[str] = DEFAULT_RULES
    per_file_ignores: tuple[tuple[str, frozenset[str]], ...] = ()
    exclude: tuple[str, ...] = ()
    src: tuple[str, ...] = ()
    force_exclude: bool = False
    respect_gitignore: bool = True
    fix: bool = False
    unsafe_fixes: bool = False
    output_format: str = "concise"
    cache_dir: str | None = None
    refused: bool = False
    """Whether these are the defaults, standing in for settings that could not be read."""

    def ignored_in(self, path: Path) -> frozenset[str]:
        return frozenset(
            rule
            for pattern, rules in self.per_file_ignores
            if self.folder and any(matches(pattern, p, self.folder) for p in (path, *path.parents))
            for rule in rules
        )


class Settings:
    """Bad settings raise ``SettingsError``, or else go to ``on_error``, once for each file."""

    def __init__(self, on_error: Callable[[SettingsError], None] | None = None) -> None:
        self._on_error = on_error
        self._by_folder: dict[Path, Options] = {}

    def rules_for(self, path: str) -> frozenset[str]:
        file = Path(os.path.abspath(path))
        options = self.in_folder(file.parent)
        return options.rules - options.ignored_in(file)

    def in_folder(self, folder: Path) -> Options:
        """``folder`` is absolute."""
        if folder not in self._by_folder:
            options = self._own(folder / "pyproject.toml")
            if options is None:
                options = Options() if folder.parent == folder else self.in_folder(folder.parent)
            self._by_folder[folder] = options
        return self._by_folder[folder]

    def _own(self, file: Path) -> Options | None:
        try:
            return _read(file) if os.path.isfile(file) else None
        except (OSError, ValueError) as cause:
            error = SettingsError(f"{file}: {cause}")
        if self._on_error is None:
            raise error
        self._on_error(error)
        return Options(refused=True)


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _is_table_of_strings(value: object) -> bool:
    return isinstance(value, dict) and all(map(_is_strings, value.values()))


_SWITCHES = ("force-exclude", "respect-gitignore", "fix", "unsafe-fixes")
_TAKES: Mapping[str, tuple[str, Callable[[object], bool]]] = {
    **dict.fromkeys(("select", "extend-select", "ignore"), ("a list of rule names", _is_strings)),
    "per-file-ignores": ("a table of lists of rule names", _is_table_of_strings),
    **dict.fromkeys(("exclude", "extend-exclude", "src"), ("a list of paths", _is_strings)),
    **dict.fromkeys(_SWITCHES, ("true or false", lambda value: isinstance(value, bool))),
    "cache-dir": ("a path", lambda value: isinstance(value, str)),
    "output-format": (f"one of {listed(OUTPUT_FORMATS)}", lambda value: value in OUTPUT_FORMATS),
}


def _read(file: Path) -> Options | None:
    tools = tomllib.loads(file.read_text("utf-8-sig")).get("tool")
    if not isinstance(tools, dict) or "typedburr" not in tools:
        return None
    table = tools["typedburr"]
    if not isinstance(table, dict):
        raise SettingsError("tool.typedburr has to be a table")
    known("setting", table, _TAKES)
    for setting, value in table.items():
        expected, fits = _TAKES[setting]
        if not fits(value):
            raise SettingsError(f"{setting} takes {expected}")
    return _options(table, file.parent)


def _options(table: dict[str, Any], folder: Path) -> Options:
    selected = selection([*table.get("select", DEFAULT_RULES), *table.get("extend-select", ())])
    by_file = table.get("per-file-ignores", {})
    cache_dir = table.get("cache-dir")
    plain = table.keys() & {*_SWITCHES, "output-format"}
    return Options(
        folder,
        selected - selection(table.get("ignore", ())),
        tuple((pattern, selection(names)) for pattern, names in by_file.items()),
        (*table.get("exclude", ()), *table.get("extend-exclude", ())),
        tuple(os.path.abspath(folder / each) for each in table.get("src", ())),
        cache_dir=cache_dir and os.path.abspath(folder / os.path.expanduser(cache_dir)),
        **{setting.replace("-", "_"): table[setting] for setting in plain},
    )
