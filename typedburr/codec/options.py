"""How values are encoded and decoded, and what is learnt of them on the way."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from typedburr.codec.forms import Data


@dataclass(frozen=True)
class Options:
    lenient: bool = False
    """Put a placeholder for a secret, and for what would be refused. Strict decoding refuses it."""
    serde_kwargs: Mapping[str, Any] = field(default_factory=dict)
    """Passed to the functions that users have registered."""
    _: KW_ONLY
    defer: bool = False
    """Give an ``Undecoded`` for a value whose classes have changed, for the builder to restore."""
    main_module: str | None = None
    """Where to look for a class of ``__main__``, now that the script is imported as a module."""


class Reference(NamedTuple):
    """An object that a State holds as it is, and that may change unseen."""

    value: object
    data: Data
    """What it was stored as."""


@dataclass(slots=True)
class Contents:
    """What encoding or decoding a value has found in it."""

    classes: dict[str, type] = field(default_factory=dict)
    """By the name that they are stored under."""
    references: list[Reference] = field(default_factory=list)
    unstored: set[type] = field(default_factory=set)
    """The classes that lenient encoding has put placeholders for. No edit can lead into one."""
    is_repeatable: bool = True
    """Whether decoding gives this very value for as long as ``classes`` stay the same."""
    is_stale: bool = False
    """Whether the data should be written anew: its classes or its secret key have changed."""

    def __or__(self, other: "Contents") -> "Contents":
        if other == NO_CONTENTS:
            return self
        return Contents(
            self.classes | other.classes,
            self.references + other.references,
            self.unstored | other.unstored,
            self.is_repeatable and other.is_repeatable,
            self.is_stale or other.is_stale,
        )


NO_CONTENTS = Contents()
