"""What an action declares, and what its code does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from typedburr.analysis.facts.shapes import UNKNOWN_SHAPE, Model, Shape
from typedburr.analysis.facts.sites import Gap, Literal, Name, Site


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
    """The ``build()`` of the application whose State this is. For a child's, ``reduce``."""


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
    result_keys: set[str] | None = field(default_factory=set)
    """The keys that its result may have."""
    needs_model: Access | None = None
    """A use of ``state.data`` that works only in an application with a model."""
    gaps: list[Gap] = field(default_factory=list)


Outcome = Mapping[str, frozenset[object]]
"""One way for an action to end: for each key that it changes, the constants or ``Content``."""


Bound = tuple[tuple[str, Any], ...]
"""The interpreter's values for the inputs that ``.bind()`` has fixed."""
TryAction = Callable[[frozenset[str], Mapping[str, object], Bound], tuple[Outcome, ...] | None]
"""Takes the keys to watch, and what some keys hold at the start. Gives each way to end."""


class Parameter(NamedTuple):
    """An input of an action."""

    name: str
    required: bool
    shape: Callable[[], Shape] = lambda: UNKNOWN_SHAPE
    site: Site | None = None
    function: str = ""
    """The qualified name of the function that has it."""


class Declaration(NamedTuple):
    reads: tuple[Name, ...] | None = None
    writes: tuple[Name, ...] | None = None
    requires: tuple[Name, ...] | None = ()

    @property
    def readable(self) -> tuple[Name, ...] | None:
        """The keys that the action can see when it starts."""
        return None if self.reads is None or self.requires is None else self.reads + self.requires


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
    parameters: tuple[Parameter, ...] = ()
    waits: bool | None = False
    is_async: bool = False
    """Whether it certainly is."""
    trial: TryAction | None = None
    is_condition: bool = False
    """Whether it is the function of a ``lmda``, which is held to its keys in the same way."""
