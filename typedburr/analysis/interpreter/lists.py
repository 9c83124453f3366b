"""Lists, tuples and sets: making, reading and changing them."""

import ast
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter import containers
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Arguments,
    Const,
    Entries,
    Held,
    Items,
    Value,
    constants,
    new_identity,
    parts_of,
    strings,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_MOST_ITEMS = 10_000
_DICT_METHODS = ("get", "items", "keys", "setdefault", "update", "values")
_KEEP_ITEMS = ("pop", "remove", "reverse", "sort")
"""After these, each item is one that the list had before."""


def holding(run: "Run", kind: str, values: Iterable[Value], site: Site | None = None) -> Items:
    items = tuple([containers.fitted(run, value) for value in values])
    return Items(kind, items, site=site, depth=containers.depth_around(*items))


def display(run: "Run", kind: str, node: ast.List | ast.Tuple | ast.Set) -> Items:
    site = run.frame.site(node)
    if not any(type(element) is ast.Starred for element in node.elts):
        return holding(run, kind, map(run.evaluate, node.elts), site)
    result = Items(kind, site=site)
    for element in node.elts:
        if isinstance(element, ast.Starred):
            result = extended(run, result, run.evaluate(element.value))
        else:
            result = with_item(run, result, run.evaluate(element))
    return result


def with_item(run: "Run", items: Items, item: Value, *, repeated: bool = False) -> Items:
    item = containers.fitted(run, item)
    if repeated:
        return extended(run, items, Items("list", rest=item, depth=containers.depth_around(item)))
    return extended(run, items, Items("list", (item,), depth=containers.depth_around(item)))


def extended(run: "Run", items: Items, more: Value) -> Items:
    added = containers.iterate(run, more)
    depth = max(items.depth, added.depth)
    if len(items.items) + len(items.perhaps) + len(added.items) + len(added.perhaps) > _MOST_ITEMS:
        added = Items("list", rest=UNKNOWN)
    if items.is_exact:
        sure = items.items + added.items
        return Items(items.kind, sure, added.perhaps, added.rest, items.site, depth)
    rests = [rest for rest in (items.rest, added.rest) if rest is not None]
    perhaps = items.perhaps + added.items + added.perhaps
    if len({type(rest) for rest in rests}) > 1:
        perhaps += (UNKNOWN,)  # so that it counts as mixed
    rest = run.join.all(rests) if rests else None
    return Items(items.kind, items.items, perhaps, rest, items.site, depth)


def copied(value: Items) -> Items:
    return replace(value, identity=new_identity())


def any_item(run: "Run", items: Items) -> Value:
    """One of the items. A constant among them is not certain to be used, and so is unknown."""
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


def _is_mixed(items: Items) -> bool:
    """Whether beside the parts of a value from the state it may have items of its own."""
    return items.rest is not None and bool(items.items or items.perhaps)


def look_up(run: "Run", items: Items, index: Value) -> Value:
    """``items[index]``."""
    if type(index) is Const and type(index.value) is int:
        start = -len(items.items) if items.is_exact else 0
        if start <= index.value < len(items.items):
            return items.items[index.value]
    item = containers.lost(run, items) if _is_mixed(items) else any_item(run, items)
    return Items(items.kind, rest=item, depth=items.depth) if index is containers.SLICE else item


def as_dict_if_used_so(run: "Run", items: Items, key: Value | None, method: str = "") -> Value:
    """The copy of a value whose type is unknown passes for a list until it is used as a dict."""
    if type(items.rest) is not Held or _is_mixed(items):
        return items
    by_name = method in ("", "pop") and strings(key or UNKNOWN) is not None
    if by_name or method in _DICT_METHODS:
        return run.change(items, Entries(rest=items.rest))
    return items


def method(run: "Run", owner: Items, name: str, given: Arguments) -> Value:
    only = given.positional[0] if len(given.positional) == 1 else None
    if name == "copy":
        return copied(owner)
    if name in ("append", "add") and only is not None:
        run.change(owner, with_item(run, owner, only))
    elif name in ("extend", "update") and only is not None:
        run.change(owner, extended(run, owner, only))
    elif name not in ("index", "count"):
        item = look_up(run, owner, UNKNOWN) if name == "pop" else UNKNOWN
        if owner.items or owner.perhaps or name not in _KEEP_ITEMS:
            run.escape(owner)
        for value in given.values():
            run.escape(value)
        return item
    return UNKNOWN
