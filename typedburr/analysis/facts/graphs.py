"""Graphs, their conditions, and the calls that run them."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from typedburr.analysis.facts.actions import ActionFacts, Bound, Declaration, Outcome, Parameter
from typedburr.analysis.facts.shapes import Model
from typedburr.analysis.facts.sites import Gap, Literal, Name, Site


class Node(NamedTuple):
    name: Name
    tags: frozenset[str] | None = frozenset()
    declaration: Declaration = Declaration()
    inputs: frozenset[str] | None = None
    """``None`` also if it takes any."""
    action: ActionFacts | None = None
    certain: bool = True
    """Whether it is registered on every path to ``build()``."""
    shared: bool = False
    """Whether it comes with a graph that another module builds."""
    parameters: tuple[Parameter, ...] = ()
    """The inputs that are not bound."""
    children: "Children | None" = None
    bound: Bound = ()

    @property
    def waits(self) -> bool | None:
        return self.action.waits if self.action else None

    @property
    def child_graphs(self) -> "tuple[GraphFacts, ...]":
        """Those that it is known to run."""
        return (self.children and self.children.graphs) or ()

    def outcomes(
        self, watched: frozenset[str], assumed: Mapping[str, object]
    ) -> tuple[Outcome, ...] | None:
        trial = self.action and self.action.trial
        return trial(watched, assumed, self.bound) if trial else None


class KeyPair(NamedTuple):
    """A key that a sub-graph reads or writes, under its two names."""

    parent: Name
    child: Name


class Children(NamedTuple):
    """What a sub-graph or a parallel action runs."""

    graphs: "tuple[GraphFacts, ...] | None"
    is_subgraph: bool = False
    reads: tuple[KeyPair, ...] = ()
    writes: tuple[KeyPair, ...] = ()


class Lookup(NamedTuple):
    """A key that is read of a State whose possible keys are known."""

    key: Name
    keys: frozenset[str]
    whose: str
    """Whose State it is, as a message has it."""
    unless_updated: bool = False


class Clause(NamedTuple):
    """What a condition, or a part of one, asks. Those that ask the same are equal."""

    operator: str
    """"and", "or" or "not" of ``parts``; "eq", "lt", "lte" or "truthy" of a key; or "other"."""
    keys: tuple[str, ...] = ()
    operand: object = None
    """For "other", any token that tells the question from others."""
    parts: "tuple[Clause, ...]" = ()
    ask: Callable[[Mapping[str, object]], bool | None] | None = None
    """The answer of a ``lmda``, given what some keys hold, if that decides it."""
    size: int = 1
    unwraps: tuple[str, ...] = ()
    """The keys that "other" raises on if they are ``None``, as ``len(key)`` does."""


class Comparison(NamedTuple):
    """A keyword of ``when``, or a comparison in an ``expr``, with literals for its operand."""

    key: str
    operator: str
    operands: tuple[Literal, ...]
    path: tuple[str, ...] = ()
    """The attributes from the key's value to what is compared, with ``ITEM`` for a subscript."""


ITEM = "[]"
EACH = "[*]"
"""In a path, the variable of a comprehension over the value."""


class AttributeUse(NamedTuple):
    """A chain of attributes and subscripts in an ``expr``."""

    key: Name
    path: tuple[str, ...]


class Test(NamedTuple):
    """A condition."""

    keys: tuple[Name, ...] = ()
    identity: object = None
    """Equal for conditions that are the same; ``None`` if that cannot be told."""
    comparisons: tuple[Comparison, ...] = ()
    switch: Comparison | None = None
    """The whole condition, if it only asks whether one key has one of some values."""
    on_error: bool = False
    """Whether it is tried only when the action has failed."""
    opaque: bool = False
    """Whether nothing is known of it, not even that it is no ``on_error``."""
    clause: Clause | None = None
    attributes: tuple[AttributeUse, ...] = ()
    of_data: tuple[Name, ...] = ()
    """The attributes of ``state.data`` in a lambda that is given to ``lmda``."""


DEFAULT = Test(identity="default", clause=Clause("and"))

ANY_TARGET = Name("...")
"""Where an edge goes if its target is computed. It is told by its identity."""


class Edge(NamedTuple):
    sources: tuple[Name, ...]
    target: Name
    test: Test
    site: Site | None = None
    certain: bool = True
    """Whether it is added on every path to ``build()``."""
    shared: bool = False
    """Whether it comes with a graph that another module builds, and so checks."""


class InitialValue(NamedTuple):
    key: str
    literal: Literal
    typed: bool = False
    """Whether it is given to the model's constructor, where a type checker sees it too."""


class Start(NamedTuple):
    """How an application begins."""

    contents: Mapping[str, object] = MappingProxyType({})
    """For each key that it is given, a constant or a ``Content``."""
    is_known: bool = False
    """Whether it is given no other keys."""
    resumes: bool = False
    """Whether it may go on from a stored state."""
    restarts: bool = False
    """Whether it then begins at the entrypoint."""


class GraphFacts(NamedTuple):
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...] = ()
    entrypoints: tuple[Name, ...] = ()
    """More than one if it depends on the path to ``build()``; none if unknown."""
    model: Model | None = None
    initial_keys: tuple[Name, ...] = ()
    initial_values: tuple[InitialValue, ...] = ()
    all_nodes: bool = True
    all_edges: bool = True
    all_initial_keys: bool = False
    is_application: bool = True
    """Or else a graph, to which an application may yet add edges."""
    all_entrypoints: bool = True
    site: Site | None = None
    """The ``build()`` that makes it."""
    start: Start = Start()
    is_untyped: bool = False
    """Whether it certainly has no model."""
    ends_after: tuple[Name, ...] | None = ()
    """For a child, its ``halt_after``."""
    gaps: tuple[Gap, ...] = ()
    updated: frozenset[str] = frozenset()
    """The keys that ``update_state`` may give it at any time."""
    migrated_to: tuple[Name, ...] = ()
    """The names that its migrations give to actions in the end."""

    @property
    def possible_keys(self) -> frozenset[str] | None:
        """All that the state of an application can ever have."""
        if self.model is not None:
            return frozenset(self.model.fields) if self.model.closed else None
        writes = [node.declaration.writes for node in self.nodes]
        if not (self.is_application and self.all_nodes and self.all_initial_keys) or None in writes:
            return None
        keys = {key.text for each in (self.initial_keys, *writes) for key in each or ()}
        for action in filter(None, (node.action for node in self.nodes)):
            keys.update(access.key for access in action.effects.writes)  # even if not declared
            keys.update(action.model.fields if action.model else ())
        return self.updated | keys

    @property
    def every_node(self) -> list[Node] | None:
        """Its actions, and those of its children at any depth."""
        graphs, nodes = [self], list[Node]()
        for graph in graphs:  # it grows on the way
            nodes += graph.nodes
            children = [node.children.graphs for node in graph.nodes if node.children]
            if not graph.all_nodes or None in children:
                return None
            inner = {id(each): each for some in children for each in some or ()}
            graphs += [each for each in inner.values() if not any(each is g for g in graphs)]
        return nodes


class PassedInput(NamedTuple):
    name: Name
    value: Site
    literal: Literal | None = None
    certain: bool = True


class CallFacts(NamedTuple):
    """A call that names actions or inputs: a method of an application, or ``.bind()``."""

    graph: GraphFacts
    actions: tuple[tuple[str, Name], ...] = ()
    """Each name, after the parameter that it is given for."""
    inputs: tuple[PassedInput, ...] = ()
    method: str = ""
    site: Site | None = None
    all_actions: bool = False
    all_inputs: bool = False
    is_first: bool = False
    """Whether the application has certainly not been used since it was built."""
    runs_on: bool = False
    """Whether it surely goes on until a halt, rather than for a step or some."""
    is_quiet: bool = False
    """Whether an error is expected of it, or it may never be reached."""
    compared: tuple[Name, ...] = ()
    """What the name of an action that it returns is compared with."""
    result_keys: tuple[Name, ...] = ()
    """What is looked up in a result that it returns."""
    alternatives: tuple[GraphFacts, ...] = ()
    """The other applications that it may be a call of."""

    def halts(self, role: str) -> list[str]:
        return [name.text for each, name in self.actions if each == role]


class Misuse(NamedTuple):
    """``and``, ``or`` or ``not`` on a condition."""

    word: str
    site: Site
    all_conditions: bool
    """Whether every operand is certainly one."""


class Unmet(NamedTuple):
    """A path to an action along which a key that it requires is missing or ``None``."""

    node: Node
    key: str
    is_missing: bool
    route: tuple[str, ...]
    cause: str
    """Why the key is so, as a message has it."""
    graph: Site | None
    """The ``build()`` of the graph that the path starts in."""
