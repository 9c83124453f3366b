"""What the user's aliases, type variables and classes stand for."""

import ast
from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from typedburr.analysis.definitions import Definitions, Symbol
from typedburr_stubs.annotations import (
    ANY,
    Named,
    Reader,
    Type,
    callee,
    members_of,
    names_in,
    own_parameters,
    substituted,
)


def is_variable(definitions: Definitions, symbol: Symbol) -> bool:
    value = getattr(definitions.definition(symbol), "value", None)
    return not symbol.module or callee(value) == "TypeVar"


def parameters(definitions: Definitions, node: ast.stmt, uses: Iterable[Type]) -> list[Symbol]:
    """The type parameters of a class whose bases are ``uses``, or of an alias of them."""
    uses = tuple(uses)
    listed = [each for each in uses if isinstance(each, Named) and each.name == "typing.Generic"]
    found = dict.fromkeys(names_in(tuple(listed) or uses))
    return own_parameters(node) or [each for each in found if is_variable(definitions, each)]


def bound(variables: Iterable[Symbol], arguments: Iterable[Type]) -> dict[Symbol, Type]:
    return dict(zip(variables, chain(arguments, repeat(ANY)), strict=False))


def unfolded(
    definitions: Definitions, given: Type, seen: tuple[Symbol, ...] = ()
) -> Iterator[Named]:
    """The members of a union, with each alias among them replaced by its own."""
    for member in members_of(given):
        if isinstance(member, Named) and member.symbol not in seen:
            meaning = _meaning(definitions, member)
            if meaning is None:
                yield member
            else:
                yield from unfolded(definitions, meaning, (*seen, member.symbol))


def _meaning(definitions: Definitions, alias: Named) -> Type | None:
    node = definitions.definition(alias.symbol)
    value = getattr(node, "value", None)
    listed = []
    if isinstance(value, ast.Call):
        listed = [each.value for each in value.keywords if each.arg == "type_params"]
        wraps = callee(value) in ("NewType", "TypeAliasType") and len(value.args) == 2
        value = value.args[1] if wraps else None
    if node is None or value is None:
        return None
    reader = Reader(definitions, alias.symbol.module).inside(node)
    meaning = reader.read(value)
    in_order = [reader.read(each) for display in listed for each in getattr(display, "elts", ())]
    variables = parameters(definitions, node, in_order or [meaning])
    return substituted(meaning, bound(variables, alias.arguments))
