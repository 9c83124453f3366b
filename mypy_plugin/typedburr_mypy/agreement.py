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
from typedburr_mypy.fitting import can_fit
from typedburr_mypy.unions import without_none

LookUp = Callable[[str], SymbolTableNode | None]


def findings(pairs: Iterable[ModelPair], look_up: LookUp) -> Iterator[PlacedFinding]:
    for pair in pairs:
        own = _instance(pair.own_model, look_up)
        applications = _instance(pair.application_model, look_up)
        if own is not None and applications is not None and own.type is not applications.type:
            compare = _misfits if pair.is_subgraph else _disagreements
            yield from compare(pair, own, applications)


def _instance(model: str, look_up: LookUp) -> Instance | None:
    symbol = look_up(model) if "." in model else None
    if symbol is None or not isinstance(symbol.node, TypeInfo):
        return None
    instance = fill_typevars_with_any(symbol.node)
    return instance if isinstance(instance, Instance) else None


def _disagreements(
    pair: ModelPair, own: Instance, applications: Instance
) -> Iterator[PlacedFinding]:
    for keys in sorted({*pair.reads, *pair.writes, *pair.requires}):
        key = keys[0]
        expected, actual = field_type(own, key), field_type(applications, key)
        if expected is None or actual is None:
            continue
        seen = without_none(actual) if keys in pair.requires else actual
        readable = keys not in pair.reads + pair.requires or is_subtype(seen, expected)
        writable = keys not in pair.writes or is_subtype(expected, actual)
        if not (readable and writable):
            problem = (
                f"Action {quoted(pair.action)} takes {quoted(key)} to be {quoted(expected)}, as "
                f"in {own.type.name}, but the application's {applications.type.name} has "
                f"{quoted(actual)}"
            )
            yield PlacedFinding(pair.span, state_type.NAME, problem, "; give both the same type")


def _misfits(pair: ModelPair, child: Instance, parent: Instance) -> Iterator[PlacedFinding]:
    """A sub-graph's values are validated on their way, so they only have to be able to fit."""
    moves = [(parent, outer, child, inner) for outer, inner in pair.reads]
    moves += [(child, inner, parent, outer) for outer, inner in pair.writes]
    for source, read, target, written in moves:
        given, wanted = field_type(source, read), field_type(target, written)
        if given is None or wanted is None:
            continue
        if not can_fit(without_none(given), wanted, parses_any_class=True):
            problem = (
                f"Sub-graph {quoted(pair.action)} puts {quoted(read)} of {source.type.name} "
                f"({given}) into {quoted(written)} of {target.type.name}"
            )
            yield PlacedFinding(pair.span, state_type.NAME, problem, f"; that field takes {wanted}")
