"""Encoded values as Python would show them, one level at a time and without their classes."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from typedburr.codec.coding import EXACT, outline
from typedburr.codec.forms import FIELD, KIND, REGISTERED, Data, kind_in
from typedburr.codec.stored import Placeholder
from typedburr.errors import SerializationError
from typedburr.masking import is_credential, masked_text

Row = dict[str, Any]
"""A value for the page: its ``kind`` and ``text``, and its ``size`` if it has parts to ask for."""

LINE = 56
"""The characters up to which a container is shown whole, and cannot be opened."""
CHUNK = 250
"""The parts of a long text have this many characters."""
_PREVIEW, _LONG_TEXT = 100, 1000
_MASKED = {KIND: "placeholder", "value": "masked"}
_LIBRARIES = ("numpy.", "pandas.")
"""The kinds whose stored parts mean nothing to a reader. The library itself spells them."""
_MAPPINGS = {"dict": 0, "OrderedDict": 0, "Counter": 0, "defaultdict": 1}
"""With how many settings come before their keys and values."""
_quoted = json.JSONEncoder(ensure_ascii=False).encode
_masked = lru_cache(maxsize=16)(masked_text)
"""A long text is asked for several times at each step."""


class Shape(NamedTuple):
    """One level of a container. Its items are still encoded."""

    kind: Literal["sequence", "mapping", "object"]
    opening: str
    closing: str
    items: Sequence[Data]
    keys: Sequence[Data] = ()
    """Encoded keys, or the names of fields."""

    def part(self, index: int) -> Data:
        """Masked once more, for what was recorded before the state was masked."""
        data = self.items[index]
        is_form = type(data) is dict and KIND in data
        if self.keys and not is_form and is_credential(self.keys[index], data):
            return _MASKED
        return _masked(data) if type(data) is str else data

    def label(self, index: int) -> str:
        key = self.keys[index]
        return key if self.kind == "object" else preview(key, _PREVIEW)

    def row(self, index: int) -> Row:
        row = row_of(self.part(index))
        return row | {"label": self.label(index)} if self.keys else row

    def step(self, index: int) -> str:
        """What leads to an item, as Python writes it."""
        if self.kind == "object":
            return f".{self.label(index)}"
        return f"[{self.label(index) if self.keys else index}]"


def named(values: dict[str, Data]) -> Shape:
    """A state, inputs or the like."""
    return Shape("object", "(", ")", [*values.values()], [*values])


def shape_of(data: Data) -> Shape | None:
    if type(data) is list:
        return Shape("sequence", "[", "]", data)
    if type(data) is not dict:
        return None
    if KIND not in data:
        return Shape("mapping", "{", "}", [*data.values()], [*data])
    kind, content = data[KIND], data["value"]
    if kind in _MAPPINGS:
        flat = content[_MAPPINGS[kind] :]
        opening, closing = ("{", "}") if kind == "dict" else (f"{kind}({{", "})")
        return Shape("mapping", opening, closing, flat[1::2], flat[::2])
    if kind == "tuple":
        return Shape("sequence", "(", ",)" if len(content) == 1 else ")", content)
    if kind in ("set", "frozenset"):
        opening, closing = ("{", "}") if kind == "set" else ("frozenset({", "})")
        return Shape("sequence", *((opening, closing) if content else (f"{kind}(", ")")), content)
    if kind == "deque":
        limit = "" if content[0] is None else f", maxlen={content[0]}"
        return Shape("sequence", "deque([", f"]{limit})", content[1:])
    if kind.startswith(_LIBRARIES):
        return None
    if kind == FIELD:
        return shape_of(content[1])
    if kind == REGISTERED and (inner := shape_of(content)):
        fields = dict(zip(inner.keys, inner.items, strict=True))
        return _object(str(fields.pop("__burr_serde__", "object")), fields)
    return _instance(kind, content) if ":" in kind else None


def _instance(kind: str, content: Data) -> Shape | None:
    name = kind.partition("[")[0].rpartition(":")[2].rpartition(".")[2]
    if name.startswith("Secret"):
        return None
    match content:
        case [dict(fields), list(), dict() | None, dict() | None as extra, *_]:
            return _object(name, fields | (extra or {}))
        case dict() if KIND not in content:
            return _object(name, content)
    return Shape("sequence", f"{name}(", ")", content if type(content) is list else [content])


def _object(name: str, fields: dict[str, Data]) -> Shape:
    return named(fields)._replace(opening=f"{name}(")


def row_of(data: Data) -> Row:
    if type(data) is str:
        return _text_row(data)
    if (shape := shape_of(data)) is None:
        value = _outlined(data)
        kind = "placeholder" if type(value) is Placeholder else "scalar"
        return {"kind": kind, "text": preview(data, _LONG_TEXT)}
    text = preview(data, _PREVIEW)
    if len(text) <= LINE:
        return {"kind": "literal", "text": text}
    row = {"kind": shape.kind, "text": text, "size": len(shape.items)}
    return row | {"type": shape.opening[:-1]} if shape.kind == "object" else row


def _text_row(text: str) -> Row:
    if len(text) <= _LONG_TEXT:
        return {"kind": "string", "text": text}
    return {"kind": "string", "size": -(-len(text) // CHUNK), "length": len(text)}


def parts(value: Shape | str, start: int, stop: int) -> list[Row] | list[str]:
    if isinstance(value, str):
        places = range(start * CHUNK, min(len(value), stop * CHUNK), CHUNK)
        return [value[at : at + CHUNK] for at in places]
    return [value.row(index) for index in range(start, min(stop, len(value.items)))]


def preview(data: Data, room: int) -> str:
    """What is cut short ends in an ellipsis, with its quotes and brackets left open."""
    text = ""
    for piece in _spelling(data, room):
        text += piece
        if len(text) > room:
            return text[: room - 1] + "…"
    return text


def _spelling(data: Data, room: int) -> Iterator[str]:
    if type(data) is str:
        yield _quoted(data[:room])
    elif (shape := shape_of(data)) is None:
        value = _outlined(data)
        is_huge = type(value) is int and value.bit_length() > 4 * _LONG_TEXT
        yield hex(value) if is_huge else repr(value)
    else:
        yield shape.opening
        for index in range(len(shape.items)):
            yield ", " if index else ""
            if shape.keys:
                yield shape.label(index) + ("=" if shape.kind == "object" else ": ")
            yield from _spelling(shape.part(index), room)
        yield shape.closing


def _outlined(data: Data) -> Any:
    try:
        if (kind_in(data) or "").startswith(_LIBRARIES):
            return EXACT.decode(None, data)
        return outline(data) if type(data) is dict else data
    except SerializationError:
        return Placeholder(str(data[KIND]))


def texts_in(data: Data) -> Iterator[str]:
    """What a search looks at."""
    if (shape := shape_of(data)) is None:
        yield data if type(data) is str else preview(data, _LONG_TEXT)
    else:
        yield from texts_of(shape)


def texts_of(shape: Shape) -> Iterator[str]:
    for index in range(len(shape.items)):
        if shape.keys:
            yield shape.label(index)
        yield from texts_in(shape.part(index))


def alike(one: Data, other: Data) -> bool:
    """Unlike ``==``, it tells 1 from 1.0, and one order of keys from another."""
    return one is other or (one == other and json.dumps(one) == json.dumps(other))
