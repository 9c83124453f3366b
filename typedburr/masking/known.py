"""The texts of the credentials that one application has met."""

import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import quote, quote_plus

from typedburr.masking.credentials import MASKED_TEXT, is_credential
from typedburr.masking.parts import is_secret, is_url, named_parts
from typedburr.masking.texts import without_credentials

LONGEST_URL = 4096
_SHORTEST = 8
"""A shorter one would match inside ordinary words. It is masked only as a whole word of a log."""
_SHORTEST_WORD = 4
_MOST_KEPT = 1000
_WIDEST = 200
_DUMMY = re.compile(
    r"password|postgres(ql)?|anything|placeholder|not[-_ ]needed|lm-studio|ollama|empty|test(ing)?",
    re.IGNORECASE,
)
"""What a local database or model is given for a credential. In other text it is just a word."""
_PUBLIC_PART = re.compile(r"user|name|mail|host|type|ur[il]|id$|region|scope", re.IGNORECASE)
"""The keys of a group of credentials whose values are not worth hiding in other text."""


class KnownCredentials:
    """Threads may share it: each change puts a new tuple in place."""

    def __init__(self) -> None:
        self.count = 0
        """How many it has learnt."""
        self._texts: tuple[str, ...] = ()
        self._words: tuple[str, ...] = ()

    def unquoted(self, text: str, is_log: bool) -> str:
        """``text`` without any of them."""
        if self._texts and len(text) >= _SHORTEST:
            for credential in sorted(filter(text.__contains__, self._texts), key=len, reverse=True):
                text = text.replace(credential, MASKED_TEXT)
        for word in filter(text.__contains__, self._words if is_log else ()):
            text = re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", MASKED_TEXT, text)
        return text

    def add(self, text: str) -> None:
        if len(text) < _SHORTEST_WORD or _DUMMY.fullmatch(text):
            return
        if text in (MASKED_TEXT, *self._texts, *self._words):
            return
        self.count += 1
        if len(text) < _SHORTEST:
            self._words = (*self._words, text)[-_MOST_KEPT:]
            return
        spellings = {text, repr(text)[1:-1], json.dumps(text)[1:-1]}
        spellings |= {each(text, safe="", errors="replace") for each in (quote, quote_plus)}
        self._texts = (*self._texts, *spellings)[-_MOST_KEPT:]
        if text.startswith(("Bearer ", "Basic ", "Token ")):
            self.add(text.partition(" ")[2])

    def __iter__(self) -> Iterator[str]:
        return iter((*self._texts, *self._words))

    def add_all(self, value: Any, depth: int = 4) -> None:
        """The texts in a value that is a credential as a whole."""
        if is_secret(value):
            value = value.get_secret_value()
        if isinstance(value, (str, bytes)):
            text = value if isinstance(value, str) else value.decode("latin-1")
            self.add(text)
            without_credentials(text, self.add)
        elif depth:
            for name, part in named_parts(value):
                if is_secret(part) or not _PUBLIC_PART.search(str(name)):
                    self.add_all(part, depth - 1)

    def search(self, values: Mapping[str, Any], room: int) -> None:
        """Look at ``room`` of the values' parts, the nearest first, as a client has very many."""
        waiting: deque[tuple[object, Any]] = deque(values.items())
        while waiting:
            name, value = waiting.popleft()
            with suppress(Exception):
                if isinstance(name, str) and "/" in name:  # a URL as a key
                    without_credentials(name[:LONGEST_URL], self.add)
                if is_secret(value) or is_credential(name, value):
                    self.add_all(value)
                elif isinstance(value, str) or is_url(value):
                    without_credentials(str(value)[:LONGEST_URL], self.add)
                elif room:
                    parts = [*islice(named_parts(value), min(room, _WIDEST))]
                    room -= len(parts)
                    waiting += parts
