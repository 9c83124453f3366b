"""The objects of our API, as the interpreter computes with them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from typedburr.analysis.facts import UNKNOWN_SHAPE, Access, Shape, Site, Wipe
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.history import History
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Function,
    LibraryCall,
    Mutable,
    new_identity,
)
from typedburr.analysis.interpreter.framework.key_contents import KeyContents


@dataclass(slots=True, unsafe_hash=True)
class ActionValue(Value):
    """A function under ``@action`` or one of its kin."""

    function: Function
    decorator: LibraryCall
    bound: tuple[tuple[str, Value], ...] = ()
    """Each name that ``.bind()`` was given, with a constant or ``NOT_NONE``."""
    all_bound: bool = True
    """Whether ``bound`` is all that ``.bind()`` was given."""

    def decorated(self) -> Value:
        return replace(self, all_bound=False)

    def bound_to(self, receiver: Value) -> Value:
        if self.function.kind == "staticmethod":
            return self
        return replace(self, function=replace(self.function, receiver=receiver))


@dataclass(slots=True, unsafe_hash=True)
class StateValue(Value):
    is_tracked = accumulates = absorbs_none = True
    join_rank = 4

    origin: str
    """"action" for the one under a contract, "parameter" for a helper's, or else "other"."""
    model: Class | None = None
    seen: frozenset[str] = frozenset()
    """Keys that may have been set on it, and so may be read."""
    writes: frozenset[Access | Wipe] = frozenset()
    sets_unknown: bool = False
    """Whether keys beyond ``seen`` may have been set."""
    writes_unknown: bool = False
    """Whether there may be writes beyond ``writes``."""
    may_be_other: bool = False
    """Whether on some paths it is not a State at all."""
    surely_seen: frozenset[str] = frozenset()
    """Those of ``seen`` that were set on every path."""
    unsure: frozenset[Access | Wipe] = field(default=frozenset(), compare=False)
    """Those of ``writes`` that were made on some paths only."""
    application: Site | None = field(default=None, compare=False)
    """The ``build()`` of the application that it was taken from."""
    contents: KeyContents | None = None
    """What its keys hold, if that is followed."""
    taken_from: Value | None = field(default=None, compare=False)
    """What is or may be an application, as long as this is its State unchanged."""

    @property
    def is_free_input(self) -> bool:
        return not (self.writes or self.writes_unknown)

    @property
    def marks_its_tuple(self) -> bool:
        return True

    def joined(self, other: "StateValue", lose: Callable[[Value], None]) -> "StateValue":
        return StateValue(
            other.origin if other.origin == "action" else self.origin,
            self.model if self.model is other.model else None,
            self.seen | other.seen,
            self.writes | other.writes,
            self.sets_unknown or other.sets_unknown or self.origin != other.origin,
            self.writes_unknown or other.writes_unknown,
            self.may_be_other or other.may_be_other,
            self.surely_seen & other.surely_seen,
            self.unsure | other.unsure | (self.writes ^ other.writes),
            self.application or other.application,
            (self.contents or other.contents) and KeyContents.joined(self.contents, other.contents),
            self.taken_from if self.taken_from is other.taken_from else None,
        )

    def or_unknown(self) -> "StateValue":
        return replace(self.after_unknown_code(), may_be_other=True)

    def after_unknown_code(self) -> "StateValue":
        return replace(
            self.without_contents(), sets_unknown=True, writes_unknown=True, taken_from=None
        )

    def without_contents(self) -> "StateValue":
        return replace(self, contents=self.contents.lost()) if self.contents else self

    def on_every_path(self) -> Value | None:
        if self.unsure.isdisjoint(self.writes):
            return None
        return replace(
            self.without_contents(), writes=self.writes - self.unsure, writes_unknown=True
        )

    def from_outside(self) -> Value:
        return UNKNOWN


@dataclass(slots=True, unsafe_hash=True)
class ModelValue(Mutable):
    """The state as a model."""

    is_tracked = accumulates = True

    state: StateValue
    role: str
    """"own" for what a model-style action gets, "copy" or "deep copy" of that, or "data"."""

    @property
    def marks_its_tuple(self) -> bool:
        return self.role in ("copy", "deep copy")

    def joined(self, other: "ModelValue", lose: Callable[[Value], None]) -> Value:
        role = self.role if self.role == other.role else "deep copy"
        return ModelValue(self.state.joined(other.state, lose), role)

    def or_unknown(self) -> Value | None:
        return replace(self, state=self.state.or_unknown()) if self.marks_its_tuple else None

    def after_unknown_code(self) -> Value:
        return replace(self, state=self.state.after_unknown_code())

    def on_every_path(self) -> Value | None:
        varies = self.state.contents is not None and len(self.state.contents.cases or ()) > 1
        return replace(self, state=self.state.without_contents()) if varies else None

    def from_outside(self) -> Value:
        return UNKNOWN


@dataclass(slots=True, unsafe_hash=True)
class StatePart(Value):
    """A value from the state, or a part of one."""

    is_tracked = is_borrowed = True
    join_rank = 2

    key: str
    editable: bool
    """Whether it was reached in the model style, where an edit is a write."""
    shape: Shape = UNKNOWN_SHAPE

    def opaque(self) -> "StatePart":
        """Itself as an object that may allow being changed, so that no change is reported."""
        return replace(self, shape=Shape("other"))

    def joined(self, other: "StatePart", lose: Callable[[Value], None]) -> Value:
        if self.key != other.key:
            lose(other)
        if self.shape == other.shape or self.shape.kind == "other":
            return self
        return replace(self, shape=other.shape if other.shape.kind == "other" else UNKNOWN_SHAPE)

    def or_unknown(self) -> Value:
        return self

    def after_test(self) -> Value:
        return StatePart(self.key, self.editable) if self.shape.kind == "union" else self

    def on_every_path(self) -> Value:
        return self.opaque()

    def from_outside(self) -> Value:
        return UNKNOWN


class BuilderPart(NamedTuple):
    """One argument of a builder's method: an action, an edge, the entrypoint and so on."""

    role: str
    value: Value
    site: Site
    name: object = None
    certain: bool = True


@dataclass(slots=True, unsafe_hash=True)
class Builder(Mutable):
    is_tracked = True

    is_application: bool
    parts: History[BuilderPart] = field(default_factory=History)
    complete: bool = True
    """Whether ``parts`` is all that it was given."""

    def plus(self, *parts: BuilderPart) -> "Builder":
        history = self.parts.plus(parts)
        return Builder(self.is_application, history, self.complete, identity=self.identity)

    def joined(self, other: "Builder", lose: Callable[[Value], None]) -> "Builder":
        shared, mine, theirs = self.parts.parting(other.parts)
        unsure = dict.fromkeys(part._replace(certain=False) for part in mine + theirs)
        both = replace(self, parts=shared.plus(unsure), complete=self.complete and other.complete)
        if self.identity == other.identity:
            return both
        lose(self)
        lose(other)
        return replace(both, identity=new_identity())

    def after_unknown_code(self) -> "Builder":
        return replace(self, complete=False)

    def from_outside(self) -> Value:
        return self.after_unknown_code()


@dataclass(slots=True, eq=False)
class BuiltGraph(Value):
    """A Graph or an Application."""

    is_tracked = True

    builder: Builder
    site: Site
    twin: "BuiltGraph | None" = None
    """The first that was built in just this way. The two share their facts, but run apart."""

    @property
    def original(self) -> "BuiltGraph":
        return self.twin or self

    def made_anew(self) -> Value:
        return BuiltGraph(self.builder, self.site, self.original)


@dataclass(slots=True, eq=False)
class Child(Value):
    """A ``subgraph(...)`` or a ``RunnableGraph``."""

    graph: BuiltGraph
    subgraph: Arguments | None = None
