"""The places through which functions hand each other objects, other than by calling.

What a place holds is not known where it is read, but only once every function has been followed.
"""

import ast

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Const,
    Entries,
    External,
    Instance,
    ModuleRef,
    OneOf,
    Place,
)
from typedburr.analysis.walking import last_name

_SESSIONS = frozenset({"streamlit.session_state", "chainlit.user_session", "flask.g"})
"""Libraries' mappings that last from one run of a script or handler to the next."""


def of_attribute(owner: Value, name: str, node: ast.AST) -> Place | None:
    if type(owner) is Instance:
        return Place(owner.cls, name)
    if isinstance(owner, Class):
        return Place(owner, name)
    if type(owner) is External:
        return Place(owner.name, name) if owner.name in _SESSIONS else None
    if last_name(getattr(node, "value", None)) == "state":  # Starlette's app.state
        return Place("state", name)
    return None


def to_fill(interp: Interpreter, owner: Value, name: str, node: ast.AST) -> Place:
    """An object that is not known may be of any class."""
    if type(owner) is ModuleRef and (module := interp.project.module(owner.name, owner.importer)):
        return Place(module, name)
    return of_attribute(owner, name, node) or Place(None, name)


def of_entry(interp: Interpreter, owner: Value, key: Value) -> Place | None:
    name = key.value if type(key) is Const else None
    if type(owner) is External and owner.name in _SESSIONS:
        return Place(owner.name, name) if name is not None else None
    if type(owner) is Entries and owner.rest is not None and not interp.stack.in_action:
        note_contents(interp, owner)
        return Place(owner.identity, name)
    if type(owner) is OneOf and len(owner.places) == 1 and not owner.values:
        return Place(next(iter(owner.places)), name)
    return None


def note_contents(interp: Interpreter, table: Value) -> None:
    """What a dict starts with is as likely to be found in it as what is put there later."""
    if type(table) is Entries and not interp.stack.in_action:
        rest = [(None, table.rest)] if table.rest and table.rest is not UNKNOWN else []
        for key, value in (*(entry[:2] for entry in table.entries), *rest):
            if type(value) is not Const:
                interp.fill(Place(table.identity, key), value)


def method(interp: Interpreter, owner: Value, name: str, arguments: Arguments) -> Value | None:
    """What ``get``, ``set`` or ``setdefault`` gives, if ``owner`` is a mapping of places."""
    if name not in ("get", "set", "setdefault") or not arguments.positional:
        return None
    if (place := of_entry(interp, owner, arguments.positional[0])) is None:
        return None
    second = arguments.get(1, "default")
    if second is not None and name != "get":
        interp.fill(place, second)
    return (
        interp.join(interp.filled(place), second)
        if second and name == "get"
        else interp.filled(place)
    )
