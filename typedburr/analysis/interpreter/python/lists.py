"""Lists, tuples and sets: making, reading and changing them."""

import ast
from collections.abc import Iterable
from dataclasses import replace

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Const,
    Entries,
    Items,
    constants,
    new_identity,
    parts_of,
    strings,
)
from typedburr.analysis.interpreter.python import containers

_MOST_ITEMS = 10_000
_DICT_METHODS = ("get", "items", "keys", "setdefault", "update", "values")
_KEEP_ITEMS = ("pop", "remove", "reverse", "sort")
"""After these, each item is one that the list had before."""


def holding(
    interp: Interpreter, kind: str, values: Iterable[Value], site: Site | None = None
) -> Items:
    items = tuple([containers.fitted(interp, value) for value in values])
    return Items(kind, items, site=site, depth=containers.depth_around(*items))


def display(interp: Interpreter, kind: str, node: ast.List | ast.Tuple | ast.Set) -> Items:
    site = interp.frame.site(node)
    if not any(type(element) is ast.Starred for element in node.elts):
        return holding(interp, kind, map(interp.evaluate, node.elts), site)
    result = Items(kind, site=site)
    for element in node.elts:
        if isinstance(element, ast.Starred):
            result = extended(interp, result, interp.evaluate(element.value))
        else:
            result = with_item(interp, result, interp.evaluate(element))
    return result


def with_item(interp: Interpreter, items: Items, item: Value, *, repeated: bool = False) -> Items:
    item = containers.fitted(interp, item)
    if repeated:
        return extended(
            interp, items, Items("list", rest=item, depth=containers.depth_around(item))
        )
    return extended(interp, items, Items("list", (item,), depth=containers.depth_around(item)))


def extended(interp: Interpreter, items: Items, more: Value) -> Items:
    added = containers.iterate(interp, more)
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
    rest = interp.join.all(rests) if rests else None
    return Items(items.kind, items.items, perhaps, rest, items.site, depth)


def copied(value: Items) -> Items:
    return replace(value, identity=new_identity())


def any_item(interp: Interpreter, items: Items) -> Value:
    """One of the items. A constant among them is not certain to be used, and so is unknown."""
    parts = parts_of(items)
    joined = interp.join.all(map(interp.current, parts))
    if len(parts) > 1:
        for part in parts:  # it may be changed through the join, which is another object
            if isinstance(part, (Items, Entries)):
                interp.escape(part)
    return _vague(joined)


def _vague(value: Value) -> Value:
    if type(value) is Items and value.kind == "tuple":
        return replace(value, items=tuple(map(_vague, value.items)))
    return UNKNOWN if constants(value) else value


def _is_mixed(items: Items) -> bool:
    """Whether beside the parts of a value from the state it may have items of its own."""
    return items.rest is not None and bool(items.items or items.perhaps)


def look_up(interp: Interpreter, items: Items, index: Value) -> Value:
    """``items[index]``."""
    if type(index) is Const and type(index.value) is int:
        start = -len(items.items) if items.is_exact else 0
        if start <= index.value < len(items.items):
            return items.items[index.value]
    item = containers.lost(interp, items) if _is_mixed(items) else any_item(interp, items)
    return Items(items.kind, rest=item, depth=items.depth) if index is containers.SLICE else item


def as_dict_if_used_so(
    interp: Interpreter, items: Items, key: Value | None, method: str = ""
) -> Value:
    """The copy of a value whose type is unknown passes for a list until it is used as a dict."""
    if items.rest is None or not items.rest.is_borrowed or _is_mixed(items):
        return items
    by_name = method in ("", "pop") and strings(key or UNKNOWN) is not None
    if by_name or method in _DICT_METHODS:
        return interp.change(items, Entries(rest=items.rest))
    return items


def method(interp: Interpreter, owner: Items, name: str, arguments: Arguments) -> Value:
    only = arguments.positional[0] if len(arguments.positional) == 1 else None
    if name == "copy":
        return copied(owner)
    if name in ("append", "add") and only is not None:
        interp.change(owner, with_item(interp, owner, only))
    elif name in ("extend", "update") and only is not None:
        interp.change(owner, extended(interp, owner, only))
    elif name not in ("index", "count"):
        item = look_up(interp, owner, UNKNOWN) if name == "pop" else UNKNOWN
        if owner.items or owner.perhaps or name not in _KEEP_ITEMS:
            interp.escape(owner)
        for value in arguments.values():
            interp.escape(value)
        return item
    return UNKNOWN
