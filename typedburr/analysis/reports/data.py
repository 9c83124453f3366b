"""A module's report: plain data, which can be stored as JSON or sent to another process."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from typedburr.analysis.facts import Tally
from typedburr.analysis.reports.declared import Declared

Json = Any


class Position(NamedTuple):
    line: int
    column: int
    """In characters, from 1."""


class Span(NamedTuple):
    start: Position
    end: Position
    """Just past the last character."""


class Definition(NamedTuple):
    """Tells an action from all others, in the report of whichever module mentions it."""

    path: str
    line: int
    offset: int
    name: str


class PlacedFinding(NamedTuple):
    span: Span
    rule: str
    problem: str
    advice: str = ""
    """The end of the message, after a semicolon."""
    action: str | None = None
    key: str | None = None
    typed: bool = False
    """Whether a type checker reports the same mistake by itself."""
    about: Definition | None = None
    """The action whose body or declaration has the mistake."""


class ModelPair(NamedTuple):
    """An action that has another model than its application. Only mypy can compare the two."""

    span: Span
    action: str
    own_model: str
    application_model: str
    """Both are qualified names."""
    is_subgraph: bool
    reads: tuple[tuple[str, str], ...]
    """The application's key and the action's, which differ only in a sub-graph's maps."""
    writes: tuple[tuple[str, str], ...]
    requires: tuple[tuple[str, str], ...]


class Taker(NamedTuple):
    action: str
    function: str
    """The qualified name of the function that has the parameter."""


class TypedInput(NamedTuple):
    """A value that a call passes to actions. Only mypy knows its type."""

    line: int
    """Of the method's name."""
    name: str
    takers: tuple[Taker, ...]


class Consulted(NamedTuple):
    """The answer that the analysis got when it asked for another module."""

    module: str
    path: str | None
    """``None`` if there is no such module among the user's own."""
    digest: str | None
    """Of the text; ``None`` if it only mattered that the module exists."""


class Report(NamedTuple):
    path: str
    module: str
    digest: str
    """Of the module's text."""
    analysed: bool = False
    """If not, it takes nothing that is made from the API, and it has only been parsed."""
    findings: tuple[PlacedFinding, ...] = ()
    """Of every rule, opt-in ones too, less those that a comment suppresses."""
    actions: Tally = Tally()
    graphs: Tally = Tally()
    in_graphs: tuple[Definition, ...] = ()
    """The actions that its graphs are made of."""
    model_pairs: tuple[ModelPair, ...] = ()
    inputs: tuple[TypedInput, ...] = ()
    constants: Mapping[str, str] = {}
    """The strings behind the names that it uses as keys, by their spelling."""
    declared: Declared = Declared()
    unparsable: tuple[str, ...] = ()
    """The modules that it depends on and that have a syntax error. What they hold is unknown."""
    consulted: tuple[Consulted, ...] = ()
    additions: Mapping[str, Json] = {}
    """What one host has asked for, such as the linter's fixes."""


def _span_from(record: Json) -> Span:
    start, end = record
    return Span(Position(*start), Position(*end))


def report_from(record: Json) -> Report:
    """The report that ``json.dumps`` turned into lists."""
    flat = Report(*record)
    return flat._replace(
        findings=tuple(map(finding_from, flat.findings)),
        actions=Tally(*flat.actions),
        graphs=Tally(*flat.graphs),
        in_graphs=tuple(Definition(*each) for each in flat.in_graphs),
        model_pairs=tuple(map(_pair_from, flat.model_pairs)),
        inputs=tuple(map(_input_from, flat.inputs)),
        declared=Declared(*flat.declared),
        unparsable=tuple(flat.unparsable),
        consulted=tuple(Consulted(*each) for each in flat.consulted),
    )


def finding_from(record: Json) -> PlacedFinding:
    span, *rest, about = record
    return PlacedFinding._make([_span_from(span), *rest, about and Definition(*about)])


def _pair_from(record: Json) -> ModelPair:
    span, action, own, applications, is_subgraph, *groups = record
    keys = (tuple(map(tuple, each)) for each in groups)
    return ModelPair._make([_span_from(span), action, own, applications, is_subgraph, *keys])


def _input_from(record: Json) -> TypedInput:
    line, name, takers = record
    return TypedInput(line, name, tuple(map(Taker._make, takers)))
