"""The values that the interpreter computes with. None is changed once it is made."""

import ast
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.base_value import MAYBE_NONE, UNKNOWN, Value
from typedburr.analysis.project import Module

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.core.classes import Class
    from typedburr.analysis.interpreter.core.frames import Frame

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

DEEPEST_LAZY = 8

MOST_TRACKED = 200
"""Each branch costs a pass over a function's variables, its writes and its dicts' entries.

Past this many of any of them, further ones of little interest are let go, and time stays linear.
"""

new_identity = count().__next__
"""Numbers mutable objects in the order that they are made."""


class Declared(Value):
    """An unknown value with an annotation, which is evaluated only if it turns out to matter."""

    __slots__ = ("annotation", "frame")

    def __init__(self, frame: "Frame", annotation: ast.expr | None) -> None:
        self.frame, self.annotation = frame, annotation


class FreeInput(Declared):
    """A parameter of the function that is checked. Its caller may choose it."""

    __slots__ = ()

    @property
    def is_free_input(self) -> bool:
        return True

    def from_outside(self) -> Value:
        return UNKNOWN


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

    def after_test(self) -> Value:
        return UNKNOWN

    def on_every_path(self) -> Value:
        return UNKNOWN


@dataclass(slots=True, unsafe_hash=True)
class External(Value):
    """Something from a library, by its dotted name. Ours and Burr's are under ``api``."""

    name: str
    in_api: bool = False


@dataclass(slots=True, unsafe_hash=True)
class ModuleRef(Value):
    """One of the user's modules, which is not read until something in it is needed."""

    name: str
    importer: Module = field(compare=False)


class Entry(NamedTuple):
    """A dict's entry, or a keyword argument."""

    key: object
    value: Value
    site: Site
    """Where its key is used."""
    certain: bool = True
    value_node: ast.expr | None = None
    """Its value, if it is written beside the key."""


@dataclass(slots=True, unsafe_hash=True)
class Among(Value):
    """The ``rest`` of a dict that may have some of these entries, and has no others."""

    entries: tuple[Entry, ...]


class Arguments(NamedTuple):
    positional: tuple[Value, ...] = ()
    keywords: tuple[Entry, ...] = ()
    sites: tuple[Site, ...] = ()
    """Where each positional argument is written."""
    perhaps: tuple[tuple[Value, Site], ...] = ()
    """Further positional arguments, passed on some paths or at unknown positions."""
    all_positional: bool = True
    all_keywords: bool = True
    keywords_among: tuple[Entry, ...] | None = None
    """If there are further keywords, all those that they may be."""

    @property
    def is_exact(self) -> bool:
        return self.all_positional and self.all_keywords and not self.perhaps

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

    module: Module
    node: ast.AST
    base: Value
    attribute: str | None = None
    arguments: Arguments | None = None
    depth: int = 1

    def __hash__(self) -> int:
        return id(self.node)


@dataclass(slots=True)
class Mutable(Value):
    """An object with an identity. The store has its contents, once they have changed."""

    absorbs_none = True

    identity: object = field(default_factory=new_identity, compare=False, kw_only=True)


@dataclass(slots=True, unsafe_hash=True)
class Items(Mutable):
    """A list, tuple or set."""

    join_rank = 3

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

    @property
    def is_marked_tuple(self) -> bool:
        """Whether it is a pair like ``(result, state)``, which a stream's items must not hide."""
        is_tuple = self.kind == "tuple" and self.is_exact
        return is_tuple and any(item.marks_its_tuple for item in self.items)

    def or_unknown(self) -> Value | None:
        if not self.is_marked_tuple:
            return None
        return replace(self, items=tuple(item.or_unknown() or UNKNOWN for item in self.items))

    def after_unknown_code(self) -> Value:
        if self.kind == "tuple":
            return self
        return Items(self.kind, rest=UNKNOWN, identity=self.identity)


@dataclass(slots=True, unsafe_hash=True)
class Entries(Mutable):
    """A dict."""

    join_rank = 1

    entries: tuple[Entry, ...] = ()
    rest: Value | None = None
    """What the values of any further entries are like; ``None`` if there are none."""
    depth: int = field(default=1, compare=False)

    def or_unknown(self) -> Value:
        entries = tuple(entry._replace(certain=False) for entry in self.entries)
        return Entries(entries, UNKNOWN, self.depth)

    def after_unknown_code(self) -> Value:
        return Entries(rest=UNKNOWN, identity=self.identity)

    def on_every_path(self) -> Value | None:
        sure = tuple(entry for entry in self.entries if entry.certain)
        if len(sure) == len(self.entries):
            return None
        unsure = Among(tuple(entry for entry in self.entries if not entry.certain))
        rest = either_rest(self.rest, unsure) or UNKNOWN
        return replace(self, entries=sure, rest=rest)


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
    wrappers: "tuple[Function, ...]" = ()
    """Those of its decorators that the user wrote."""

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<lambda>")

    @property
    def parameters(self) -> list[ast.arg]:
        """All but ``*args`` and ``**kwargs``."""
        signature = self.node.args
        return [*signature.posonlyargs, *signature.args, *signature.kwonlyargs]

    @property
    def defaults(self) -> dict[str, ast.expr]:
        signature = self.node.args
        ordered = [*signature.posonlyargs, *signature.args]
        pairs = [
            *zip(reversed(ordered), reversed(signature.defaults), strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        return {parameter.arg: default for parameter, default in pairs if default is not None}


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
class LibraryCall(Value):
    """The result of a library call that we know, such as ``when(...)`` or ``Field(...)``."""

    name: str
    arguments: Arguments
    site: Site
    depth: int = field(default=1, compare=False)


class Place(NamedTuple):
    """A global, an attribute or an entry that one function may fill and another use."""

    owner: object
    """A module, a class, a dict's identity or its own place, or a word for a library's object."""
    name: object
    """``None`` for an entry whose key is unknown."""


@dataclass(slots=True, unsafe_hash=True)
class OneOf(Value):
    """Unknown for now: one of ``values``, or of all that is ever put in ``places``."""

    places: frozenset[Place]
    values: frozenset[Value] = frozenset()
    declared: Declared | None = field(default=None, compare=False)
    """What an annotation says of it, for when nothing else does."""


CALL, ENTER = "()", "with"
_MOST_STEPS = 6


@dataclass(slots=True, unsafe_hash=True)
class Reached(Value):
    """Unknown for now: what some attributes and calls lead to, as in ``service.load(user)``.

    It is worked out only if it is used as an application, once every function has been followed.
    """

    start: Value
    steps: tuple[str, ...] = ()
    """Each is an attribute's name, ``CALL`` or ``ENTER``."""
    declared: Declared | None = field(default=None, compare=False)


def reached(start: Value, step: str) -> Value:
    if type(start) is not Reached:
        return Reached(start, (step,))
    return Reached(start.start, (*start.steps, step)) if len(start.steps) < _MOST_STEPS else UNKNOWN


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


def either_rest(a: Value | None, b: Value | None) -> Among | None:
    """The entries that either of two dicts may have besides its known ones, if there is a bound."""
    rests = [rest for rest in (a, b) if rest is not None]
    bounded = [rest.entries for rest in rests if type(rest) is Among]
    entries = {entry.key: entry for each in bounded for entry in each}
    is_bounded = len(bounded) == len(rests) and 0 < len(entries) <= MOST_TRACKED
    return Among(tuple(entries.values())) if is_bounded else None


def is_none(value: Value | None) -> bool:
    """Whether it is the constant ``None``, or an argument that is not given."""
    return value is None or (type(value) is Const and value.value is None)


def may_be_none(value: Value) -> bool:
    """Whether it is ``None`` on some path, because the code says so.

    A setting may have been replaced, and a function that just ends is often a stub.
    """
    return value is MAYBE_NONE or any(
        each.value is None and not (each.settable or isinstance(each.site.node, FunctionNode))
        for each in constants(value) or ()
    )


def parts_of(value: Value) -> list[Value]:
    """The values that a container holds directly."""
    if type(value) is Items:
        return [*value.items, *value.perhaps, *([value.rest] if value.rest else ())]
    if type(value) is Entries:
        return [*(entry.value for entry in value.entries), *([value.rest] if value.rest else ())]
    return []
