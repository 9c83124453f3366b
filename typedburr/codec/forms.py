"""What the encoder, the decoder and the edits agree on.

JSON's own values stand for themselves. Anything else is a *form*, ``{"__kind__": name, "value":
content}``.
"""

import json
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from typedburr.values.copying import MAX_DEPTH

Data: TypeAlias = Any
"""What ``json.loads`` gives."""

KIND = "__kind__"
BURR_KEY = "__burr_serde__"
"""The entry of a serializer's dict that names its deserializer."""

PLACEHOLDER = "placeholder"
ENCRYPTED = "encrypted"
REGISTERED, FIELD = "registered", "field"
"""What a user's codec made of an instance, and of a key's whole value."""
SHARED, PART = "shared", "part"
"""A value in which large parts occur again, and one such occurrence."""
BURR = "burr"
"""A key's value as Burr serialized it."""
PARAMETERS = "parameters"
"""Beside a generic model's content: its type arguments."""

DEEPEST = 2 * MAX_DEPTH
"""A State refuses half as many levels, but does not look into what it holds by reference."""

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Codec(NamedTuple):
    """Turns a value into simpler ones, which are encoded in their turn, and back."""

    split: Callable[[Any], Any]
    join: Callable[[Any], Any]
    walks: Callable[[int], bool] = lambda index: True
    """Whether ``join`` may hash or print the simpler value at an index, and not just hold it."""


def form(kind: str, content: Data) -> dict[str, Data]:
    return {KIND: kind, "value": content}


def kind_in(data: Data) -> str | None:
    """The kind of a form; ``None`` for JSON's own values."""
    return data.get(KIND) if type(data) is dict else None


def to_bytes(data: Data) -> bytes:
    return b"%d" % data if type(data) is int else _to_json(data).encode("utf-8", "surrogatepass")


def from_bytes(text: bytes) -> Data:
    return json.loads(text.decode("utf-8", "surrogatepass"))
