"""Makes stored edits on encoded data. No class is needed, and what was edited away is not decoded.

An edit is ``[path, verb, *operands]``; docs/storage-format.md lists the verbs.
"""

import json
from collections.abc import Callable, Hashable
from itertools import chain
from typing import Any

from typedburr.codec.forms import KIND, PART, SHARED, Data, form, kind_in
from typedburr.codec.scalars import from_base64, to_base64

_MAPPINGS = frozenset({"dict", "OrderedDict", "Counter", "defaultdict"})
_SETS = frozenset({"set", "frozenset"})
_BINARY = frozenset({"bytes", "bytearray"})
_HEADED = frozenset({"deque", "defaultdict"})
"""Their content starts with something that is no item: the ``maxlen``, or the factory."""
_MISFITS = 4
"""Where a model's content names the fields that do not fit."""


class _Pieces(list[str]):
    """A text that is being added to. Joining it for each addition would take quadratic time."""


class Patched:
    """Encoded data under edit. A part is copied when first reached, so ``data`` stays as it is.

    ``default`` gives the data for a model's field that an edit goes through and the model lacks.
    """

    def __init__(self, data: Data, default: Callable[[Data, str], Data]) -> None:
        self._default = default
        self._parts: list[Data] = []
        self._root = [self._unshared(data)]
        self._copies: dict[int, Data] = {}
        self._opened: dict[int, tuple[Data, Any]] = {}
        """By id: a form, and its content in a container that is quick to edit."""
        self._with_pieces: dict[int, Any] = {}

    def finish(self) -> Data:
        for holder in self._with_pieces.values():
            for place, item in holder.items() if type(holder) is dict else enumerate(holder):
                if type(item) is _Pieces:
                    holder[place] = "".join(item)
        for data, items in self._opened.values():
            data["value"] = _closed(data, items)
        return form(SHARED, [*self._parts, self._root[0]]) if self._parts else self._root[0]

    def extend(self, more: Data) -> None:
        self._splice(self._root, 0, None, None, self._unshared(more))

    def edit(self, edits: Data) -> int | None:
        """Returns how many bytes the edits discard, if they end by saying so."""
        for edit in self._unshared(edits):
            if type(edit) is int:
                return edit
            self._edit(*edit)
        return None

    def _edit(self, path: list[Data], verb: str, *operands: Data) -> None:
        holder: Any = self._root
        place: Any = 0
        for step in path:
            holder, place = self._inside(self._own(holder, place), step)
        if verb == "splice":
            self._splice(holder, place, *operands)
        else:
            verbs: dict[str, Callable[..., None]] = {
                "arrange": self._arrange,
                "update": self._update,
                "members": self._members,
                "fields": self._fields,
            }
            verbs[verb](self._own(holder, place), *operands)

    def _splice(
        self, holder: Any, place: Any, start: int | None, stop: int | None, new: Data
    ) -> None:
        """Without a ``start``, at the end."""
        if type(holder[place]) is str:
            holder[place] = _Pieces([holder[place]])
            self._with_pieces[id(holder)] = holder
        if type(pieces := holder[place]) is _Pieces:
            if start is None:
                pieces.append(new)
            else:
                text = "".join(pieces)
                pieces[:] = text[:start], new, text[stop:]
            return
        items = self._items(self._own(holder, place))
        if type(items) is bytearray:
            new = from_base64(new["value"])
        elif type(new) is not list:
            raise TypeError
        items[len(items) if start is None else start : stop] = new

    def _arrange(self, target: Data, runs: list[list[int]]) -> None:
        items = self._items(target)
        if sum(len(range(*run)) for run in runs) > len(items) or min(chain([0], *runs)) < 0:
            raise ValueError
        before = list(items.items() if type(items) is dict else items)
        after = chain.from_iterable(before[start:stop] for start, stop in runs)
        items.clear()
        (items.update if type(items) is dict else items.extend)(after)

    def _update(self, target: Data, entries: Data, removed: list[Data]) -> None:
        if KIND in entries:
            flat = entries["value"]
            entries = dict(zip(map(_token, flat[::2]), flat[1::2], strict=True))
            if KIND not in target:  # it gets a key that a JSON object cannot have
                plain = target.copy()
                target.clear()
                target.update(form("dict", []))
                self._opened[id(target)] = target, plain
                if id(target) in self._with_pieces:
                    self._with_pieces[id(target)] = plain
        items = self._items(target)
        items.update(entries)
        for key in removed:
            del items[_token(key)]

    def _members(self, target: Data, added: list[Data], removed: list[Data]) -> None:
        members = self._items(target)
        members.update(dict.fromkeys(map(_token, added)))
        for member in removed:
            del members[_token(member)]

    def _fields(self, target: Data, fields: Data, given: Data, *misfits: Data) -> None:
        content = self._items(target)
        self._own(content, 0).update(fields)
        if given is not None:
            content[1] = given
        if misfits:
            content[_MISFITS:] = misfits

    def _own(self, holder: Any, place: Any) -> Data:
        """The list or dict at that place, which from here on is ours to change."""
        data = holder[place]
        if id(data) not in self._copies:
            if kind_in(data) == PART:
                data = self._parts[data["value"]]
            data = holder[place] = data.copy()
            self._copies[id(data)] = data
        return data

    def _inside(self, data: Data, step: Data) -> tuple[Any, Any]:
        """The container that holds the part of ``data`` that ``step`` names, and its place."""
        items = self._items(data)
        if type(items) is dict:
            return items, _token(step)
        if type(step) is not str:
            return items, step
        fields = self._own(items, 0)
        if step not in fields:
            fields[step] = self._default(data, step)
        return fields, step

    def _items(self, data: Data) -> Any:
        """What edits change: a list, a dict, or a bytearray."""
        if (kind := kind_in(data)) is None:
            return data
        if id(data) not in self._opened:
            if (items := _opened(kind, data["value"])) is None:
                return self._own(data, "value")
            self._opened[id(data)] = data, items
        return self._opened[id(data)][1]

    def _unshared(self, data: Data) -> Data:
        """Each row numbers its repeated parts from 0. They all go into one list."""
        if kind_in(data) != SHARED:
            return data
        *parts, data = _renumbered(data["value"], len(self._parts))
        self._parts += parts
        return data


def _opened(kind: str, content: Data) -> Any:
    """``None`` for content that is edited as it is."""
    if kind in _BINARY:
        return bytearray(from_base64(content))
    if kind in _SETS:
        return dict.fromkeys(map(_token, content))
    if kind in _MAPPINGS:
        flat = content[kind in _HEADED :]
        return dict(zip(map(_token, flat[::2]), flat[1::2], strict=True))
    return content[1:] if kind in _HEADED else None


def _closed(data: Data, items: Any) -> Data:
    kind = data[KIND]
    if kind in _BINARY:
        return to_base64(items)
    if kind in _SETS:
        return list(map(_key, items))
    if kind in _MAPPINGS:
        items = chain.from_iterable(zip(map(_key, items), items.values(), strict=True))
    return [*data["value"][: kind in _HEADED], *items]


def _token(key: Data) -> Hashable:
    """Stands for an encoded key or member in a dict."""
    return key if type(key) is str else (json.dumps(key, ensure_ascii=False),)


def _key(token: Any) -> Data:
    return token if type(token) is str else json.loads(token[0])


def _renumbered(data: Data, offset: int) -> Data:
    if not offset or type(data) not in (list, dict):
        return data
    if type(data) is list:
        return [_renumbered(item, offset) for item in data]
    if kind_in(data) == PART:
        return form(PART, data["value"] + offset)
    return {name: _renumbered(item, offset) for name, item in data.items()}
