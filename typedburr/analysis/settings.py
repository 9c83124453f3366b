"""Which rules are on: ``[tool.typedburr]`` in the nearest ``pyproject.toml`` that has it."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

from typedburr.analysis.rules import RULES
from typedburr.analysis.wording import advice, listed, near_match, quoted

DEFAULT_RULES = frozenset(name for name, rule in RULES.items() if not rule.opt_in)
_OPTIONS = ("select", "extend-select", "ignore")


class SettingsError(ValueError):
    pass


def known(kind: str, given: Iterable[str], valid: Iterable[str]) -> frozenset[str]:
    """``given``, if all of them are ``valid``."""
    for name in given:
        if name not in valid:
            ending = advice(near_match(name, valid), f"choose from {listed(valid)}")
            raise SettingsError(f"there is no {kind} {quoted(name)}{ending}")
    return frozenset(given)


class Settings:
    def __init__(self) -> None:
        self._by_folder: dict[Path, frozenset[str]] = {}

    def rules_for(self, path: str) -> frozenset[str]:
        return self._in_folder(Path(path).absolute().parent)

    def _in_folder(self, folder: Path) -> frozenset[str]:
        if folder not in self._by_folder:
            file = folder / "pyproject.toml"
            try:
                rules = _read(file) if file.is_file() else None
            except (OSError, ValueError) as error:
                raise SettingsError(f"{file}: {error}") from None
            if rules is None:
                rules = DEFAULT_RULES if folder.parent == folder else self._in_folder(folder.parent)
            self._by_folder[folder] = rules
        return self._by_folder[folder]


def _read(file: Path) -> frozenset[str] | None:
    tools = tomllib.loads(file.read_text("utf-8-sig")).get("tool")
    if not isinstance(tools, dict) or "typedburr" not in tools:
        return None
    table = tools["typedburr"]
    if not isinstance(table, dict):
        raise SettingsError("tool.typedburr has to be a table")
    rules = {}
    for option in known("setting", table, _OPTIONS):
        names = table[option]
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise SettingsError(f"{option} takes a list of rule names")
        rules[option] = known("rule", names, RULES)
    selected = rules.get("select", DEFAULT_RULES) | rules.get("extend-select", frozenset())
    return selected - rules.get("ignore", frozenset())
