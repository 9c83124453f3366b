"""``state-type``."""

from collections.abc import Iterator

from typedburr.analysis.facts import (
    UNKNOWN_SHAPE,
    ActionFacts,
    Comparison,
    Finding,
    GraphFacts,
    Literal,
    Model,
    Node,
    Shape,
    TypedUse,
)
from typedburr.analysis.fitting import converts_anything, is_accepted, is_comparable, part_of
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule, described, options, shown, where
from typedburr.wording import near_match, quoted

NAME = "state-type"

_ORDERINGS = ("lt", "lte", "gt", "gte")
_WIDER = {"bool": ("int", "float"), "int": ("float",)}
_PLAIN = ("str", "bytes", "int", "float", "bool", "list", "dict")


def on_action(action: ActionFacts) -> Iterator[Finding]:
    for use in action.effects.uses:
        if use.model is not None:
            yield from _written(use, use.model, typed=use.typed)


def on_graph(layout: Layout) -> Iterator[Finding]:
    graph = layout.graph
    model = graph.model
    if model is None:
        yield from _without_a_model(graph) if graph.is_untyped else ()
        return
    for node in graph.nodes:
        yield from _mapped(model, node)
        for use in node.action.effects.uses if node.action else ():
            if use.model is None:
                findings = _written(use, model, typed=False)
                yield from (finding.brought_to(node.name.site) for finding in findings)
    for key, given, typed in graph.initial_values:
        yield from _stored(model, key, given, model.shape(key), typed=typed)
    for edge in graph.edges:
        for comparison in edge.test.comparisons:
            yield from (finding.brought_to(edge.site) for finding in _compared(model, comparison))


def _written(use: TypedUse, model: Model, *, typed: bool) -> Iterator[Finding]:
    access, given = use.access, use.literal
    if given is not None and access.verb in ("writes", "appends to"):
        shape = model.shape(access.key)
        shape = shape if access.verb == "writes" else _item_shape(shape)
        yield from _stored(model, access.key, given, shape, where(access), typed=typed)


def _stored(
    model: Model, key: str, given: Literal, shape: Shape, context: str = "", *, typed: bool
) -> Iterator[Finding]:
    if not is_accepted(given, shape):
        # A type checker knows the field's type, but not its constraints.
        covered = typed and not is_accepted(given, shape, bounded=False)
        yield _finding(model, key, given, shape, context)._replace(typed=covered)


def _compared(model: Model, comparison: Comparison) -> Iterator[Finding]:
    key, operator, operands, path = comparison
    shape = model.shape(key)
    for link in path:
        shape = part_of(shape, link)
    if operator == "contains":
        shape = _item_shape(shape)
    elif operator in _ORDERINGS and options(shape):
        return  # a threshold need not be one of the values
    for given in operands:
        # Whether a field is still None is a fair question, whatever its type says.
        if given.value is not None and not is_comparable(given, shape):
            finding = _finding(model, ".".join((key, *path)).replace(".[", "["), given, shape, "")
            if given.value in options(shape):
                remedy = "the field holds a member of an enum, which does not equal its value"
                finding = finding._replace(suggestion=None, remedy=remedy)
            yield finding


def _without_a_model(graph: GraphFacts) -> Iterator[Finding]:
    """``state.data`` is then a mapping, and has no attributes."""
    for node in graph.nodes:
        action, (name, site) = node.action, node.name
        if action and action.model and (access := action.effects.needs_model) and node.certain:
            problem = f"Action {quoted(name)} uses state.data.{access.key}, but there is no model"
            remedy = f"give the application one, as by with_state({action.model.name}(...))"
            yield Finding(NAME, problem, site, None, remedy, name)


def _mapped(model: Model, node: Node) -> Iterator[Finding]:
    """A sub-graph's keys have a type in each of the two models."""
    children = node.children
    for inner in (graph.model for graph in children.graphs or ()) if children else ():
        if children is None or inner is None:
            continue
        flows = [(model, parent, inner, child) for parent, child in children.reads]
        flows += [(inner, child, model, parent) for parent, child in children.writes]
        for source, read, target, written in flows:
            given, wanted = source.shape(read.text), target.shape(written.text)
            if _clashes(given, wanted):
                problem = (
                    f"Sub-graph {quoted(node.name.text)} puts {quoted(read.text)} of {source.name} "
                    f"({described(given)}) into {quoted(written.text)} of {target.name}"
                )
                remedy = f"that field takes {described(wanted)}"
                yield Finding(
                    NAME, problem, written.site, None, remedy, node.name.text, written.text
                )


def _clashes(given: Shape, wanted: Shape) -> bool:
    """Whether no value of the first shape, other than ``None``, is of the second."""
    pairs = [
        (a, b) for a in given.members for b in wanted.members if "none" not in (a.kind, b.kind)
    ]
    return bool(pairs) and not wanted.converts and all(_differ(a, b) for a, b in pairs)


def _differ(given: Shape, wanted: Shape) -> bool:
    if given.kind == wanted.kind:
        return any(map(_clashes, given.parts, wanted.parts))
    if wanted.kind == "model":
        return given.kind in _PLAIN and given.kind != "dict" and not converts_anything(wanted)
    is_plain = given.kind in _PLAIN and wanted.kind in _PLAIN and not wanted.converts
    return is_plain and wanted.kind not in _WIDER.get(given.kind, ())


def _item_shape(shape: Shape) -> Shape:
    is_plain_list = shape.kind == "list" and not shape.converts
    return shape.parts[0] if is_plain_list and shape.parts else UNKNOWN_SHAPE


def _finding(model: Model, key: str, given: Literal, shape: Shape, context: str) -> Finding:
    near = near_match(given.value, [each for each in options(shape) if isinstance(each, str)])
    problem = f"{shown(given.value)} does not fit the field {quoted(key)} of {model.name}{context}"
    return Finding(NAME, problem, given.site, near, f"the field takes {described(shape)}", key=key)


RULE = Rule(
    NAME,
    summary="A literal cannot fit its field.",
    explanation="""\
The rule looks at literals in `when`, in `expr`, in `with_state` and in writes. A write may be
anything that pydantic converts, such as `"3"` for an `int`; a condition compares as Python does, so
a member of a plain `Enum` does not equal its value. Fields with validators are left alone. Where
mypy's own error covers a write, mypy shows only that one.

The rule also reports a sub-graph that maps a key to a field of another type, and an action that
uses `state.data.field` in an application without a model. Under this code mypy reports an action
whose model gives a key another type than the application's.""",
    reported="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet)
    .with_transitions(
        ("greet", "greet", when(mode="cdoe")),  # E: state-type
    )
    .with_entrypoint("greet")
    .build()
)
""",
    silent="""\
app = (
    ApplicationBuilder()
    .with_state(Chat())
    .with_actions(greet)
    .with_transitions(
        ("greet", "greet", when(mode="code", turns__lt=3)),
    )
    .with_entrypoint("greet")
    .build()
)
""",
    on_action=on_action,
    on_graph=on_graph,
)
