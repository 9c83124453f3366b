"""An action's model has to agree with the application's on the keys that it declares."""

from collections.abc import Callable, Iterator

from mypy.nodes import SymbolTableNode, TypeInfo
from mypy.subtypes import is_subtype
from mypy.types import Instance
from mypy.typevars import fill_typevars_with_any

from typedburr.analysis.extraction.survey import Survey
from typedburr.analysis.facts import Finding, Model, Node
from typedburr.analysis.rules import state_type
from typedburr.wording import quoted
from typedburr_mypy.fields import field_type

LookUp = Callable[[str], SymbolTableNode | None]


def findings(survey: Survey, look_up: LookUp) -> Iterator[Finding]:
    for graph, _ in survey.graphs:
        applications = _instance(graph.model, look_up)
        for node in graph.nodes if applications else ():
            own = _instance(node.action.model, look_up) if node.action else None
            if own is not None and applications is not None and own.type is not applications.type:
                yield from _disagreements(node, own, applications)


def _instance(model: Model | None, look_up: LookUp) -> Instance | None:
    symbol = look_up(model.qualified_name) if model else None
    if symbol is None or not isinstance(symbol.node, TypeInfo):
        return None
    instance = fill_typevars_with_any(symbol.node)
    return instance if isinstance(instance, Instance) else None


def _disagreements(node: Node, own: Instance, applications: Instance) -> Iterator[Finding]:
    reads, writes = ({key.text for key in keys or ()} for keys in node.declaration)
    for key in sorted(reads | writes):
        expected, actual = field_type(own, key), field_type(applications, key)
        if expected is None or actual is None:
            continue
        readable = key not in reads or is_subtype(actual, expected)
        writable = key not in writes or is_subtype(expected, actual)
        if not (readable and writable):
            problem = (
                f"Action {quoted(node.name.text)} takes {quoted(key)} to be {quoted(expected)}, as "
                f"in {own.type.name}, but the application's {applications.type.name} has "
                f"{quoted(actual)}"
            )
            yield Finding(state_type.NAME, problem, node.name.site, None, "give both the same type")
