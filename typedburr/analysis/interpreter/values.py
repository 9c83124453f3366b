"""The values that the interpreter computes with. None is changed once it is made."""

import ast
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from typedburr.analysis.facts import UNKNOWN_SHAPE, Access, Shape, Site, Wipe
from typedburr.analysis.interpreter.history import History

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.classes import Class
    from typedburr.analysis.interpreter.frames import Frame
    from typedburr.analysis.project import Module

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

DEEPEST_LAZY = 8

MOST_TRACKED = 200
"""Each branch costs a pass over a function's variables, its writes and its dicts' entries.

Past this many of any of them, further ones of little interest are let go, and time stays linear.
"""

new_identity = count().__next__
"""Numbers mutable objects in the order that they are made."""


class Value:
    __slots__ = ()
    depth = 0
    """How deeply other values are nested in this one."""


UNKNOWN = Value()
NOTHING = Value()
"""No value at all: what a recursive call gives before its result is known."""


class FreeInput(Value):
    """One input of the action. It is unknown, and its caller may choose it."""

    __slots__ = ()


@dataclass(slots=True, unsafe_hash=True)
class Const(Value):
    value: object
    site: Site = field(compare=False)
    enum: "Class | None" = None
    settable: bool = False
    """A global or an attribute: a setting, so both ways of a test on it are followed."""


@dataclass(slots=True, unsafe_hash=True)
class Choice(Value):
    """One of several constants, depending on the path."""

    options: tuple[Const, ...]


@dataclass(slots=True, unsafe_hash=True)
class External(Value):
    """Something from a library, by its dotted name. Ours and Burr's are under ``api``."""

    name: str
    in_api: bool = False


@dataclass(slots=True, unsafe_hash=True)
class ModuleRef(Value):
    """One of the user's modules, which is not read until something in it is needed."""

    name: str
    importer: "Module" = field(compare=False)


class Entry(NamedTuple):
    """A dict's entry, or a keyword argument."""

    key: object
    value: Value
    site: Site
    certain: bool = True


class Arguments(NamedTuple):
    positional: tuple[Value, ...] = ()
    keywords: tuple[Entry, ...] = ()
    sites: tuple[Site, ...] = ()
    """Where each positional argument is written."""
    perhaps: tuple[tuple[Value, Site], ...] = ()
    """Further positional arguments, passed on some paths or at unknown positions."""
    all_positional: bool = True
    all_keywords: bool = True

    def get(self, index: int | None, name: str) -> Value | None:
        """One parameter's argument; ``None`` if it is certainly not given."""
        if index is not None and index < len(self.positional):
            return self.positional[index]
        for entry in self.keywords:
            if entry.key == name:
                return entry.value if entry.certain else UNKNOWN
        exact = self.all_keywords and (index is None or (self.all_positional and not self.perhaps))
        return None if exact else UNKNOWN

    def values(self) -> list[Value]:
        if not (self.keywords or self.perhaps):
            return list(self.positional)
        return [*self.positional, *[e.value for e in self.keywords], *[v for v, _ in self.perhaps]]


ANY_ARGUMENTS = Arguments(all_positional=False, all_keywords=False)


@dataclass(slots=True)
class Lazy(Value):
    """An attribute of ``base`` or a call of it, worked out only if it turns out to matter."""

    module: "Module"
    node: ast.AST
    base: Value
    attribute: str | None = None
    arguments: Arguments | None = None
    depth: int = 1

    def __hash__(self) -> int:
        return id(self.node)


@dataclass(slots=True)
class Mutable(Value):
    """An object with an identity. A run's store has its contents, once they have changed."""

    identity: object = field(default_factory=new_identity, compare=False, kw_only=True)


@dataclass(slots=True, unsafe_hash=True)
class Items(Mutable):
    """A list, tuple or set."""

    kind: str
    items: tuple[Value, ...] = ()
    """What it certainly starts with."""
    perhaps: tuple[Value, ...] = ()
    """What follows on some paths."""
    rest: Value | None = None
    """What any further items are like; ``None`` if there are none."""
    site: Site | None = field(default=None, compare=False)
    depth: int = field(default=1, compare=False)

    @property
    def is_exact(self) -> bool:
        return self.rest is None and not self.perhaps


@dataclass(slots=True, unsafe_hash=True)
class Entries(Mutable):
    """A dict."""

    entries: tuple[Entry, ...] = ()
    rest: Value | None = None
    """What the values of any further entries are like; ``None`` if there are none."""
    depth: int = field(default=1, compare=False)


@dataclass(slots=True, unsafe_hash=True)
class Function(Value):
    node: FunctionNode
    frame: "Frame"
    """The scope that it is defined in."""
    kind: str = "function"
    """Or what a decorator makes it: "property", "staticmethod", "classmethod" or "abstract"."""
    wrapped: bool = False
    """Whether it has a decorator that we cannot see through."""
    receiver: Value | None = None
    state_rewritten: bool = False
    """Whether that decorator may set keys on the State before it passes it on."""

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<lambda>")


@dataclass(slots=True, unsafe_hash=True)
class Instance(Value):
    cls: "Class"
    arguments: Arguments = ANY_ARGUMENTS
    after: "Class | None" = None
    """For ``super()``, the class that the search for a method starts after."""


@dataclass(slots=True, unsafe_hash=True)
class Applied(Value):
    """A generic type with its arguments."""

    origin: Value
    arguments: tuple[Value, ...]
    depth: int = field(default=1, compare=False)


@dataclass(slots=True, unsafe_hash=True)
class Made(Value):
    """The result of a library call that we know, such as ``when(...)`` or ``Field(...)``."""

    maker: str
    arguments: Arguments
    site: Site
    depth: int = field(default=1, compare=False)


@dataclass(slots=True, unsafe_hash=True)
class ActionValue(Value):
    """A function under ``@action`` or one of its kin."""

    function: Function
    decorator: Made
    bound: frozenset[str] = frozenset()


@dataclass(slots=True, unsafe_hash=True)
class StateValue(Value):
    origin: str
    """"action" for the one under a contract, "parameter" for a helper's, or else "other"."""
    model: "Class | None" = None
    seen: frozenset[str] = frozenset()
    """Keys that may have been set on it, and so may be read."""
    writes: frozenset[Access | Wipe] = frozenset()
    sets_unknown: bool = False
    """Whether keys beyond ``seen`` may have been set."""
    writes_unknown: bool = False
    """Whether there may be writes beyond ``writes``."""
    doubtful: bool = False
    """Whether on some paths it is not a State at all."""
    surely_seen: frozenset[str] = frozenset()
    """Those of ``seen`` that were set on every path."""
    unsure: frozenset[Access | Wipe] = field(default=frozenset(), compare=False)
    """Those of ``writes`` that were made on some paths only."""


@dataclass(slots=True, unsafe_hash=True)
class ModelValue(Mutable):
    """The state as a model."""

    state: StateValue
    role: str
    """"own" for what a model-style action gets, "copy" or "deep copy" of that, or "data"."""


@dataclass(slots=True, unsafe_hash=True)
class Held(Value):
    """A value from the state, or a part of one."""

    key: str
    editable: bool
    """Whether it was reached in the model style, where an edit is a write."""
    shape: Shape = UNKNOWN_SHAPE


class Part(NamedTuple):
    """One thing that a builder was told."""

    role: str
    value: Value
    site: Site
    name: object = None
    certain: bool = True


@dataclass(slots=True, unsafe_hash=True)
class Builder(Mutable):
    is_application: bool
    parts: History[Part] = field(default_factory=History)
    complete: bool = True
    """Whether ``parts`` is all that it was told."""

    def told(self, *parts: Part) -> "Builder":
        history = self.parts.plus(parts)
        return Builder(self.is_application, history, self.complete, identity=self.identity)


@dataclass(slots=True, eq=False)
class Built(Value):
    """A Graph or an Application."""

    builder: Builder
    site: Site


def constants(value: Value) -> tuple[Const, ...] | None:
    """The constants that ``value`` may be; ``None`` if it may be something else."""
    if type(value) is Const:
        return (value,)
    return value.options if type(value) is Choice else None


def strings(value: Value) -> tuple[Const, ...] | None:
    """The same for a key or a name. A member of an enum counts if it is a ``str`` too."""
    options = constants(value)
    for option in options or ():
        if type(option.value) is not str or not (option.enum is None or option.enum.is_str):
            return None
    return options


def is_none(value: Value | None) -> bool:
    """Whether it is the constant ``None``, or an argument that is not given."""
    return value is None or (type(value) is Const and value.value is None)


def parts_of(value: Value) -> list[Value]:
    """The values that a container holds directly."""
    if type(value) is Items:
        return [*value.items, *value.perhaps, *([value.rest] if value.rest else ())]
    if type(value) is Entries:
        return [*(entry.value for entry in value.entries), *([value.rest] if value.rest else ())]
    return []
