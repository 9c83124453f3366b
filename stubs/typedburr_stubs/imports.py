"""Spells types in a generated file, and collects the imports that they need."""

import sys
from collections.abc import Iterable
from itertools import count, groupby, takewhile

from typedburr.analysis.definitions import Symbol
from typedburr.analysis.facts import Source
from typedburr_stubs.annotations import Named, Type, Union


class Imports:
    """For a file beside ``source``, which defines the names in ``taken`` itself."""

    def __init__(self, source: Source, taken: Iterable[str]) -> None:
        parts = source.module.split(".")
        self._package = parts if source.is_package else parts[:-1]
        self._taken = set(taken)
        self._names: dict[tuple[str, str], str] = {}

    def spell(self, given: Type) -> str:
        if isinstance(given, Named):
            return self._name(given.symbol) + (
                self.spell(given.arguments) if given.arguments else ""
            )
        if isinstance(given, Union):
            return " | ".join(map(self.spell, given.members))
        return given if isinstance(given, str) else f"[{', '.join(map(self.spell, given))}]"

    def _name(self, symbol: Symbol) -> str:
        first, *rest = symbol.path
        if not symbol.module:
            return first
        if (symbol.module, first) not in self._names:
            # Two modules may each have a Message, and a model is often called State.
            numbered = (first if number == 1 else f"{first}{number}" for number in count(1))
            free = next(name for name in numbered if name not in self._taken)
            self._taken.add(free)
            self._names[symbol.module, first] = free
        return ".".join([self._names[symbol.module, first], *rest])

    def lines(self) -> list[str]:
        """The statements, with the standard library first and the package's own modules last."""
        needed = sorted(
            (_section(path := self._path(module)), path, name, alias)
            for (module, name), alias in self._names.items()
            if module != "builtins" or alias != name
        )
        lines = []
        for _, section in groupby(needed, key=lambda each: each[0]):
            for path, entries in groupby(section, key=lambda each: each[1]):
                names = (
                    name if name == alias else f"{name} as {alias}" for *_, name, alias in entries
                )
                lines.append(f"from {path} import {', '.join(names)}")
            lines.append("")
        return lines

    def _path(self, module: str) -> str:
        """Relative inside the package, which holds wherever that is rooted."""
        parts = module.split(".")
        pairs = zip(parts, self._package, strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        dots = "." * (len(self._package) - shared + 1) if shared else ""
        return dots + ".".join(parts[shared:])


def _section(path: str) -> int:
    top = path.partition(".")[0]
    return 0 if top in sys.stdlib_module_names else 1 if top else 2
