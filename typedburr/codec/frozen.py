"""Decoding for a State. Lists, dicts and models, the bulk of a history, are made frozen at once."""

from collections import deque
from itertools import chain, repeat
from operator import contains
from typing import Any

from typedburr.codec.coding import DEEPEST, KIND, Coding
from typedburr.codec.kinds import plain_model_named
from typedburr.values.copiers import assemble_model, frozen_fields
from typedburr.values.copying import freeze
from typedburr.values.frozen import FrozenDict, frozen_dict, frozen_list

_NESTED = frozenset({list, dict})
_MANY = 8
"""From this many dicts on, it pays to see whether they can be frozen all together."""


class FrozenDecoder:
    """Gives what ``freeze(coding.decode(key, data))`` would, and uses ``data`` up."""

    def __init__(self, key: str, coding: Coding) -> None:
        self._key = key
        self._coding = coding
        self._models: dict[str, tuple[type[Any], Any, bool] | None] = {}
        """By kind: the class, the names of its fields, and whether it takes others."""

    def decode(self, data: Any, depth: int = 0) -> Any:
        if depth > DEEPEST:
            raise RecursionError
        if type(data) is list:
            if len(data) >= _MANY and _are_flat_dicts(data):
                frozen = list(map(dict.__new__, repeat(FrozenDict, len(data))))
                deque(map(dict.update, frozen, data), maxlen=0)
                return frozen_list(frozen)
            decode, depth = self.decode, depth + 1
            return frozen_list([decode(e, depth) if type(e) in _NESTED else e for e in data])
        if type(data) is not dict:
            return data
        if KIND not in data:
            return frozen_dict(self._entries(data, depth))
        model = self._model(data[KIND], data["value"], depth)
        return freeze(self._coding.decode(self._key, data)) if model is None else model

    def _entries(self, data: dict[str, Any], depth: int) -> dict[str, Any]:
        for name, item in data.items():
            if type(item) in _NESTED:
                data[name] = self.decode(item, depth + 1)
        return data

    def _model(self, kind: str, content: Any, depth: int) -> Any:
        """``None`` unless it is a model that is stored just as its class is today."""
        try:
            known = self._models[kind]
        except KeyError:
            known = self._models[kind] = _facts_of(kind)
        if known is None or len(content) != 4:
            return None
        cls, names, takes_others = known
        fields, given, private, extra = content
        if private is not None or fields.keys() != names:
            return None
        if extra is not None:
            if KIND in extra:
                return None
            extra = frozen_dict(self._entries(extra, depth))
        elif takes_others:
            return None
        fields = frozen_fields(cls, self._entries(fields, depth + 1))
        return assemble_model(cls, fields, given, None, extra)


def _facts_of(kind: str) -> tuple[type[Any], Any, bool] | None:
    if (cls := plain_model_named(kind)) is None:
        return None
    return cls, cls.__pydantic_fields__.keys(), cls.model_config.get("extra") == "allow"


def _are_flat_dicts(items: list[Any]) -> bool:
    return (
        set(map(type, items)) == {dict}
        and not any(map(contains, items, repeat(KIND)))
        and _NESTED.isdisjoint(map(type, chain.from_iterable(map(dict.values, items))))
    )
