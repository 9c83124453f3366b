"""Lists, tuples, sets and dicts: making, reading and changing them."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import held, states
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Applied,
    Arguments,
    Const,
    Entries,
    Entry,
    External,
    Held,
    Items,
    Lazy,
    Value,
    constants,
    new_identity,
    parts_of,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

SLICE = Value()
MAX_DEPTH = 6
_MOST_ITEMS = 10_000


def _fitted(run: "Run", value: Value) -> Value:
    """``value`` as an item, unless that would nest containers beyond what we follow."""
    if value.depth < MAX_DEPTH or not isinstance(value, (Items, Entries)):
        return value
    run.escape(value)
    return UNKNOWN


def _deeper(depth: int, value: Value) -> int:
    return max(depth, 1 + (value.depth if isinstance(value, (Items, Entries, Lazy)) else 0))


def display(run: "Run", kind: str, node: ast.List | ast.Tuple | ast.Set) -> Items:
    site = run.frame.site(node)
    if not any(type(element) is ast.Starred for element in node.elts):
        items = tuple([_fitted(run, run.evaluate(element)) for element in node.elts])
        return Items(kind, items, site=site, depth=max([_deeper(1, i) for i in items], default=1))
    result = Items(kind, site=site)
    for element in node.elts:
        if isinstance(element, ast.Starred):
            result = extended(run, result, run.evaluate(element.value))
        else:
            result = with_item(run, result, run.evaluate(element))
    return result


def with_item(run: "Run", items: Items, item: Value, *, repeated: bool = False) -> Items:
    item = _fitted(run, item)
    if repeated:
        return extended(run, items, Items("list", rest=item, depth=_deeper(1, item)))
    return extended(run, items, Items("list", (item,), depth=_deeper(1, item)))


def extended(run: "Run", items: Items, more: Value) -> Items:
    added = iterate(run, more)
    depth = max(items.depth, added.depth)
    if len(items.items) + len(items.perhaps) + len(added.items) + len(added.perhaps) > _MOST_ITEMS:
        added = Items("list", rest=UNKNOWN)
    if items.is_exact:
        return Items(
            items.kind, items.items + added.items, added.perhaps, added.rest, items.site, depth
        )
    rests = [rest for rest in (items.rest, added.rest) if rest is not None]
    perhaps = items.perhaps + added.items + added.perhaps
    rest = run.join.all(rests) if rests else None
    return Items(items.kind, items.items, perhaps, rest, items.site, depth)


def copied(value: Items) -> Items:
    return replace(value, identity=new_identity())


def iterate(run: "Run", value: Value) -> Items:
    """What iterating over ``value`` gives."""
    value = run.force(value)
    if type(value) is Items:
        return value
    if type(value) is Entries:
        return _view(value, "keys")
    if type(value) is Held:
        return Items("list", rest=held.item(value, iterating=True))
    if isinstance(value, Class) and value.members is not None:
        return Items("list", tuple(value.members.values()))
    run.escape(value, intact=True)
    return Items("list", rest=UNKNOWN)


def any_item(run: "Run", items: Items) -> Value:
    """One of the items, we do not know which. A constant among several is not certain to be used."""
    parts = parts_of(items)
    joined = run.join.all(map(run.current, parts))
    if len(parts) > 1:
        for part in parts:  # it may be changed through the join, which is another object
            if isinstance(part, (Items, Entries)):
                run.escape(part)
    return _vague(joined)


def _vague(value: Value) -> Value:
    if type(value) is Items and value.kind == "tuple":
        return replace(value, items=tuple(map(_vague, value.items)))
    return UNKNOWN if constants(value) else value


def _view(entries: Entries, which: str) -> Items:
    def part(key: Value, value: Value) -> Value:
        if which == "items":
            return Items("tuple", (key, value), depth=entries.depth)
        return key if which == "keys" else value

    parts = [(e.certain, part(Const(e.key, e.site), e.value)) for e in entries.entries]
    return Items(
        "list",
        tuple(value for certain, value in parts if certain),
        tuple(value for certain, value in parts if not certain),
        entries.rest and part(UNKNOWN, entries.rest),
        depth=entries.depth + 1,
    )


def dict_display(run: "Run", node: ast.Dict) -> Entries:
    entries: dict[object, Entry] = {}
    result = Entries()
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        if type(key_node) is ast.Constant:  # the usual case, in linear time
            value = _fitted(run, run.evaluate(value_node))
            entries[key_node.value] = Entry(key_node.value, value, run.frame.site(key_node))
            continue
        result, entries = merged(run, result, from_entries(tuple(entries.values()))), {}
        if key_node is None:
            result = merged(run, result, run.evaluate(value_node))
        else:
            key = run.evaluate(key_node)
            result = with_entry(run, result, key, run.evaluate(value_node), key_node)
    last = from_entries(tuple(entries.values()))
    return last if result == Entries() else merged(run, result, last)


def from_entries(entries: tuple[Entry, ...], *, complete: bool = True) -> Entries:
    depth = max([_deeper(1, entry.value) for entry in entries], default=1)
    return Entries(entries, None if complete else UNKNOWN, depth)


def as_entries(run: "Run", value: Value) -> Entries:
    """What ``**value`` gives."""
    value = run.force(value)
    if type(value) is Entries:
        return value
    if type(value) is Held:
        return Entries(rest=held.item(value))
    run.escape(value, intact=True)
    return Entries(rest=UNKNOWN)


def with_entry(run: "Run", entries: Entries, key: Value, value: Value, node: ast.AST) -> Entries:
    value = _fitted(run, value)
    keys = constants(run.force(key))
    if keys is None:
        return merged(run, entries, Entries(rest=value, depth=_deeper(1, value)))
    site = run.frame.site(node)
    added = tuple(Entry(each.value, value, site, len(keys) == 1) for each in keys)
    return merged(run, entries, from_entries(added))


def merged(run: "Run", entries: Entries, more: Value) -> Entries:
    added = as_entries(run, more)
    result = {entry.key: entry for entry in entries.entries}
    if added.rest is not None:  # an unknown key may replace any value
        for key, entry in result.items():
            run.escape(entry.value, intact=True)
            result[key] = entry._replace(value=UNKNOWN)
    for entry in added.entries:
        old = result.get(entry.key)
        if old is not None and not entry.certain:
            entry = old._replace(value=run.join(old.value, entry.value))
        result[entry.key] = entry
    rests = [rest for rest in (entries.rest, added.rest) if rest is not None]
    rest = rests[0] if len(rests) == 1 else None if not rests else UNKNOWN
    return Entries(tuple(result.values()), rest, max(entries.depth, added.depth))


def applied(origin: Value, arguments: tuple[Value, ...]) -> Value:
    depth = 1 + max((each.depth for each in (origin, *arguments)), default=0)
    return Applied(origin, arguments, depth) if depth <= 4 * MAX_DEPTH else UNKNOWN


def load(run: "Run", owner: Value, index: Value, node: ast.AST) -> Value:
    """``owner[index]``."""
    is_import = type(owner) is Lazy and owner.arguments is None
    owner = run.force(owner) if is_import else run.current(owner)
    if (state := states.as_mapping(owner)) is not None:
        return states.read(run, state, index, node)
    if type(owner) is Held:
        return held.shallow_copy(run, owner) if index is SLICE else held.item(owner)
    if type(owner) is Entries:
        return _look_up(run, owner, index)
    if type(owner) is Items:
        if index is SLICE:
            return Items(owner.kind, rest=any_item(run, owner), depth=owner.depth)
        if type(index) is Const and type(index.value) is int:
            start = -len(owner.items) if owner.is_exact else 0
            if start <= index.value < len(owner.items):
                return owner.items[index.value]
        # Beside the parts of a value from the state there may be items that are free to change.
        if owner.rest is not None and (owner.items or owner.perhaps):
            return _lost(run, owner)
        return any_item(run, owner)
    if isinstance(owner, (External, Applied)) or (isinstance(owner, Class) and not owner.members):
        several = type(index) is Items and index.kind == "tuple"
        return applied(owner, index.items if several and type(index) is Items else (index,))
    run.escape(owner)
    return UNKNOWN


def _lost(run: "Run", container: Value) -> Value:
    for part in parts_of(container):
        run.escape(part)
    return UNKNOWN


def _look_up(run: "Run", entries: Entries, key: Value) -> Value:
    key = run.force(key)
    if type(key) is not Const:
        return _lost(run, entries)
    found = next((entry for entry in entries.entries if entry.key == key.value), None)
    if found is None:
        return entries.rest or UNKNOWN
    if type(found.value) is Const and not (found.certain and entries.rest is None):
        return UNKNOWN
    if type(found.value) is Const:  # a dict of constants is a table of settings
        return replace(found.value, settable=True)
    return found.value


def store(run: "Run", owner: Value, index: Value, value: Value | None, node: ast.AST) -> None:
    """``owner[index] = value``, or with ``None`` ``del owner[index]``."""
    owner = run.force(owner)
    if type(owner) is Entries:
        if value is None:
            _remove(run, owner, index)
        else:
            key_node = getattr(node, "slice", node)
            run.change(owner, with_entry(run, owner, index, value, key_node))
        return
    if type(owner) is Held:
        held.store(run, owner, node, by_attribute=False)
    elif (state := states.as_mapping(owner)) is not None:
        states.store(run, state, index, node)
    else:
        run.escape(owner)
    run.escape(value or UNKNOWN)


def _remove(run: "Run", entries: Entries, key: Value) -> None:
    key = run.force(key)
    if type(key) is Const and entries.rest is None:
        kept = tuple(entry for entry in entries.entries if entry.key != key.value)
        run.change(entries, replace(entries, entries=kept))
    elif type(key) is Const:
        kept = tuple(entry for entry in entries.entries if entry.key != key.value)
        run.change(entries, replace(entries, entries=kept, rest=UNKNOWN))
    else:
        run.escape(entries)


def dict_method(run: "Run", owner: Entries, name: str, given: Arguments, node: ast.AST) -> Value:
    first = given.get(0, "") or UNKNOWN
    if name in ("keys", "values", "items"):
        return _view(owner, name)
    if name == "copy":
        return replace(owner, identity=new_identity())
    if name == "update":
        run.change(owner, merged(run, owner, construct_dict(run, given)))
    elif name == "setdefault":
        vague = with_entry(run, owner, first, UNKNOWN, node)
        run.escape(given.get(1, "") or UNKNOWN)
        run.escape(_look_up(run, owner, first))
        run.change(owner, vague)
    elif name in ("get", "pop"):
        found = _look_up(run, owner, first)
        run.escape(given.get(1, "") or UNKNOWN)
        if name == "pop":
            _remove(run, owner, first)
        return UNKNOWN if constants(found) else found
    else:
        run.escape(owner)
    return UNKNOWN


def construct_dict(run: "Run", given: Arguments) -> Entries:
    """``dict(...)``."""
    result = Entries() if given.all_positional and not given.perhaps else Entries(rest=UNKNOWN)
    for source in given.positional:
        source = run.force(source)
        if type(source) is Items and source.is_exact:
            for pair in source.items:
                parts = iterate(run, pair)
                key, value = (
                    parts.items if parts.is_exact and len(parts.items) == 2 else (UNKNOWN,) * 2
                )
                node = key.site.node if type(key) is Const else given.sites[0].node
                result = with_entry(run, result, key, value, node)
        else:
            result = merged(run, result, source)
    return merged(run, result, from_entries(given.keywords, complete=given.all_keywords))


def list_method(run: "Run", owner: Items, name: str, given: Arguments) -> Value:
    only = given.positional[0] if len(given.positional) == 1 else None
    if name == "copy":
        return copied(owner)
    if name in ("append", "add") and only is not None:
        run.change(owner, with_item(run, owner, only))
    elif name in ("extend", "update") and only is not None:
        run.change(owner, extended(run, owner, only))
    elif name in ("get", "values", "items") and not (owner.items or owner.perhaps):
        # The copy of a value from the state whose kind we do not know: it is a dict after all.
        entries = Entries(rest=owner.rest)
        return owner.rest or UNKNOWN if name == "get" else _view(entries, name)
    elif name not in ("index", "count"):
        item = any_item(run, owner) if name == "pop" and not owner.perhaps else UNKNOWN
        for value in (owner, *given.values()):
            run.escape(value)
        return item
    return UNKNOWN
