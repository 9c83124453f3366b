"""What annotations say: the shapes of values, and the fields of models."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from typedburr.analysis.facts.sites import Literal, Site


@dataclass(frozen=True)
class Shape:
    """What a field's annotation says about its values."""

    kind: str
    """A builtin's name, or: "none", "choice", "model", "dataclass", "union", "other", "unknown"."""
    parts: tuple["Shape", ...] = ()
    """A union's members, or the one shape of a container's items or values."""
    choices: tuple[Literal, ...] = ()
    """The values of a ``Literal`` or an enum."""
    model: Callable[[], "Model | None"] | None = None
    bounds: tuple[tuple[str, float], ...] = ()
    """Constraints such as ``("ge", 0)``."""
    converts: bool = False
    """Whether a validator may turn anything into a value that fits."""
    is_plain_enum: bool = False
    """Whether its values are members of an enum that do not equal their own ``value``."""

    @property
    def members(self) -> tuple["Shape", ...]:
        """The parts of a union, or else just itself."""
        return self.parts if self.kind == "union" else (self,)


UNKNOWN_SHAPE = Shape("unknown")


class Content(enum.Enum):
    """What a key holds, where that is no constant."""

    MISSING = enum.auto()
    KEPT = enum.auto()
    """Whatever it held before the action."""
    SET = enum.auto()
    """Something other than ``None``."""
    UNKNOWN = enum.auto()
    TIED = enum.auto()
    """Something unknown that may tell whether the action has set another key."""


class Field(NamedTuple):
    shape: Shape = UNKNOWN_SHAPE
    has_default: bool = True
    site: Site | None = None
    """The annotated assignment that declares it."""
    default: object = Content.UNKNOWN
    """The default, if it is a constant."""


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    fields: Mapping[str, Field]
    closed: bool = True
    """Whether ``fields`` is all of them."""
    derives: bool = False
    """Whether it has code that may set fields."""
    qualified_name: str = ""
    aliased: bool = True
    """Whether its constructor may take other names than those of its fields."""
    site: Site | None = None
    derived: frozenset[str] = frozenset()
    """If it derives fields, the names that its methods mention, and so may set."""
    attributes: frozenset[str] | None = None
    """What its instances have besides fields and pydantic's own members."""

    def lacks(self, key: str) -> bool:
        return self.closed and key not in self.fields and not key.startswith("__")

    def lacks_attribute(self, name: str) -> bool:
        is_member = self.attributes is None or name in self.attributes or name.startswith("model_")
        return self.lacks(name) and not is_member

    def shape(self, key: str) -> Shape:
        return self.fields[key].shape if key in self.fields else UNKNOWN_SHAPE
