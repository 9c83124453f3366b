"""What the analysis knows about a program, as plain data. Rules are functions of these.

``None`` in the place of a collection means that it is unknown.
"""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from typedburr.wording import advice


@dataclass(frozen=True, eq=False)
class Source:
    """One module's text, with ``\\n`` for line ends."""

    module: str
    path: str
    text: str

    @property
    def is_package(self) -> bool:
        return self.path.endswith("__init__.py")


class Site(NamedTuple):
    source: Source
    node: Any
    """Any ``ast`` node that has a position."""
    origin: "Site | None" = None
    """For the use of a constant that is written somewhere else, where that is."""

    @property
    def line(self) -> int:
        line: int = self.node.lineno
        return line

    @property
    def last_line(self) -> int:
        """Of a definition, only the first line counts."""
        if isinstance(self.node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            return self.line
        last: int = self.node.end_lineno
        return last

    def within(self, outer: "Site") -> "Site":
        """This site if it is on the lines of ``outer``, or else that: a constant's use."""
        if self.node is outer.node:
            return self
        inside = self.source is outer.source and outer.line <= self.line <= outer.last_line
        return self if inside else self.used_at(outer)

    def used_at(self, use: "Site") -> "Site":
        """``use``, with this as the place where its constant is written."""
        return self if self.node is use.node else Site(use.source, use.node, self.origin or self)

    def __str__(self) -> str:
        """By the module's name, which is the same for every host."""
        suffix = "/__init__.py" if self.source.is_package else ".py"
        return f"{self.source.module.replace('.', '/')}{suffix}:{self.line}"


class Name(NamedTuple):
    """A key or a name, and where it is written. Those of live objects have no site."""

    text: str
    site: Site | None = None


def names(texts: Iterable[str]) -> tuple[Name, ...]:
    return tuple([Name(text) for text in texts])


class Literal(NamedTuple):
    value: object
    site: Site
    enum: str | None = None
    """The qualified name of the enum, if this is one of its members."""


@dataclass(frozen=True)
class Shape:
    """What a field's annotation says about its values."""

    kind: str
    """A builtin's name, or "none", "choice", "model", "union", "other" or "unknown"."""
    parts: tuple["Shape", ...] = ()
    """A union's members, or the one shape of a container's items or values."""
    choices: tuple[Literal, ...] = ()
    """The values of a ``Literal`` or an enum."""
    model: Callable[[], "Model | None"] | None = None
    bounds: tuple[tuple[str, float], ...] = ()
    """Constraints such as ``("ge", 0)``."""
    converts: bool = False
    """Whether a validator may turn anything into a value that fits."""


UNKNOWN_SHAPE = Shape("unknown")


class Field(NamedTuple):
    shape: Shape = UNKNOWN_SHAPE
    has_default: bool = True
    site: Site | None = None
    """The annotated assignment that declares it."""


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    fields: Mapping[str, Field]
    closed: bool = True
    """Whether ``fields`` is all of them."""
    derives: bool = False
    """Whether it has code that may set fields."""
    qualified_name: str = ""
    aliased: bool = True
    """Whether its constructor may take other names than those of its fields."""
    site: Site | None = None

    def lacks(self, key: str) -> bool:
        return self.closed and key not in self.fields and not key.startswith("__")

    def shape(self, key: str) -> Shape:
        return self.fields[key].shape if key in self.fields else UNKNOWN_SHAPE


class Access(NamedTuple):
    """One use of a key."""

    key: str
    verb: str
    site: Site
    """Where it is reported: the access, or the call of the helper that makes it."""
    inner: Site | None = None
    """The access itself, if it is in a helper."""


class TypedUse(NamedTuple):
    """A use of a key that a model can be asked about."""

    access: Access
    model: Model | None
    """``None`` leaves it to the model of the application that the action is part of."""
    literal: Literal | None = None
    typed: bool = False
    """Whether a type checker sees the literal given for the field, too."""


class KeyUse(NamedTuple):
    """Any access to a key of any State, for an editor's references."""

    key: str | None
    """``None`` if it is computed."""
    verb: str
    site: Site
    """The access itself, also in a helper."""
    origin: Site | None
    """The literal, keyword or attribute that spells the key."""
    model: Model | None
    action: Site | None = None
    """The action that was being followed."""
    application: Site | None = None
    """The ``build()`` of the application whose State this is, outside an action."""


class Wipe(NamedTuple):
    """A ``wipe(keep=...)``."""

    kept: frozenset[str]
    access: Access


@dataclass
class Effects:
    """What running a function does to the states that it handles."""

    reads: list[Access] = field(default_factory=list)
    """Reads of keys that the action cannot have set itself."""
    writes: list[Access] = field(default_factory=list)
    """Writes that reach what the action returns."""
    wipes: list[Wipe] = field(default_factory=list)
    mutations: list[Access] = field(default_factory=list)
    edits: list[Access] = field(default_factory=list)
    """Assignments to attributes of values whose type is unknown, and may allow them."""
    discarded: list[Access] = field(default_factory=list)
    """Dropped updates, with the method's name as the verb."""
    uses: list[TypedUse] = field(default_factory=list)
    key_uses: list[KeyUse] = field(default_factory=list)
    may_read: set[str] | None = field(default_factory=set)
    may_write: set[str] | None = field(default_factory=set)
    always_reads: frozenset[str] = frozenset()
    """Keys that every path reads in a way that fails if they are missing."""
    always_writes: frozenset[str] | None = None
    """Keys that are there after every path that returns."""
    returns: bool = False


class Declaration(NamedTuple):
    reads: tuple[Name, ...] | None = None
    writes: tuple[Name, ...] | None = None


@dataclass(frozen=True, eq=False)
class ActionFacts:
    """An action, or with an empty declaration any other function."""

    name: str
    declaration: Declaration
    effects: Effects
    site: Site | None = None
    model: Model | None = None
    model_style: bool = False
    maker: Site | None = None
    """For a function, the ``action(...)`` that has its declaration."""
    requires: tuple[Name, ...] | None = ()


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


class Comparison(NamedTuple):
    """One keyword of ``when`` whose operand is made of literals."""

    key: str
    operator: str
    operands: tuple[Literal, ...]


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


DEFAULT = Test(identity="default")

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


class CallFacts(NamedTuple):
    """A call that names actions or inputs: a running method, or ``.bind()``."""

    graph: GraphFacts
    actions: tuple[tuple[str, Name], ...] = ()
    """Each name, after the parameter that it is given for."""
    inputs: tuple[Name, ...] = ()
    binds: bool = False
    site: Site | None = None
    updates_state: Site | None = None
    """The call, if it is one of ``update_state``."""


class Unresolved(NamedTuple):
    """An action, a graph or a running call that was not followed to the end."""

    kind: str
    """"action", "graph" or "call"."""
    subject: Site
    """The action's definition, the graph's ``build()``, or the call."""
    site: Site
    """Where the trail was lost."""
    reason: str


class Tally(NamedTuple):
    checked: int = 0
    in_part: int = 0
    """How many of those were not followed to the end."""


@dataclass
class Survey:
    """Everything in one module that the rules look at."""

    actions: list[ActionFacts] = field(default_factory=list)
    """Also the module's other functions, as actions with no site that declare nothing."""
    graphs: list[tuple[GraphFacts, Site]] = field(default_factory=list)
    calls: list[CallFacts] = field(default_factory=list)
    bases: list[ActionFacts] = field(default_factory=list)
    """The action classes that leave their contract to their subclasses."""
    unresolved: list[Unresolved] = field(default_factory=list)
    subjects: set[tuple[str, Site]] = field(default_factory=set)
    """The kind and the site of each action, graph and running call that is written here."""

    @property
    def key_uses(self) -> list[KeyUse]:
        return [
            use._replace(action=action.site)
            for action in (*self.actions, *self.bases)
            for use in action.effects.key_uses
        ]

    def tally(self, kind: str) -> Tally:
        """How many of this kind the module has: "action", "graph" or "call"."""
        in_part = {each.subject for each in self.unresolved if each.kind == kind}
        return Tally(sum(each == kind for each, _ in self.subjects), len(in_part))


class Finding(NamedTuple):
    rule: str
    problem: str
    site: Site | None
    suggestion: str | None = None
    remedy: str | None = None
    action: str | None = None
    key: str | None = None
    edge: tuple[str, str] | None = None
    inferred: bool = False
    """Whether it rests on what the state is likely to hold. ``build()`` lets these pass."""
    typed: bool = False
    """Whether a type checker reports the same mistake by itself."""
    about: ActionFacts | None = None
    """The action whose body or declaration has the mistake."""

    @property
    def message(self) -> str:
        return self.problem + advice(self.suggestion, self.remedy)

    def brought_to(self, home: Site | None) -> "Finding":
        """Reported at ``home`` if its own site is in another module, which it then names."""
        if home is None or self.site is None or self.site.source is home.source:
            return self
        return self._replace(problem=f"{self.problem} (at {self.site})", site=home)
