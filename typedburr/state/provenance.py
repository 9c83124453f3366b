"""Where the values of a State came from, which decides what ``admit`` has to do to each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from typedburr.state.deltas import Values


@dataclass(frozen=True, slots=True)
class Provenance:
    """A State that is derived from another inherits this, so a key may have a newer value by now.
    What the newer one shares with the one here is not validated again."""

    validated: Values = field(default_factory=dict)
    """The values that the State's typing system has passed."""
    stored: Values = field(default_factory=dict)
    """The values that were loaded. They are checked, but not transformed again."""
    decoded: bool = False
    """Whether the codec made ``stored``, and not a persister in a way of its own."""
    deleted: frozenset[str] = frozenset()
    """The keys that the application once had. They get no default when it resumes."""
    progress: Mapping[str, Any] | None = None
    """JSON data on where the application stands, such as its next action."""

    def edited(self, keys: Iterable[str]) -> "Provenance":
        """For a State in which these keys were changed after loading, as by ``update_state``."""
        if not self.progress:
            return self
        edited = sorted({*self.progress.get("edited", ()), *keys})
        return replace(self, progress={**self.progress, "edited": edited})


UNCHECKED = Provenance()
