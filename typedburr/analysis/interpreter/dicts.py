"""Dicts: making, reading and changing them."""

import ast
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import containers
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Arguments,
    Const,
    Entries,
    Entry,
    Held,
    Items,
    Value,
    constants,
    new_identity,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run


def display(run: "Run", node: ast.Dict) -> Entries:
    entries: dict[object, Entry] = {}
    result = Entries()
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        if type(key_node) is ast.Constant:  # the usual case, in linear time
            value = containers.fitted(run, run.evaluate(value_node))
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
    depth = containers.depth_around(*[entry.value for entry in entries])
    return Entries(entries, None if complete else UNKNOWN, depth)


def with_entry(run: "Run", entries: Entries, key: Value, value: Value, node: ast.AST) -> Entries:
    value = containers.fitted(run, value)
    keys = constants(run.force(key))
    if keys is None:
        return merged(run, entries, Entries(rest=value, depth=containers.depth_around(value)))
    site = run.frame.site(node)
    added = tuple(Entry(each.value, value, site, len(keys) == 1) for each in keys)
    return merged(run, entries, from_entries(added))


def merged(run: "Run", entries: Entries, more: Value) -> Entries:
    added = containers.as_entries(run, more)
    result = {entry.key: entry for entry in entries.entries}
    if added.rest is not None:  # an unknown key may replace any value
        for key, entry in result.items():
            run.escape(entry.value, intact=type(entry.value) is not Held)
            result[key] = entry._replace(value=UNKNOWN)
    for entry in added.entries:
        old = result.get(entry.key)
        if old is not None and not entry.certain:
            entry = old._replace(value=run.join(old.value, entry.value))
        result[entry.key] = entry
    rest = entries.rest or added.rest
    if entries.rest and added.rest and entries.rest != added.rest:
        run.escape(entries.rest)
        run.escape(added.rest)
        rest = UNKNOWN
    return Entries(tuple(result.values()), rest, max(entries.depth, added.depth))


def view(entries: Entries, which: str) -> Items:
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


def look_up(run: "Run", entries: Entries, key: Value) -> Value:
    key = run.force(key)
    if type(key) is not Const:
        return containers.lost(run, entries)
    found = next((entry for entry in entries.entries if entry.key == key.value), None)
    if found is None:
        return entries.rest or UNKNOWN
    if type(found.value) is not Const:
        return found.value
    if found.certain and entries.rest is None:  # a dict of constants is a table of settings
        return replace(found.value, settable=True)
    return UNKNOWN


def remove(run: "Run", entries: Entries, key: Value) -> None:
    key = run.force(key)
    if type(key) is Const:
        kept = tuple(entry for entry in entries.entries if entry.key != key.value)
        run.change(entries, replace(entries, entries=kept, rest=entries.rest and UNKNOWN))
    else:
        run.escape(entries)


def method(run: "Run", owner: Entries, name: str, given: Arguments, node: ast.AST) -> Value:
    first = given.get(0, "") or UNKNOWN
    if name in ("keys", "values", "items"):
        return view(owner, name)
    if name == "copy":
        return replace(owner, identity=new_identity())
    if name == "update":
        run.change(owner, merged(run, owner, construct(run, given)))
    elif name == "setdefault":
        vague = with_entry(run, owner, first, UNKNOWN, node)
        run.escape(given.get(1, "") or UNKNOWN)
        run.escape(look_up(run, owner, first))
        run.change(owner, vague)
    elif name in ("get", "pop"):
        found = look_up(run, owner, first)
        run.escape(given.get(1, "") or UNKNOWN)
        if name == "pop":
            remove(run, owner, first)
        return UNKNOWN if constants(found) else found
    else:
        run.escape(owner)
    return UNKNOWN


def construct(run: "Run", given: Arguments) -> Entries:
    """``dict(...)``."""
    result = Entries() if given.all_positional and not given.perhaps else Entries(rest=UNKNOWN)
    for source in given.positional:
        source = run.force(source)
        if type(source) is Items and source.is_exact:
            for pair in source.items:
                parts = containers.iterate(run, pair)
                is_pair = parts.is_exact and len(parts.items) == 2
                key, value = parts.items if is_pair else (UNKNOWN, UNKNOWN)
                node = key.site.node if type(key) is Const else given.sites[0].node
                result = with_entry(run, result, key, value, node)
        else:
            result = merged(run, result, source)
    return merged(run, result, from_keywords(run, given.keywords, complete=given.all_keywords))


def from_keywords(run: "Run", keywords: Iterable[Entry], *, complete: bool) -> Entries:
    entries = [each._replace(value=containers.fitted(run, each.value)) for each in keywords]
    return from_entries(tuple(entries), complete=complete)
