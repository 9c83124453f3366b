"""What ``append`` and ``increment`` can take for a field of a given type."""

import ast
from collections.abc import Callable, Iterator

from typedburr.analysis.definitions import Definitions, Symbol
from typedburr.analysis.operands import AMOUNTS, ANYTHING, LISTS, is_standard
from typedburr_stubs.aliases import bound, is_variable, parameters, unfolded
from typedburr_stubs.annotations import ANY, Named, Reader, Type, named, substituted, union


def item(definitions: Definitions, field: Type) -> Type | None:
    """The type of the field's items, if it can hold a list."""
    return _operand(definitions, field, _item)


def amount(definitions: Definitions, field: Type) -> Type | None:
    """What can be added to the field, if it can hold a number."""
    return _operand(definitions, field, _amount)


def _item(kind: Named) -> Type | None:
    return (*kind.arguments, ANY)[0] if kind.name in LISTS else None


def _amount(kind: Named) -> Type | None:
    has_number = any(str(each).lstrip("-").isdigit() for each in kind.arguments)
    name = "builtins.int" if kind.name == "typing.Literal" and has_number else kind.name
    return union(named(*each.split(".")) for each in AMOUNTS[name]) if name in AMOUNTS else None


def _operand(
    definitions: Definitions, field: Type, rule: Callable[[Named], Type | None]
) -> Type | None:
    kinds = list(_kinds(definitions, field, ()))
    if any(_is_open(definitions, kind) for kind in kinds):
        return ANY
    operands = [operand for kind in kinds if (operand := rule(kind)) is not None]
    return union(operands) if operands else None


def _kinds(definitions: Definitions, field: Type, seen: tuple[Symbol, ...]) -> Iterator[Named]:
    """The libraries' types that a value may have. One of the user's classes counts as its bases."""
    for member in unfolded(definitions, field):
        node = definitions.definition(member.symbol)
        if not isinstance(node, ast.ClassDef):
            yield member
        elif member.symbol not in seen:
            bases = list(
                map(Reader(definitions, member.symbol.module).inside(node).read, node.bases)
            )
            arguments = bound(parameters(definitions, node, bases), member.arguments)
            for base in bases:
                yield from _kinds(definitions, substituted(base, arguments), (*seen, member.symbol))


def _is_open(definitions: Definitions, kind: Named) -> bool:
    """Whether the type says too little to rule anything out. A library's may be an alias."""
    if kind.name in ANYTHING or is_variable(definitions, kind.symbol):
        return True
    known = is_standard(kind.name) or kind.name == "pydantic.BaseModel"
    return not (known or definitions.is_own(kind.symbol))
