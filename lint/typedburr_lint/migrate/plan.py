"""What is to become of a module's imports of Burr, and of their uses."""

from dataclasses import dataclass, field
from typing import NamedTuple

import libcst as cst

from typedburr_lint.migrate.remarks import Leftover
from typedburr_lint.migrate.survey import Binding, Survey, Use
from typedburr_lint.migrate.table import CAUTIONS, ERASER, no_counterpart


class Needed(NamedTuple):
    """``import module as alias``, or with a name ``from module import name as alias``."""

    module: str
    name: str = ""
    alias: str | None = None


class Respelling(NamedTuple):
    use: Use
    length: int
    """How many of its parts give way to ``text``."""
    text: str


@dataclass
class Plan:
    survey: Survey
    needs: dict[cst.CSTNode, list[Needed]] = field(default_factory=dict)
    """For each name in an import of Burr, the imports that take its place."""
    kept: set[cst.CSTNode] = field(default_factory=set)
    """Those of the names that stay, for what cannot be ported."""
    respellings: set[Respelling] = field(default_factory=set)
    erased: set[cst.CSTNode] = field(default_factory=set)
    """The decorators and calls of ``type_eraser``."""
    leftovers: set[Leftover] = field(default_factory=set)
    cautions: set[str] = field(default_factory=set)

    def need(self, binding: Binding, *imports: Needed) -> None:
        self.needs.setdefault(binding.node, []).extend(imports)

    def respell(self, use: Use, length: int, text: str) -> None:
        if text != ".".join(use.parts[:length]):
            self.respellings.add(Respelling(use, length, text))
            self.caution(use.parts[length - 1])

    def caution(self, name: str) -> None:
        if name in CAUTIONS:
            self.cautions.add(CAUTIONS[name])

    def leave(self, node: cst.CSTNode, message: str) -> None:
        self.leftovers.add(Leftover(*self.survey.place(node), message))

    def keep(self, binding: Binding, node: cst.CSTNode, path: tuple[str, ...]) -> None:
        """``node`` names ``path``, which has no counterpart, and so still needs the import."""
        self.kept.add(binding.node)
        self.leave(node, no_counterpart(".".join(path)))

    def erase(self, binding: Binding, use: Use, length: int) -> None:
        """Drop ``type_eraser``, which the first ``length`` parts of ``use`` name."""
        name = use.nodes[:length][-1]
        outer = self.survey.parent(name)
        wraps = isinstance(outer, cst.Call) and outer.func is name and len(outer.args) == 1
        if wraps or isinstance(outer, cst.Decorator):
            self.erased.add(outer)
        else:
            self.keep(binding, name, ("burr", "core", ERASER))
