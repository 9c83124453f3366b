"""A value's twin, which has a placeholder for each credential.

The parts of a State never change, so a part that the value before it also had is not looked at.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from itertools import compress, islice
from operator import is_, is_not, not_
from types import MappingProxyType
from typing import Any, NamedTuple

from typedburr.codec.records import has_codec
from typedburr.codec.stored import Placeholder
from typedburr.masking.credentials import is_credential, suspicion
from typedburr.masking.known import LONGEST_URL, KnownCredentials
from typedburr.masking.parts import (
    SEQUENCES,
    fields_of,
    instance_dict,
    is_pair,
    is_secret,
    is_url,
    other_names,
    with_fields,
    with_items,
)
from typedburr.masking.texts import may_have_credentials, without_credentials
from typedburr.values.attributes import attributes_of
from typedburr.values.copying import freeze
from typedburr.values.kinds import is_constant_type

MASKED = Placeholder("masked")
UNREADABLE = Placeholder("unreadable")
_NO_TEXT = frozenset({int, float, bool, type(None), Placeholder})
_OPTION = re.compile(r"--[\w-]+")
_DECODER = json.JSONDecoder(strict=False)
_JSON = re.compile(r'(?:\[\s*){0,9}[\[{]\s*"')


class Twin(NamedTuple):
    value: Any
    inner: Mapping[Any, "Twin"] = MappingProxyType({})
    """The twins of those parts that have one: by key, or in a sequence by the item's id."""


Twins = Mapping[Any, Twin]


def changed_keys(old: Mapping[Any, Any], new: Mapping[Any, Any]) -> list[Any]:
    return [*compress(new, map(is_not, new.values(), map(old.get, new)))]


class Walk:
    """Finds the twin of one value, or ``None`` if it has nothing to hide.

    Throughout, ``old`` is what the value replaces, and ``was`` the twin of that. ``only_grew`` is a
    list that is known to be its ``old`` with more items.
    """

    __slots__ = ("_is_log", "_known", "_only_grew", "_seen")

    def __init__(
        self, known: KnownCredentials, *, is_log: bool = False, only_grew: object = None
    ) -> None:
        self._known, self._only_grew, self._is_log = known, only_grew, is_log
        self._seen: dict[int, tuple[Any, Twin | None]] = {}
        """By id, so that a part which occurs many times is visited once."""

    def twin(
        self, name: object, value: Any, old: Any = None, was: Twin | None = None
    ) -> Twin | None:
        try:
            return self._named(name, value, old, was)
        except Exception:  # it is nested too deeply, or will not even say what its class is
            return Twin(UNREADABLE)

    def text(self, text: str) -> str:
        """JSON is masked as the data that it spells: a whole text of it, or the first in a log."""
        if may_have_credentials(text):
            before, data, after = _around_json(text, self._is_log)
            if data is None:
                text = self._plain(text)
            else:
                twin = self.twin("", data)
                middle = text[len(before) : len(text) - len(after)]
                if twin is not None:
                    middle = json.dumps(twin.value, ensure_ascii=False, default=repr)
                text = self._plain(before) + middle + self._plain(after)
        return self._known.unquoted(text, self._is_log)

    def _plain(self, text: str) -> str:
        return without_credentials(text, self._known.add, is_log=self._is_log)

    def _named(self, name: object, value: Any, old: Any, was: Twin | None) -> Twin | None:
        if is_credential(name, value) and not (is_secret(value) or type(value) is Placeholder):
            self._known.add_all(value)
            return Twin(MASKED)
        return self._value(value, old, was)

    def _value(self, value: Any, old: Any, was: Twin | None) -> Twin | None:
        if type(value) in _NO_TEXT:
            return None
        if value is old:
            return was
        if type(old) is not type(value) or (was and type(was.value) is Placeholder):
            old = was = None
        if isinstance(value, str):
            return self._text(value, None if was else old)
        if (seen := self._seen.get(id(value))) is None:
            self._seen[id(value)] = value, Twin(UNREADABLE)  # should it contain itself
            seen = self._seen[id(value)] = value, self._object(value, old, was.inner if was else {})
        return seen[1]

    def _text(self, text: str, clean: str | None = None) -> Twin | None:
        if clean and len(clean) > LONGEST_URL and text.startswith(clean):
            if self._text(text[len(clean) - LONGEST_URL :]) is None:
                return None
        masked = self.text(text)
        return None if masked == text else Twin(masked)

    def _object(self, value: Any, old: Any, was: Twins) -> Twin | None:
        if isinstance(value, (dict, Mapping)):
            inner = self._entries(value, old or {}, was, other_names(value))
            return Twin(self._with_entries(value, inner), inner) if inner else None
        if not isinstance(value, list) and (fields := fields_of(value)) is not None:
            before = {} if old is None else fields_of(old) or {}
            inner = self._entries(fields, before, was, other_names(value))
            changes = {name: twin.value for name, twin in inner.items()}
            return Twin(with_fields(value, changes), inner) if inner else None
        if isinstance(value, SEQUENCES):
            return self._sequence(value, old or (), was)
        return self._opaque(value)

    def _opaque(self, value: Any) -> Twin | None:
        name = type(value).__name__
        if is_secret(value):
            self._known.add_all(value)
            return Twin(Placeholder(name))
        if is_url(value):
            return self._text(str(value))
        if type(value) is bytes and (len(value) <= LONGEST_URL or value[:1] in b"[{"):
            return self._text(value.decode("latin-1"))
        if is_constant_type(type(value)):
            return None
        attributes = instance_dict(value)
        if has_codec(type(value)):  # which may store any of them
            attributes = attributes_of(value) if is_dataclass(value) else attributes
            return Twin(Placeholder(name)) if self._entries(attributes, {}, {}, {}) else None
        self._known.search(
            {key: part for key, part in attributes.items() if suspicion(key)}, room=0
        )
        return None

    def _entries(
        self,
        new: Mapping[Any, Any],
        old: Mapping[Any, Any],
        was: Twins,
        names: Mapping[Any, object],
    ) -> Twins:
        inner = {key: twin for key, twin in was.items() if key in new} if was else {}
        for key in changed_keys(old, new) if old else new:
            name = names[key] if key in names and is_credential(names[key], new[key]) else key
            twin = self._named(name, new[key], old.get(key), inner.pop(key, None))
            if twin is None and type(key) is str and "/" in key and self._text(key):
                twin = Twin(new[key])
            if twin is not None:
                inner[key] = twin
        return inner

    def _with_entries(self, value: Mapping[Any, Any], inner: Twins) -> Any:
        if not isinstance(value, dict):  # as os.environ, which a dict would put on record
            return Placeholder(type(value).__name__)
        entries = {**value, **{key: twin.value for key, twin in inner.items()}}
        for key in inner:
            if type(key) is str and (masked := self._text(key)):
                entries[masked.value] = entries.pop(key)
        return freeze(entries)

    def _sequence(self, new: Any, old: Any, was: Twins) -> Twin | None:
        inner, replaced = dict(was), None
        if len(old) <= len(new) and (new is self._only_grew or all(map(is_, old, new))):
            fresh = new[len(old) :] if isinstance(new, list) else islice(new, len(old), None)
        else:
            before = set(map(id, old))
            fresh = [*compress(new, map(not_, map(before.__contains__, map(id, new))))]
            if len(fresh) == 1 and isinstance(old, list):
                replaced = old[-1]  # as a rule the last message, which now has more text
            if was:
                inner = {each: was[each] for each in was.keys() & set(map(id, new))}
        option = None
        for item in fresh:
            if option and is_credential(option, item):  # in a command's arguments
                self._known.add_all(item)
                inner[id(item)] = Twin(MASKED)
            elif is_pair(item) and is_credential(*item):
                self._known.add_all(item[1])
                inner[id(item)] = Twin(with_items(item, [item[0], MASKED]))
            elif twin := self._value(item, replaced, was.get(id(replaced))):
                inner[id(item)] = twin
            option = item if type(item) is str and _OPTION.fullmatch(item) else None
        if not inner:
            return None
        twins = {identity: twin.value for identity, twin in inner.items()}
        return Twin(with_items(new, [*map(twins.get, map(id, new), new)]), inner)


def _around_json(text: str, anywhere: bool) -> tuple[str, Any, str]:
    """The text before it, its data, and the text after it. The data is ``None`` without any."""
    start = _JSON.search(text) if anywhere else _JSON.match(text, len(text) - len(text.lstrip()))
    if start is not None:
        with suppress(ValueError, RecursionError):
            data, end = _DECODER.raw_decode(text, start.start())
            return text[: start.start()], data, text[end:]
    return text, None, ""
