"""Small operations on mypy's unions."""

from mypy.erasetype import remove_instance_last_known_values
from mypy.subtypes import is_subtype
from mypy.typeops import make_simplified_union
from mypy.types import (
    AnyType,
    Instance,
    LiteralType,
    NoneType,
    ProperType,
    Type,
    UninhabitedType,
    flatten_nested_unions,
    get_proper_types,
)


def members(given: Type) -> list[ProperType]:
    return get_proper_types(flatten_nested_unions([given]))


def is_never(given: Type) -> bool:
    return all(isinstance(each, UninhabitedType) for each in members(given))


def may_be_none(given: Type) -> bool:
    return any(isinstance(each, NoneType) for each in members(given))


def without_none(given: Type) -> Type:
    if not may_be_none(given):
        return given
    return make_simplified_union([each for each in members(given) if type(each) is not NoneType])


def can_narrow(declared: Type) -> bool:
    """Not so a ``str`` or a ``list[int]``, of which a test or a write shows nothing of use."""
    first, *others = members(declared)
    if others or not isinstance(first, Instance):
        return bool(others)
    return first.type.module_name != "builtins" or first.type.fullname == "builtins.object"


def harmless_part(given: Type) -> Type:
    """What to assume of a value that a loop brings back from code that mypy has yet to check.

    To assume a ``None``, or one class of several, could make a use of it an error. To leave a
    literal out would make the loop's own test one.
    """
    rest = without_none(given)
    if not can_narrow(rest):
        return rest
    return make_simplified_union([each for each in members(rest) if _is_choice(each)])


def _is_choice(member: ProperType) -> bool:
    return type(member) is LiteralType or (type(member) is Instance and member.type.is_enum)


def after_write(declared: Type, value: Type) -> Type:
    """What a field holds once ``value`` is written. An unknown value is taken not to be None."""
    held: list[Type] = []
    for each in members(value):
        if isinstance(each, AnyType):
            held.append(without_none(declared))
            continue
        fitting = [member for member in members(declared) if is_subtype(each, member)]
        if not fitting:
            return without_none(declared)  # the write itself is reported
        is_class = isinstance(each, Instance) and each.type.module_name != "builtins"
        narrower = is_class and not any(isinstance(member, AnyType) for member in fitting)
        held += [remove_instance_last_known_values(each)] if narrower else fitting
    return make_simplified_union(held)
