"""``Mask``: an application's state, inputs, results and errors without their credentials."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from typedburr.masking.known import KnownCredentials
from typedburr.masking.texts import may_have_credentials
from typedburr.masking.twins import Twin, Walk, changed_keys


class Mask:
    """A value with nothing to hide comes back as itself, and any other as a twin."""

    def __init__(self, parent: "Mask | None" = None) -> None:
        self.known: KnownCredentials = parent.known if parent else KnownCredentials()
        self._state: Mapping[str, Any] = {}
        self._twins: dict[str, Twin] = {}

    def state(self, values: Mapping[str, Any], appended: Collection[str] = ()) -> dict[str, Any]:
        """The twins of those of a State's values that have something to hide, by key.

        Only what is new since the last call is looked at. ``appended`` vouches for keys whose lists
        are those of that call, with more items.
        """
        old, old_twins = self._state, self._twins
        twins = {key: twin for key, twin in old_twins.items() if key in values}
        changed = changed_keys(old, values)
        for _ in self._passes():
            for key in changed:
                walk = Walk(self.known, only_grew=values[key] if key in appended else None)
                if twin := walk.twin(key, values[key], old.get(key), old_twins.get(key)):
                    twins[key] = twin
                else:
                    twins.pop(key, None)
        self._state, self._twins = values, twins
        return {key: twin.value for key, twin in twins.items()}

    def trust(self, masked: Mapping[str, Any]) -> None:
        """Take values that are on record as the last state. Their parts need no second look."""
        self._state, self._twins = masked, {}

    def named(self, values: Mapping[Any, Any], *, is_log: bool = False) -> dict[str, Any]:
        """Inputs, results or attributes. With ``is_log``, their texts are masked as by ``text``."""
        masked = {}
        for _ in self._passes():
            for name, value in values.items():
                twin = Walk(self.known, is_log=is_log).twin(name, value)
                masked[str(name)] = twin.value if twin else value
        return masked

    def search(self, values: Mapping[str, Any], most: int) -> None:
        """Learn the credentials in values that are not recorded, but that an error may quote."""
        self.known.search(values, most)

    def text(self, text: str) -> str:
        """An error, source code, or what a library logs."""
        return Walk(self.known, is_log=True).text(text)

    def _passes(self) -> Iterator[None]:
        """A second if the first met a new credential, which an earlier value may quote."""
        count = self.known.count
        yield None
        if self.known.count != count:
            yield None


def masked_text(text: str) -> str:
    """For a value that belongs to no application."""
    return Walk(KnownCredentials()).text(text) if may_have_credentials(text) else text
