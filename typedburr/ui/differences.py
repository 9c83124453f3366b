"""What an entry did to a value: just the parts that differ, each with the path to it."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, islice, pairwise
from operator import is_not
from typing import Any, NamedTuple

from typedburr.codec.alignment import Alignment
from typedburr.codec.forms import Data
from typedburr.ui.values import Shape, alike, row_of, shape_of

Difference = dict[str, Any]
"""A ``path`` with ``before``, ``after`` or ``words``; or a line on what was ``skipped``."""

_MOST_SHOWN = 60
_MOST_IN_A_ROW = 10
_SHORT_TEXT, _CONTEXT, _LONGEST_PASSAGE = 40, 60, 4000
_MOST_WORDS = 1500
_WORD = re.compile(r"\s+|\w+|.")


class Side(NamedTuple):
    """A value before the entry or after it, and its address for the page."""

    data: Data
    at: list[Any]

    def inside(self, shape: Shape, index: int) -> "Side":
        return Side(shape.part(index), [*self.at, index])

    def row(self) -> dict[str, Any]:
        return row_of(self.data) | {"at": self.at}


def change(key: str, before: Side | None, after: Side | None, added: int) -> dict[str, Any]:
    """``added`` says that a list is the one before, with that many more items."""
    if added and after is not None and (shape := shape_of(after.data)):
        new = range(len(shape.items) - added, len(shape.items))
        found = list(_stretch("", after, shape, new, "added"))
        return {"key": key, "verb": f"{_items(added)} added", "differences": found}
    if before is None or after is None:
        found = [_whole("", before, after)]
        return {"key": key, "verb": "deleted" if after is None else "new", "differences": found}
    found = list(islice(_between("", before, after), _MOST_SHOWN + 1))
    if len(found) > _MOST_SHOWN:
        found[-1] = {"skipped": "and more; State has the whole value"}
    verb = "changed" if found else "written, and the same as before"
    if type(before.data) is type(after.data) is list and len(after.data) > len(before.data):
        if all("after" in each and each["path"].count("[") == 1 for each in found[-1:]):
            if not any("before" in each or "words" in each for each in found):
                verb = f"{_items(len(after.data) - len(before.data))} added"
    return {"key": key, "verb": verb, "differences": found}


def aligned(old: Sequence[Data], new: Sequence[Data]) -> Alignment:
    alignment = Alignment([*old], [*new])
    alignment.match_identical()
    alignment.match_equal(alike, json.dumps)
    return alignment


def _whole(path: str, before: Side | None, after: Side | None) -> Difference:
    sides = {"before": before, "after": after}
    return {"path": path} | {name: side.row() for name, side in sides.items() if side is not None}


def _between(path: str, before: Side, after: Side) -> Iterator[Difference]:
    if alike(before.data, after.data):
        return
    old, new = shape_of(before.data), shape_of(after.data)
    if type(before.data) is type(after.data) is str and (words := _words(before.data, after.data)):
        yield {"path": path, "words": words}
    elif not (old and new and old.opening == new.opening) or (
        len(old.items) == len(new.items) == 1 != len(old.opening) and not old.keys
    ):
        yield _whole(path, before, after)
    elif new.kind == "sequence":
        yield from _of_sequences(path, before, after, old, new)
    else:
        yield from _of_mappings(path, before, after, old, new)


def _of_mappings(
    path: str, before: Side, after: Side, old: Shape, new: Shape
) -> Iterator[Difference]:
    old_keys, new_keys = _hashable(old.keys), _hashable(new.keys)
    places, values = (
        dict(zip(old_keys, range(len(old_keys)), strict=True)),
        dict(zip(old_keys, old.items, strict=True)),
    )
    for index in sorted(map(places.__getitem__, places.keys() - new_keys)):
        yield _whole(path + old.step(index), before.inside(old, index), None)
    differing = map(is_not, new.items, map(values.get, new_keys, [places] * len(new_keys)))
    for index in compress(range(len(new_keys)), differing):
        inner, place = after.inside(new, index), places.get(new_keys[index])
        if place is None:
            yield _whole(path + new.step(index), None, inner)
        else:
            yield from _between(path + new.step(index), before.inside(old, place), inner)
    if old_keys != new_keys and places.keys() == {*new_keys}:
        yield {"skipped": f"{path} has its keys in another order".lstrip()}


def _hashable(keys: Sequence[Data]) -> Sequence[object]:
    if {*map(type, keys)} <= {str}:
        return keys
    return [key if type(key) is str else (json.dumps(key),) for key in keys]


def _of_sequences(
    path: str, before: Side, after: Side, old: Shape, new: Shape
) -> Iterator[Difference]:
    alignment = aligned(old.items, new.items)
    removed = [*alignment.removed()]
    edited: dict[int, int] = {}
    added: list[int] = []
    for gap, low, high in alignment.gaps():
        replaced = removed[bisect_left(removed, low) : bisect_left(removed, high)]
        if len(replaced) == len(gap) <= _MOST_IN_A_ROW and not edited.keys() & replaced:
            edited |= dict(zip(replaced, gap, strict=True))
        else:
            added += gap
    yield from _stretch(path, before, old, [at for at in removed if at not in edited], "removed")
    for was, index in edited.items():
        inner = before.inside(old, was), after.inside(new, index)
        yield from _between(path + new.step(index), *inner)
    yield from _stretch(path, after, new, added, "added")
    if any(one.old > other.old for one, other in pairwise(alignment.runs())):
        yield {"skipped": f"{path} has its items in another order".lstrip()}


def _stretch(
    path: str, side: Side, shape: Shape, places: Sequence[int], verb: str
) -> Iterator[Difference]:
    """Of many, the last."""
    if len(places) > _MOST_IN_A_ROW:
        yield {"skipped": f"{_items(len(places) - _MOST_IN_A_ROW)} {verb} before these"}
    for index in places[-_MOST_IN_A_ROW:]:
        item = side.inside(shape, index)
        yield _whole(path + shape.step(index), *((None, item) if verb == "added" else (item, None)))


def _items(count: int) -> str:
    return f"{count:,} item{'s' * (count != 1)}"


def _words(old: str, new: str) -> list[tuple[str, str]]:
    """The text with what was removed and added. Nothing, if the two have little in common."""
    if max(len(old), len(new)) <= _SHORT_TEXT:
        return []
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    if head < len(old):  # back to the start of a word
        head -= len(re.split(r"\W", old[max(0, head - 20) : head])[-1])
    tail -= len(re.split(r"\W", old[len(old) - tail :][:20])[0])
    gone, come = old[head : len(old) - tail], new[head : len(new) - tail]
    pieces = [("same", old[:head]), *_word_by_word(gone, come), ("same", old[len(old) - tail :])]
    if 2 * sum(len(text) for kind, text in pieces if kind == "same") <= min(len(old), len(new)):
        return []
    last = len(pieces) - 1
    return [each for n, piece in enumerate(pieces) for each in _shortened(*piece, n > 0, n < last)]


def _shared(one: str, other: str) -> int:
    """The length of their common start."""
    places = range(1, min(len(one), len(other)) + 1)
    if other.startswith(one):
        return len(one)
    return bisect_left(places, True, key=lambda length: one[:length] != other[:length])


def _word_by_word(gone: str, come: str) -> Iterator[tuple[str, str]]:
    old, new = _WORD.findall(gone), _WORD.findall(come)
    if max(len(old), len(new)) > _MOST_WORDS:
        yield from [("removed", gone), ("added", come)]
        return
    for verb, low, high, start, stop in SequenceMatcher(str.isspace, old, new).get_opcodes():
        yield "same" if verb == "equal" else "removed", "".join(old[low:high])
        yield "added", "" if verb == "equal" else "".join(new[start:stop])


def _shortened(kind: str, text: str, follows: bool, leads: bool) -> list[tuple[str, str]]:
    """What is the same keeps only its ends that touch a change."""
    room = _CONTEXT if kind == "same" else _LONGEST_PASSAGE
    start, end = room * follows, room * leads
    if len(text) <= start + end + _CONTEXT:
        return [(kind, text)] if text else []
    skipped = "skipped", f" … {len(text) - start - end:,} characters … "
    return [
        each for each in [(kind, text[:start]), skipped, (kind, text[len(text) - end :])] if each[1]
    ]
