"""What the rules cannot decide without types. A report passes it on to mypy."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from typedburr.analysis.check import all_findings
from typedburr.analysis.facts import (
    CallFacts,
    Finding,
    KeyPair,
    Model,
    Name,
    Node,
    Shape,
    Site,
    Survey,
)
from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import ModelPair, Taker, TypedInput
from typedburr.analysis.reports.spans import span_of
from typedburr.analysis.rules import input_type, state_type, unknown_input
from typedburr.analysis.suppression import Suppressions

_DEEPEST = 4


class TypeQuestions:
    def __init__(self, module: Module, survey: Survey) -> None:
        self._module, self._survey = module, survey

    @cached_property
    def _suppressions(self) -> Suppressions:
        return Suppressions(self._module.source)

    def _is_asked(self, rule: str, site: Site) -> bool:
        is_here = site.source is self._module.source
        return is_here and not self._suppressions.cover(Finding(rule, "", site))

    @cached_property
    def _reported(self) -> set[tuple[str, object]]:
        """The rule and the node of each finding, which mypy is not to repeat."""
        return {(each.rule, each.site.node) for each in all_findings(self._module) if each.site}

    def model_pairs(self) -> Iterator[ModelPair]:
        for graph, _ in self._survey.graphs:
            for node in graph.nodes:
                if pair := graph.model and self._pair(node, graph.model):
                    yield pair

    def _pair(self, node: Node, outer: Model) -> ModelPair | None:
        children, site = node.children, node.name.site
        is_subgraph = children is not None and children.is_subgraph
        own = node.action and node.action.model
        if children is not None and children.graphs and is_subgraph:
            own = children.graphs[0].model
        if not own or own.qualified_name == outer.qualified_name:
            return None
        if not (site and self._is_asked(state_type.NAME, site)):
            return None
        reads, writes, requires = ([KeyPair(k, k) for k in keys or ()] for keys in node.declaration)
        if children is not None and is_subgraph:
            reads = [each for each in children.reads if self._is_open(each.child, own)]
            writes = [each for each in children.writes if self._is_open(each.parent, outer)]
        keys = (tuple((a.text, b.text) for a, b in each) for each in (reads, writes, requires))
        names = node.name.text, own.qualified_name, outer.qualified_name
        return ModelPair(span_of(self._module, site), *names, is_subgraph, *keys)

    def _is_open(self, written: Name, model: Model) -> bool:
        is_reported = written.site and (state_type.NAME, written.site.node) in self._reported
        return not (is_reported or _may_convert(model.shape(written.text)))

    def inputs(self) -> Iterator[TypedInput]:
        """A helper's call counts once, with the actions of each application that it is given."""
        if self._module.borrows:
            return  # mypy may not have come to the actions yet, and its runs would disagree
        found: dict[tuple[int, str], list[Taker | None]] = defaultdict(list)
        for call in self._survey.calls:
            if call.site and not call.is_quiet and self._is_asked(input_type.NAME, call.site):
                for name in self._open_inputs(call):
                    found[call.site.line, name] += _takers(call, name)
        for (line, name), takers in found.items():
            if takers and None not in takers:
                yield TypedInput(line, name, tuple(dict.fromkeys(filter(None, takers))))

    def _open_inputs(self, call: CallFacts) -> Iterator[str]:
        """A mapping that is not spelt out may be a ``TypedDict``, with any of the names."""
        for name, value, *_ in call.inputs:
            is_reported = (input_type.NAME, value.node) in self._reported
            if not is_reported and self._is_asked(input_type.NAME, value):
                yield name.text
        passed = {each.name.text for each in call.inputs}
        for node in () if call.all_inputs else unknown_input.takers(call) or ():
            yield from (each.name for each in node.parameters if each.name not in passed)


def _takers(call: CallFacts, name: str) -> Iterator[Taker | None]:
    """``None`` stands for an action that may take a value of any type."""
    graphs = call.graph, *call.alternatives
    groups = [unknown_input.takers(call._replace(graph=graph)) for graph in graphs]
    nodes = [node for group in groups for node in group or ()]
    if (call.alternatives and None in groups) or any(node.inputs is None for node in nodes):
        yield None
    for node in nodes:
        for parameter in node.parameters:
            if parameter.name == name:
                is_typed = parameter.function and not _may_convert(parameter.shape())
                yield Taker(node.name.text, parameter.function) if is_typed else None


def _may_convert(shape: Shape, depth: int = _DEEPEST) -> bool:
    """Whether a validator may make a value of any type fit. mypy sees no validators."""
    model = shape.model() if shape.model and shape.kind == "model" else None
    if shape.converts or not depth or (model and (model.derives or not model.closed)):
        return True
    return any(_may_convert(part, depth - 1) for part in shape.parts)
