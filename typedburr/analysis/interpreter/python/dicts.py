"""Dicts: making, reading and changing them."""

import ast
from collections.abc import Iterable
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Const,
    Entries,
    Entry,
    Items,
    constants,
    either_rest,
    new_identity,
)
from typedburr.analysis.interpreter.python import containers


def display(interp: Interpreter, node: ast.Dict) -> Entries:
    entries: dict[object, Entry] = {}
    result = Entries()
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        if type(key_node) is ast.Constant:  # the usual case, in linear time
            value = containers.fitted(interp, interp.evaluate(value_node))
            site = interp.frame.site(key_node)
            entries[key_node.value] = Entry(key_node.value, value, site, True, value_node)
            continue
        result, entries = merged(interp, result, from_entries(tuple(entries.values()))), {}
        if key_node is None:
            result = merged(interp, result, interp.evaluate(value_node))
        else:
            key = interp.evaluate(key_node)
            result = with_entry(interp, result, key, interp.evaluate(value_node), key_node)
    last = from_entries(tuple(entries.values()))
    return last if result == Entries() else merged(interp, result, last)


def from_entries(entries: tuple[Entry, ...], *, complete: bool = True) -> Entries:
    depth = containers.depth_around(*[entry.value for entry in entries])
    return Entries(entries, None if complete else UNKNOWN, depth)


def with_entry(
    interp: Interpreter, entries: Entries, key: Value, value: Value, node: ast.AST
) -> Entries:
    value = containers.fitted(interp, value)
    keys = constants(interp.force(key))
    if keys is None:
        return merged(interp, entries, Entries(rest=value, depth=containers.depth_around(value)))
    site = interp.frame.site(node)
    added = tuple(
        Entry(each.value, value, each.site.used_at(site), len(keys) == 1) for each in keys
    )
    return merged(interp, entries, from_entries(added))


def merged(interp: Interpreter, entries: Entries, more: Value) -> Entries:
    added = containers.as_entries(interp, more)
    result = {entry.key: entry for entry in entries.entries}
    if added.rest is not None:  # an unknown key may replace any value
        for key, entry in result.items():
            interp.escape(entry.value, intact=not entry.value.is_borrowed)
            result[key] = entry._replace(value=UNKNOWN)
    for entry in added.entries:
        old = result.get(entry.key)
        if old is not None and not entry.certain:
            entry = old._replace(value=interp.join(old.value, entry.value))
        result[entry.key] = entry
    rest = entries.rest or added.rest
    if among := either_rest(entries.rest, added.rest):
        rest = among
    elif entries.rest and added.rest and entries.rest != added.rest:
        interp.escape(entries.rest)
        interp.escape(added.rest)
        rest = UNKNOWN
    return Entries(tuple(result.values()), rest, max(entries.depth, added.depth))


def look_up(interp: Interpreter, entries: Entries, key: Value) -> Value:
    key = interp.force(key)
    if type(key) is not Const:
        return containers.lost(interp, entries)
    found = next((entry for entry in entries.entries if entry.key == key.value), None)
    if found is None:
        return entries.rest or UNKNOWN
    if type(found.value) is not Const:
        return found.value
    if found.certain and entries.rest is None:  # a dict of constants is a table of settings
        return replace(found.value, settable=True)
    return UNKNOWN


def remove(interp: Interpreter, entries: Entries, key: Value) -> None:
    key = interp.force(key)
    if type(key) is Const:
        kept = tuple(entry for entry in entries.entries if entry.key != key.value)
        interp.change(entries, replace(entries, entries=kept, rest=entries.rest and UNKNOWN))
    else:
        interp.escape(entries)


def method(
    interp: Interpreter, owner: Entries, name: str, arguments: Arguments, node: ast.AST
) -> Value:
    first = arguments.get(0, "") or UNKNOWN
    if name in ("keys", "values", "items"):
        return containers.view(owner, name)
    if name == "copy":
        return replace(owner, identity=new_identity())
    if name == "update":
        interp.change(owner, merged(interp, owner, construct(interp, arguments)))
    elif name == "setdefault":
        vague = with_entry(interp, owner, first, UNKNOWN, node)
        interp.escape(arguments.get(1, "") or UNKNOWN)
        interp.escape(look_up(interp, owner, first))
        interp.change(owner, vague)
    elif name in ("get", "pop"):
        found = look_up(interp, owner, first)
        interp.escape(arguments.get(1, "") or UNKNOWN)
        if name == "pop":
            remove(interp, owner, first)
        return UNKNOWN if constants(found) else found
    else:
        interp.escape(owner)
    return UNKNOWN


def construct(interp: Interpreter, arguments: Arguments) -> Entries:
    """``dict(...)``."""
    result = (
        Entries() if arguments.all_positional and not arguments.perhaps else Entries(rest=UNKNOWN)
    )
    for source in arguments.positional:
        source = interp.force(source)
        if type(source) is Items and source.is_exact:
            for pair in source.items:
                parts = containers.iterate(interp, pair)
                is_pair = parts.is_exact and len(parts.items) == 2
                key, value = parts.items if is_pair else (UNKNOWN, UNKNOWN)
                node = key.site.node if type(key) is Const else arguments.sites[0].node
                result = with_entry(interp, result, key, value, node)
        else:
            result = merged(interp, result, source)
    return merged(
        interp, result, from_keywords(interp, arguments.keywords, complete=arguments.all_keywords)
    )


def from_keywords(interp: Interpreter, keywords: Iterable[Entry], *, complete: bool) -> Entries:
    entries = [each._replace(value=containers.fitted(interp, each.value)) for each in keywords]
    return from_entries(tuple(entries), complete=complete)


def entries_at(interp: Interpreter, value: Value, node: ast.AST) -> Entries:
    """The entries of a dict that is written elsewhere, as used at ``node``."""
    entries, site = containers.as_entries(interp, value), interp.frame.site(node)
    lines = range(site.line, site.last_line + 1)
    moved = [
        entry
        if entry.site.source is site.source and entry.site.line in lines
        else entry._replace(site=entry.site.used_at(site), value_node=None)
        for entry in entries.entries
    ]
    return replace(entries, entries=tuple(moved))
