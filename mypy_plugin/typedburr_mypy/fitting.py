"""Whether any value of one type can pass for another, given what pydantic converts."""

from mypy.erasetype import erase_typevars
from mypy.maptype import map_instance_to_supertype
from mypy.meet import is_overlapping_types
from mypy.subtypes import is_subtype
from mypy.typeops import tuple_fallback
from mypy.types import Instance, LiteralType, ProperType, TupleType, Type, TypedDictType

from typedburr_mypy import fields, names
from typedburr_mypy.unions import members

_TEXTS = ("builtins.str", "builtins.bytes", "builtins.bytearray")
_NUMBERS = ("builtins.int", "builtins.float", "builtins.complex", "decimal.Decimal")
_ENUM = "enum.Enum"
_CONVERTIBLE = (*_NUMBERS, "fractions.Fraction", *_TEXTS, _ENUM)
_DEEPEST = 4


def can_fit(given: Type, wanted: Type, *, parses_any_class: bool, depth: int = _DEEPEST) -> bool:
    """Where that cannot be told, it can.

    Inputs are converted only to plain data. ``parses_any_class`` is for a field or an answer, where
    pydantic also makes a date of a string, or a dataclass of a dict.
    """
    wanted = erase_typevars(wanted)
    if not depth or is_subtype(given, wanted):
        return True
    pairs = ((a, b) for a in members(given) for b in members(wanted))
    return any(_member_can_fit(a, b, parses_any_class, depth) for a, b in pairs)


def _member_can_fit(
    given: ProperType, wanted: ProperType, parses_any_class: bool, depth: int
) -> bool:
    if is_overlapping_types(given, wanted):
        return True
    source, target = _instance(given), _instance(wanted)
    if source is None or target is None:
        return False

    def parts_can_fit(base: str) -> bool:
        parts = _last_argument(source, base), _last_argument(target, base)
        return can_fit(*parts, parses_any_class=parses_any_class, depth=depth - 1)

    if isinstance(wanted, LiteralType) and not wanted.is_enum_literal():
        return _is(source, _ENUM) or (_is(source, *_NUMBERS) and _is(target, *_NUMBERS))
    if _is(target, *_NUMBERS, _ENUM):
        return _is(source, *_CONVERTIBLE)
    if _is(target, *_TEXTS):
        return _is(source, *_TEXTS, _ENUM)
    if _is(target, names.BASE_MODEL):
        return _is(source, "typing.Mapping") or _is(target, names.ROOT_MODEL)
    if _is(target, "typing.Mapping"):
        return _is(source, "typing.Mapping") and parts_can_fit("typing.Mapping")
    if _is(target, "typing.Iterable"):
        has_items = _is(source, "typing.Iterable") and not _is(source, *_TEXTS, "typing.Mapping")
        return has_items and parts_can_fit("typing.Iterable")
    if fields.has_fields(target.type):
        return parses_any_class and _is(source, "typing.Mapping")
    return parses_any_class and _is(source, *_CONVERTIBLE, "typing.Iterable", "datetime.date")


def _instance(given: ProperType) -> Instance | None:
    if isinstance(given, (LiteralType, TypedDictType)):
        return given.fallback
    if isinstance(given, TupleType):
        return tuple_fallback(given)
    return given if isinstance(given, Instance) else None


def _is(instance: Instance, *bases: str) -> bool:
    return any(map(instance.type.has_base, bases))


def _last_argument(instance: Instance, base: str) -> Type:
    """The type of an iterable's items, or of a mapping's values."""
    cls = next(each for each in instance.type.mro if each.fullname == base)
    return map_instance_to_supertype(instance, cls).args[-1]
