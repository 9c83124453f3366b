"""Finds the small edits that make one frozen value into another. ``patches`` makes them again."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import compress, islice, pairwise
from operator import is_, is_not
from typing import Any

from typedburr.codec.alignment import Alignment, SharedRun
from typedburr.codec.records import EXTRA, GIVEN, PRIVATE, dataclass_content, model_content
from typedburr.codec.registry import registry
from typedburr.codec.secrets import is_secret
from typedburr.codec.shapes import misfits_of
from typedburr.values.comparing import contents, same
from typedburr.values.frozen import FrozenDict, FrozenList
from typedburr.values.kinds import ATOMS, MODEL, Kind, kind_for, may_change, ordinary_type, parts

Path = tuple[Any, ...]

EDIT_BYTES = 32
"""About what an edit takes up beside its operands."""
_SMALL = 4 * EDIT_BYTES
"""A lighter value is replaced without a look inside."""
_ANCHOR = 64
"""So many characters of a text are looked for in another."""
_SIMPLE_KEYS = frozenset({str, int, bool, bytes, type(None)})
_FEW = 12


@dataclass(slots=True)
class Patch:
    edits: list[list[Any]] = field(default_factory=list)
    size: int = 0
    """About how many bytes the edits take up."""
    discarded: int = 0
    """About how many stored bytes they make useless."""

    def add(self, path: Path, verb: str, *operands: Any, removed: Iterable[Any] = ()) -> None:
        self.edits.append([list(path), verb, *operands])
        self.size += EDIT_BYTES + weight([*path, *operands])
        self.discarded += EDIT_BYTES + weight(list(removed))

    def include(self, other: "Patch") -> None:
        self.edits += other.edits
        self.size += other.size
        self.discarded += other.discarded


def diff(old: Any, new: Any, closed: Collection[type] = ()) -> Patch | None:
    """No edits if nothing has changed; ``None`` if ``new`` is better stored whole.

    No edit leads into an instance of the ``closed`` classes.
    """
    return _Differ(closed).diff(old, new, ())


def weight(value: Any, enough: float = float("inf")) -> int:
    """About how many bytes a value is stored in. Counting stops once there are ``enough``."""
    total, seen = 0, {}
    pending = [value]
    while pending and total < enough:
        value = pending.pop()
        cls = type(value)
        if cls is str or cls is bytes:
            total += len(value) + 3
        elif cls in ATOMS or id(value) in seen:
            total += 4
        elif cls is list or cls is FrozenList:
            seen[id(value)] = value
            total += 2
            pending += value
        elif cls is dict or cls is FrozenDict:
            seen[id(value)] = value
            total += 2
            pending += value
            pending += value.values()
        else:
            seen[id(value)] = value
            total += 2 * EDIT_BYTES + _memory(value)
            pending += parts(value)
    return total


def _memory(value: Any) -> int:
    """What an array or a frame holds, which has no parts to count."""
    is_table = type(value).__module__.startswith(("numpy", "pandas"))
    return 8 * getattr(value, "size", 0) if is_table else 0


def _unchanged(old: Any, new: Any) -> bool:
    """``same``, with a short way for the flat dicts that most histories are made of."""
    if type(old) is type(new) is FrozenDict:
        if len(old) != len(new):
            return False
        types = [*map(type, old), *map(type, old.values())]
        if _SIMPLE_KEYS.issuperset(types):
            alike = types == [*map(type, new), *map(type, new.values())]
            return alike and old == new and list(old) == list(new)
    return same(old, new)


def _sketch(value: Any, depth: int = 3) -> Hashable:
    """The same for values that are the same, and as a rule not for others."""
    if type(value) in ATOMS:
        return value if value == value else None
    if depth == 0 or (kind := kind_for(value)) is None:
        return None if depth == 0 else id(value) if may_change(value) else _hashed(value)
    if kind.shape in ("set", "bytes"):
        return len(value)
    items = kind.items(value)
    items = items.values() if type(items) is dict else items
    return tuple([_sketch(item, depth - 1) for item in islice(items, _FEW)])


def _hashed(constant: object) -> int | None:
    try:
        return hash(constant)
    except TypeError:  # a signalling NaN
        return None


def _hashes_by_identity(value: object) -> bool:
    hashing: object = type(value).__hash__
    return hashing is object.__hash__


def _can_be_named(keys: Iterable[Any]) -> bool:
    """Whether each of these keys or members is always encoded alike, and unlike the others."""
    if _SIMPLE_KEYS.issuperset(map(type, keys)):
        return True
    return not any(
        isinstance(part, frozenset)
        or may_change(part)
        or is_secret(type(part))
        or registry.covers(type(part))
        or (kind_for(part) is None and part != part)
        or (kind_for(part) is not None and _hashes_by_identity(part))
        for key in keys
        for part in contents(key)
    )


class _Differ:
    def __init__(self, closed: Collection[type]) -> None:
        self._closed = closed
        self._entered: dict[tuple[int, int], tuple[Any, Any]] = {}
        """A pair that occurs again is not entered again: its edits could double at each level."""

    def diff(self, old: Any, new: Any, path: Path) -> Patch | None:
        if old is new:
            return Patch()
        cls = ordinary_type(old)
        if cls is not ordinary_type(new):
            return None
        kind = kind_for(old)
        opens = cls is str or cls is bytes or (kind and kind is kind_for(new))
        opens = opens and type(old) not in self._closed and not registry.covers(cls)
        pair = id(old), id(new)
        if not opens or pair in self._entered or weight(new, _SMALL) < _SMALL:
            return Patch() if _unchanged(old, new) else None
        patch: Patch | None
        if kind is None:
            patch = _of_text(old, new, path)
        else:
            self._entered[pair] = old, new
            patch = self._of_container(kind, old, new, path)
        return patch if patch and weight(new, patch.size + 1) > patch.size else None

    def _of_container(self, kind: Kind, old: Any, new: Any, path: Path) -> Patch | None:
        if kind is MODEL:
            return self._of_model(old, new, path)
        if kind.shape == "record":
            (before, others), (after, now) = dataclass_content(old), dataclass_content(new)
            has_same_names = others == now and before.keys() == after.keys()
            return self._of_dict(before, after, path) if has_same_names else None
        if not same(kind.attributes(old), kind.attributes(new)):
            return None
        before, after = kind.items(old), kind.items(new)
        if kind.shape == "list":
            return self._of_list(before, after, path)
        if kind.shape == "bytes":
            return _of_text(before, after, path)
        if not (_can_be_named(before) and _can_be_named(after)):
            return None
        return (
            _of_set(old, new, path) if kind.shape == "set" else self._of_dict(before, after, path)
        )

    def _of_list(self, old: Any, new: Any, path: Path) -> Patch:
        patch, inside = Patch(), Patch()

        def is_edit(was: int, at: int) -> bool:
            if found := self.diff(old[was], new[at], (*path, at)):
                inside.include(found)
            return found is not None

        alignment = Alignment(old, new)
        alignment.match_identical()
        alignment.match_equal(_unchanged, _sketch)
        alignment.match_edited(is_edit)
        runs, length = alignment.runs(), len(old)
        if any(one.old > other.old for one, other in pairwise(runs)):
            _arrange(patch, path, runs, length, [old[at] for at in alignment.removed()])
            runs, old, length = _one_after_another(runs), [], sum(run.length for run in runs)
        at = was = 0  # where the last run ended, in the new list and in the old
        for run in [*runs, SharedRun(len(new), length, 0)]:
            if run.new > at or run.old > was:
                stop = at + run.old - was
                patch.add(path, "splice", at, stop, new[at : run.new], removed=old[was : run.old])
            at, was = run.new + run.length, run.old + run.length
        patch.include(inside)
        return patch

    def _of_dict(self, old: dict[Any, Any], new: dict[Any, Any], path: Path) -> Patch | None:
        patch, keys = Patch(), list(new)
        kept = list(filter(new.__contains__, old))
        removed = [key for key in old if key not in new] if len(kept) < len(old) else []
        added = [key for key in new if key not in old] if len(kept) < len(new) else []
        updated = kept + added  # the order of the keys after an update
        is_in_order = updated == keys
        places = {} if is_in_order else {key: at for at, key in enumerate(updated)}
        if not _are_same(updated if is_in_order else [updated[places[k]] for k in keys], keys):
            return None  # 1 has become True
        inside, entries = self._of_entries(old, new, kept, path)
        if entries or added or removed:
            gone = [*removed, *map(old.get, [*entries, *removed])]
            entries.update({key: new[key] for key in added})
            patch.add(path, "update", entries, removed, removed=gone)
        if not is_in_order:
            _arrange(patch, path, _runs_of(map(places.__getitem__, keys)), len(keys), [])
        patch.include(inside)
        return patch

    def _of_entries(
        self, old: dict[Any, Any], new: dict[Any, Any], keys: list[Any], path: Path
    ) -> tuple[Patch, dict[Any, Any]]:
        """The edits inside the values under ``keys``, and the values that replace others."""
        inside, replaced = Patch(), {}
        for key in compress(keys, map(is_not, map(old.get, keys), map(new.get, keys))):
            if found := self.diff(old[key], new[key], (*path, key)):
                inside.include(found)
            else:
                replaced[key] = new[key]
        return inside, replaced

    def _of_model(self, old: Any, new: Any, path: Path) -> Patch | None:
        before, after = model_content(old), model_content(new)
        if before.fields.keys() != after.fields.keys():
            return None
        if (before.private or {}).keys() != (after.private or {}).keys():
            return None
        inside, replaced = self._of_entries(before.fields, after.fields, list(after.fields), path)
        for place, was, now in (
            (PRIVATE, before.private, after.private),
            (EXTRA, before.extra, after.extra),
        ):
            if was is None or now is None:
                if was is not now:
                    return None
            elif found := self._of_dict(was, now, (*path, place)):
                inside.include(found)
            else:
                return None
        patch = Patch()
        misfits = sorted(misfits_of(type(new), after.fields)) if replaced or inside.edits else []
        if replaced or misfits:
            gone, noted = map(before.fields.get, replaced), [misfits] if misfits else []
            patch.add(path, "fields", replaced, None, *noted, removed=gone)
        if before.given != after.given:
            patch.include(self._of_list(before.given, after.given, (*path, GIVEN)))
        patch.include(inside)
        return patch


def _are_same(old: list[Any], new: list[Any]) -> bool:
    """For lists that are equal."""
    if all(map(is_, old, new)):
        return True
    types = list(map(type, old))
    return types == list(map(type, new)) if _SIMPLE_KEYS.issuperset(types) else same(old, new)


def _of_set(old: set[Any], new: set[Any], path: Path) -> Patch | None:
    patch, members = Patch(), dict(zip(new, new, strict=True))
    kept = list(filter(members.__contains__, old))
    if not _are_same(kept, list(map(members.__getitem__, kept))):
        return None
    added, removed = list(new - old), list(old - new)
    if added or removed:
        patch.add(path, "members", added, removed, removed=removed * 2)
    return patch


def _arrange(
    patch: Patch, path: Path, runs: list[SharedRun], length: int, removed: list[Any]
) -> None:
    spans = [[run.old, run.old + run.length] for run in runs]
    patch.add(path, "arrange", spans, removed=[spans, removed])
    patch.discarded += length // 8  # loading goes through all the items for it


def _one_after_another(runs: list[SharedRun]) -> list[SharedRun]:
    """The runs, once they have been arranged."""
    arranged, at = [], 0
    for run in runs:
        arranged.append(run._replace(old=at))
        at += run.length
    return arranged


def _runs_of(places: Iterable[int]) -> list[SharedRun]:
    runs: list[SharedRun] = []
    for at, place in enumerate(places):
        if runs and runs[-1].old + runs[-1].length == place:
            runs[-1] = runs[-1]._replace(length=runs[-1].length + 1)
        else:
            runs.append(SharedRun(at, place, 1))
    return runs


def _of_text(old: Any, new: Any, path: Path) -> Patch:
    """Of two strings, or of two ``bytes``."""
    patch = Patch()
    if old == new:
        return patch
    if new.startswith(old):
        end = None if type(old) is str else len(old)
        patch.add(path, "splice", end, end, new[len(old) :])
        return patch
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    dropped = was.find(now[:_ANCHOR])
    if len(now) >= _ANCHOR and dropped > 0 and now.startswith(was[dropped:]):  # a window
        patch.add(path, "splice", head, head + dropped, now[:0], removed=[was[:dropped]])
        head, was, now = head + len(was) - dropped, was[:0], now[len(was) - dropped :]
    patch.add(path, "splice", head, head + len(was), now, removed=[was])
    patch.discarded += len(new) // 512  # loading copies the whole text for it
    return patch


def _shared_start(old: Any, new: Any) -> int:
    low, high = 0, min(len(old), len(new))
    while low < high:
        middle = (low + high + 1) // 2
        if old[low:middle] == new[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low
