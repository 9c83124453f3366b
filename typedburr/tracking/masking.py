"""Values as the tracker stores them: with placeholders for secrets, and for what has no codec."""

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

from typedburr.state.codec import KIND, Coding
from typedburr.state.codec_kinds import is_secret

MASKED = {KIND: "placeholder", "value": "masked"}
UNREADABLE = {KIND: "placeholder", "value": "unreadable"}
MASKED_TEXT = "<masked>"

_SHORTEST_SECRET = 8
"""A shorter one is not looked for in other text, where it would match ordinary words."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CREDENTIAL = re.compile(
    r"""
    pass(word|wd|phrase) | \b(secrets?|credentials?|authorization|bearer)\b
    | \b(auth|cookies?|creds|dsn|jwt|pass|pwd|connection\ string|(database|db)\ ur[il])$
    | (api|access|auth|refresh)\ ?(key|token)s?\b | token$
    | (?<!partition)(?<!cache)(?<!sort)(?<!primary)(?<!foreign)(?<!state)\ key$
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=1024)
def names_a_credential(name: str) -> bool:
    return _CREDENTIAL.search(" ".join(_WORD.findall(name)).lower()) is not None


class StateCoding(Coding):
    """Lenient, though it passes for exact: only then does the store keep small edits small."""

    @cached_property
    def _lenient(self) -> Coding:
        return Coding(True, self.serde_kwargs)

    def encode(self, key: str | None, value: Any) -> Any:
        return self._lenient.encode(key, value)

    def decode(self, key: str | None, data: Any) -> Any:
        return self._lenient.decode(key, data)


class Mask:
    """Encodes what one step is given and gives. A secret that went in does not come out."""

    def __init__(self, coding: Coding) -> None:
        self._coding = coding
        self._secrets: set[str] = set()

    def arguments(self, values: Mapping[Any, Any]) -> dict[str, Any]:
        """Inputs or attributes, without what is under a credential's name at any depth."""
        for value in values.values():
            if is_secret(type(value)):
                self._learn(value.get_secret_value())
        data = self._hide({str(name): self._encode(value) for name, value in values.items()})
        return {name: self._scrub(part) for name, part in data.items()}

    def value(self, value: Any) -> Any:
        return self._scrub(self._encode(value))

    def text(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, MASKED_TEXT)
        return text

    def _encode(self, value: Any) -> Any:
        try:
            return self._coding.encode(None, value)
        except Exception:  # it will not even say what its class is
            return UNREADABLE

    def _hide(self, data: Any) -> Any:
        if type(data) is list:
            return [self._hide(item) for item in data]
        if type(data) is not dict:
            return data
        return {name: self._under(name, part) for name, part in data.items()}

    def _under(self, name: str, data: Any) -> Any:
        if data is None or type(data) is bool or not names_a_credential(name):
            return self._hide(data)
        self._learn(data)
        return MASKED

    def _learn(self, secret: object) -> None:
        if isinstance(secret, str) and len(secret) >= _SHORTEST_SECRET:
            self._secrets.add(secret)

    def _scrub(self, data: Any) -> Any:
        if not self._secrets:
            return data
        if type(data) is list:
            return [self._scrub(item) for item in data]
        if type(data) is not dict:
            return self.text(data) if type(data) is str else data
        if KIND in data and type(data["value"]) is str:
            return data  # bytes or a number, which would no longer decode
        return {n: part if n == KIND else self._scrub(part) for n, part in data.items()}
