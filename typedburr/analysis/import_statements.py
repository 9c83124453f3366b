"""What an import statement binds. The interpreter and ``definitions`` both go by this."""

import ast
import enum
import typing
from collections.abc import Iterator
from typing import NamedTuple

from typedburr.analysis.project import Module

_EVERY_NAME = {"enum": enum.__all__, "typing": typing.__all__}
_STAR_NAMES = {**_EVERY_NAME, "pydantic": ["BaseModel", "Field"]}
"""What ``import *`` brings from the libraries that models are made of."""


class Imported(NamedTuple):
    name: str
    """The variable; ``*`` for the unknown names of a star import."""
    module: str
    """Absolute."""
    member: str | None
    """``None`` if the variable is the module itself."""
    path: str
    """The whole dotted name, as ``a.b`` is for ``import a.b``, which binds only ``a``."""
    alias: ast.alias

    @property
    def may_bring_others(self) -> bool:
        return self.alias.name == "*" and self.module not in _EVERY_NAME


def imported_by(statement: ast.Import | ast.ImportFrom, importer: Module) -> Iterator[Imported]:
    for alias in statement.names:
        if isinstance(statement, ast.Import):
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            yield Imported(alias.asname or module, module, None, alias.name, alias)
            continue
        module = importer.absolute(statement.module, statement.level)
        is_known_star = alias.name == "*" and module in _STAR_NAMES
        for member in _STAR_NAMES[module] if is_known_star else [alias.name]:
            path = f"{module}.{member}".lstrip(".")
            yield Imported(alias.asname or member, module, member, path, alias)
