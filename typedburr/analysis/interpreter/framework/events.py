"""What the models of our API record."""

import ast
from dataclasses import dataclass

from typedburr.analysis.facts import Access, KeyUse, Site, TypedUse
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
class GraphBuilt(Event):
    graph: BuiltGraph


@dataclass(slots=True)
class RunningCall(Event):
    target: BuiltGraph
    site: Site
    halts: tuple[BuilderPart, ...] = ()
    """Each halt list, with its parameter's name as the role."""
    inputs: BuilderPart | None = None
    updates_state: Site | None = None


def access_to(interp: Interpreter, key: str, verb: str, node: ast.AST) -> Access:
    site = interp.frame.site(node)
    if interp.stack.helper_call is None:
        return Access(key, verb, site)
    return Access(key, verb, interp.stack.helper_call, site)
