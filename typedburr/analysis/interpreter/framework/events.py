"""What the models of our API record."""

import ast
from dataclasses import dataclass, field

from typedburr.analysis.facts import Access, Gap, KeyUse, Name, Site, TypedUse
from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import Event
from typedburr.analysis.interpreter.core.values import Entry
from typedburr.analysis.interpreter.framework.values import ActionValue, BuilderPart, BuiltGraph


@dataclass(slots=True)
class Read(Event):
    """A read of a key that the action cannot have set itself."""

    is_provisional = True

    access: Access


@dataclass(slots=True)
class Write(Event):
    """A write that counts whatever the action returns, as those in the model style do."""

    access: Access


@dataclass(slots=True)
class Mutation(Event):
    access: Access
    certain: bool
    """Or else the value may be an object that allows the change."""


@dataclass(slots=True)
class Discarded(Event):
    access: Access


@dataclass(slots=True)
class KeyUsed(Event):
    use: KeyUse
    checked: TypedUse | None = None
    """The same as a model is to be asked about it, unless none is."""


@dataclass(slots=True)
class MayRead(Event):
    key: str | None = None
    """``None`` for any."""


@dataclass(slots=True)
class MayWrite(Event):
    key: str | None = None


@dataclass(slots=True)
class ActionDefined(Event):
    action: ActionValue


@dataclass(slots=True)
class Binding(Event):
    action: ActionValue
    keywords: tuple[Entry, ...]


@dataclass(slots=True)
class NeedsModel(Event):
    access: Access


@dataclass(slots=True)
class TrailLost(Event):
    """The State went where its reads and writes cannot be seen."""

    gap: Gap


@dataclass(slots=True)
class StateLookedUp(Event):
    """A read of the State of an application whose model, if it has one, is not known yet."""

    application: Value
    key: Name
    is_guarded: bool
    access: Site
    """The read itself, also in a helper."""


class ContentsLost(Event):
    """A trial cannot tell what the action leaves in its keys."""


@dataclass(slots=True)
class GraphBuilt(Event):
    graph: BuiltGraph
    is_fragment: bool = False
    """Whether it is only what one call of a builder's method adds."""


@dataclass(slots=True, eq=False)
class RunningCall(Event):
    """A call of a method of what is, or may turn out to be, an application."""

    target: Value
    method: str
    site: Site
    call: Site
    """The whole call, where ``site`` is the method's name or the call of a helper."""
    halts: tuple[BuilderPart, ...] = ()
    """Each halt list, with its parameter's name as the role."""
    inputs: BuilderPart | None = None
    is_first: bool = False
    may_repeat: bool = False
    """Whether it may be in a loop, whose first pass may take another branch."""
    runs_on: bool = False
    is_quiet: bool = False
    is_surely_ours: bool = False
    """Whether its keywords show it to be a call of an application, whatever ``target`` is."""
    compared: list[Name] = field(default_factory=list)
    result_keys: list[Name] = field(default_factory=list)
    optional_keys: set[str] = field(default_factory=set)
    """Those that are looked up by ``get`` too, so that the code allows for their lack."""


def access_to(interp: Interpreter, key: str, verb: str, node: ast.AST) -> Access:
    site = interp.frame.site(node)
    if interp.stack.helper_call is None:
        return Access(key, verb, site)
    return Access(key, verb, interp.stack.helper_call, site)
