"""The models of a module, with the type of each field.

The analysis says which classes are models and which names are fields, so that a view agrees with
the linter. Only the spelling of the types is worked out here.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from typedburr.analysis.definitions import Definitions, Symbol
from typedburr.analysis.extraction import Class, models_in
from typedburr.analysis.facts import Model
from typedburr.analysis.project import Module
from typedburr_stubs import operands
from typedburr_stubs.aliases import bound, parameters, unfolded
from typedburr_stubs.annotations import Named, Reader, Type, substituted

_SELF = (Symbol("typing", ("Self",)), Symbol("typing_extensions", ("Self",)))


class Key(NamedTuple):
    name: str
    type: Type
    has_default: bool
    item: Type | None
    """What ``append`` takes, if it applies."""
    amount: Type | None
    """What ``increment`` takes, if it applies."""


@dataclass(frozen=True)
class View:
    model: Named
    """With its own type parameters as arguments."""
    keys: list[Key]
    closed: bool
    """Whether the model is known to have no other fields."""
    bounds: dict[str, Type | None]
    """The parameters that it declares in Python 3.12's syntax."""


def views_of(module: Module) -> list[View]:
    """One for each model at the top level of ``module``."""
    definitions = Definitions(module)
    return [_view(definitions, cls, model) for cls, model in models_in(module)]


def _view(definitions: Definitions, cls: Class, model: Model) -> View:
    reader = _reader(definitions, cls)
    variables = parameters(definitions, cls.node, map(reader.read, cls.node.bases))
    own = Named(_symbol(cls), tuple(map(Named, variables)))
    types = dict(_annotations(definitions, cls, own))
    keys = []
    for name, field in model.fields.items():
        given = types[name]
        taken = operands.item(definitions, given), operands.amount(definitions, given)
        keys.append(Key(name, given, field.has_default, *taken))
    bounds = {
        each.name: reader.read(each.bound) if getattr(each, "bound", None) else None
        for each in getattr(cls.node, "type_params", ())
    }
    return View(own, keys, model.closed, bounds)


def _annotations(definitions: Definitions, cls: Class, own: Named) -> Iterator[tuple[str, Type]]:
    """Those of the farthest ancestor first, with the type arguments that its heirs give it."""
    given = {own.symbol: own.arguments}
    found = []
    for each in cls.own_ancestors:
        reader = _reader(definitions, each)
        bases = list(map(reader.read, each.node.bases))
        types = bound(parameters(definitions, each.node, bases), given.get(_symbol(each), ()))
        for base in bases:
            for parent in unfolded(definitions, substituted(base, types)):
                given[parent.symbol] = given.get(parent.symbol) or parent.arguments
        found.append((each, reader, types | dict.fromkeys(_SELF, own)))
    for each, reader, types in reversed(found):
        for name, node in each.annotations.items():
            yield name, substituted(reader.read(node.annotation), types)


def _symbol(cls: Class) -> Symbol:
    module = cls.frame.module.source.module
    return Symbol(module, tuple(cls.qualified_name.removeprefix(f"{module}.").split(".")))


def _reader(definitions: Definitions, cls: Class) -> Reader:
    reader, own = Reader(definitions, cls.frame.module.source.module).inside(cls.node), _symbol(cls)
    importable = all(map(str.isidentifier, own.path))
    nested = [node.name for node in cls.node.body if importable and isinstance(node, ast.ClassDef)]
    return replace(reader, local={**reader.local, **{name: own.then([name]) for name in nested}})
