"""An action's model has to agree with the application's on the keys that it declares."""

from collections.abc import Callable, Iterable, Iterator

from mypy.nodes import SymbolTableNode, TypeInfo
from mypy.subtypes import is_subtype
from mypy.types import Instance
from mypy.typevars import fill_typevars_with_any

from typedburr.analysis.reports.data import ModelPair, PlacedFinding
from typedburr.analysis.rules import state_type
from typedburr.wording import quoted
from typedburr_mypy.fields import field_type

LookUp = Callable[[str], SymbolTableNode | None]


def findings(pairs: Iterable[ModelPair], look_up: LookUp) -> Iterator[PlacedFinding]:
    for pair in pairs:
        own = _instance(pair.own_model, look_up)
        applications = _instance(pair.application_model, look_up)
        if own is not None and applications is not None and own.type is not applications.type:
            yield from _disagreements(pair, own, applications)


def _instance(model: str, look_up: LookUp) -> Instance | None:
    symbol = look_up(model) if "." in model else None
    if symbol is None or not isinstance(symbol.node, TypeInfo):
        return None
    instance = fill_typevars_with_any(symbol.node)
    return instance if isinstance(instance, Instance) else None


def _disagreements(
    pair: ModelPair, own: Instance, applications: Instance
) -> Iterator[PlacedFinding]:
    for key in sorted({*pair.reads, *pair.writes}):
        expected, actual = field_type(own, key), field_type(applications, key)
        if expected is None or actual is None:
            continue
        readable = key not in pair.reads or is_subtype(actual, expected)
        writable = key not in pair.writes or is_subtype(expected, actual)
        if not (readable and writable):
            problem = (
                f"Action {quoted(pair.action)} takes {quoted(key)} to be {quoted(expected)}, as "
                f"in {own.type.name}, but the application's {applications.type.name} has "
                f"{quoted(actual)}"
            )
            yield PlacedFinding(pair.span, state_type.NAME, problem, "; give both the same type")
