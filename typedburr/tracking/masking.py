"""Values as the tracker stores them: with placeholders for secrets, and for what has no codec."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

from typedburr.codec.coding import KIND, Coding
from typedburr.codec.secrets import is_secret
from typedburr.values.copying import is_model_type

MASKED = {KIND: "placeholder", "value": "masked"}
UNREADABLE = {KIND: "placeholder", "value": "unreadable"}
MASKED_TEXT = "<masked>"

_SHORTEST_SECRET = 8
"""A shorter one is not looked for in other text, where it would match ordinary words."""
_DEEPEST_SECRET = 3
"""How many models within each other are searched, as for settings.llm.api_key."""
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
_URL_SECRETS = ("key", "sig", "signature", "x-amz-signature", "x-goog-signature")
_IN_TEXT = re.compile(
    r"""
    (?:^|[?&]) (?P<parameter>[\w.-]{1,64}) = (?P<argument>[^\s&\#"']+)
    | ["'] (?P<name>[\w.-]{1,64}) ["'] :\ ? b?["'] (?P<value>[^"'\n]+)
    | ://[^\s/:@]{0,256}: (?P<password>[^\s/@]{1,256}) (?=@)
    | \bBearer\ (?P<token>[\w.~+/=-]{16,})
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=1024)
def names_a_credential(name: str) -> bool:
    return _CREDENTIAL.search(" ".join(_WORD.findall(name)).lower()) is not None


def without_credentials(text: str) -> str:
    """For what a library words: its URLs, and the headers that it prints."""
    return _IN_TEXT.sub(_without, text)


def _without(match: re.Match[str]) -> str:
    name, group = match["parameter"] or match["name"], match.lastgroup or 0
    lead = match.string[match.start() : match.start(group)]
    is_in_url = match["parameter"] and name.lower() in _URL_SECRETS
    if name and not (is_in_url or names_a_credential(name)):
        return lead + without_credentials(match[group]) if match["name"] else match[0]
    return lead + MASKED_TEXT


class Mask:
    """Encodes what one step is given and gives. A secret that went in does not come out."""

    def __init__(self, coding: Coding, readable: Iterable[Any]) -> None:
        """``readable``, the step's part of the state, is looked at only if something comes out."""
        self._coding = coding
        self._readable = readable

    @cached_property
    def _secrets(self) -> set[str]:
        return set(_long(_held_in(self._readable)))

    def arguments(self, values: Mapping[Any, Any]) -> dict[str, Any]:
        """Inputs or attributes, without what is under a credential's name at any depth."""
        self._secrets.update(_long(_held_in(values.values())))
        data = {str(k): _safely(self._under, str(k), self._encode(v)) for k, v in values.items()}
        return {name: _safely(self._scrub, part) for name, part in data.items()}

    def value(self, value: Any) -> Any:
        return _safely(self._scrub, self._encode(value))

    def text(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, MASKED_TEXT)
        return text

    def _encode(self, value: Any) -> Any:
        return _safely(self._coding.encode, None, value)

    def _hide(self, data: Any) -> Any:
        if type(data) is list:
            return [self._hide(item) for item in data]
        if type(data) is not dict:
            return data
        return {name: self._under(name, part) for name, part in data.items()}

    def _under(self, name: str, data: Any) -> Any:
        if data is None or type(data) in (bool, float) or not names_a_credential(name):
            return self._hide(data)
        self._secrets.update(_long(_texts_in(data)))
        return MASKED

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


def _safely(convert: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return convert(*arguments)
    except Exception:  # it contains itself, or will not even say what its class is
        return UNREADABLE


def _held_in(values: Iterable[Any], depth: int = _DEEPEST_SECRET) -> Iterator[object]:
    """What those of them hold that are secrets, and their fields if they are models."""
    for value in values:
        # Only pydantic's: a vault's client has a method of that name too.
        if is_secret(type(value)) and type(value).get_secret_value.__module__.startswith(
            "pydantic"
        ):
            yield value.get_secret_value()
        elif depth and is_model_type(type(value)):
            yield from _held_in(vars(value).values(), depth - 1)


def _texts_in(data: Any) -> Iterator[object]:
    if type(data) is list:
        for item in data:
            yield from _texts_in(item)
    elif type(data) is not dict:
        yield data
    elif data.get(KIND) != MASKED[KIND]:
        yield from _texts_in([part for name, part in data.items() if name != KIND])


def _long(secrets: Iterable[object]) -> Iterator[str]:
    return (each for each in secrets if isinstance(each, str) and len(each) >= _SHORTEST_SECRET)
