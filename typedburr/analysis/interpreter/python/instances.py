"""Instances of the user's classes: making one, and what its attributes hold."""

import ast
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import MAYBE_NONE, UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import Instantiated
from typedburr.analysis.interpreter.core.values import (
    ANY_ARGUMENTS,
    Arguments,
    Const,
    Entries,
    Entry,
    External,
    Function,
    Instance,
    Lazy,
    LibraryCall,
    ModuleRef,
    Place,
)
from typedburr.analysis.interpreter.python import dicts, places
from typedburr.analysis.walking import walk


def instantiate(interp: Interpreter, cls: Class, arguments: Arguments, node: ast.AST) -> Value:
    if cls.members is not None:
        wanted = arguments.get(0, "value")
        found = [
            m for m in cls.members.values() if type(wanted) is Const and m.value == wanted.value
        ]
        return found[0] if found else UNKNOWN
    if cls.is_typed_dict:
        return dicts.construct(interp, arguments)
    interp.record(Instantiated(cls))
    if not interp.stack.in_action:
        _hand_over(interp, cls, arguments, node)
    # Little more than the names of the keywords is needed later, which keeps the value small.
    names = tuple(entry._replace(value=_plain(entry.value)) for entry in arguments.keywords)
    if cls.row_fields:
        names = _row(cls, arguments)
        arguments = arguments._replace(all_keywords=arguments.is_exact)
    interp.unknown_call(arguments, intact=cls.is_model)
    return Instance(cls, Arguments(keywords=names, all_keywords=arguments.all_keywords))


def _plain(value: Value) -> Value:
    return value if type(value) is Const or value is MAYBE_NONE else UNKNOWN


def _row(cls: Class, arguments: Arguments) -> tuple[Entry, ...]:
    """Graphs are built from tables of these, so a row keeps its names, actions and conditions."""

    def kept(value: Value) -> Value:
        is_import = type(value) is Lazy and type(value.base) is ModuleRef
        is_fixed = isinstance(value, (Const, External, Function, LibraryCall))
        return value if is_import or is_fixed or value.decorated() is not UNKNOWN else UNKNOWN

    entries = (
        *map(Entry, cls.row_fields, arguments.positional, arguments.sites),
        *arguments.keywords,
    )
    return tuple(entry._replace(value=kept(entry.value)) for entry in entries)


def row_field(interp: Interpreter, row: Instance, name: str) -> Value | None:
    """What the constructor of a dataclass or a ``NamedTuple`` was given for it, if known."""
    cls = row.cls
    if name not in cls.row_fields or any(name in each.setters for each in cls.own_ancestors):
        return None
    if not cls.is_frozen and (row in interp.path.touched or not row.arguments.all_keywords):
        return None  # other code has had it
    value = row.arguments.get(None, name) or cls.look_up(name) or UNKNOWN
    if type(value) is Const:
        return replace(value, settable=not cls.is_frozen)
    return None if value is UNKNOWN else value


def _hand_over(interp: Interpreter, cls: Class, arguments: Arguments, node: ast.AST) -> None:
    """An object that is given an application may keep it in an attribute, and run it later."""
    handed = (each for each in arguments.values() if not each.accumulates)
    if not any(
        each.is_tracked or interp.models.may_be_tracked(interp, cls, each) for each in handed
    ):
        return
    initialiser = cls.look_up("__init__")
    if type(initialiser) is Function:
        interp.call(replace(initialiser, receiver=Instance(cls)), arguments, node, follow=True)
    elif initialiser is None:
        fields = [name for each in cls.own_ancestors[::-1] for name in each.annotations]
        named = [(str(entry.key), entry.value) for entry in arguments.keywords]
        for name, value in (*zip(fields, arguments.positional, strict=False), *named):
            interp.fill(Place(cls, name), value)


def _is_used_once(cls: Class, name: str) -> bool:
    """Whether but one method besides ``__init__`` has the attribute, and no other code does."""

    def search() -> bool:
        users = []
        for module in {each.frame.module for each in cls.own_ancestors}:
            for statement in module.tree.body:
                members = statement.body if type(statement) is ast.ClassDef else [statement]
                users += [
                    member
                    for member in members
                    if any(
                        type(node) is ast.Attribute and node.attr == name for node in walk(member)
                    )
                ]
        own = [member for each in cls.own_ancestors for member in each.node.body]
        others = [each for each in users if getattr(each, "name", "") != "__init__"]
        return len(others) <= 1 and all(each in own for each in users)

    return bool(cls.frame.module.project.once((cls, name, "used once"), search))


def own_attribute(interp: Interpreter, cls: Class, name: str) -> Value | None:
    """The attribute of any instance; ``None`` if instances have none of their own."""
    ancestors = cls.own_ancestors
    generated = any(each.decorators for each in ancestors) or not cls.is_fully_known
    if (generated or cls.is_model) and any(name in each.annotations for each in ancestors):
        return UNKNOWN  # a dataclass's attribute is only a default
    setters = {method for each in ancestors for method in each.setters.get(name, ())}
    if not setters:
        return None
    initial = interp.project.once(
        (cls, "initial"), lambda: _initialise(interp.apart(cls.frame), cls), {}
    )
    value: Value = initial.get(name, UNKNOWN) if setters == {"__init__"} else UNKNOWN
    if type(value) is Entries:  # any method may fill it, under any name
        places.note_contents(interp, value)
        return Entries(rest=UNKNOWN, identity=value.identity)
    if value.is_tracked and _is_used_once(cls, name):
        return value
    return replace(value, settable=True) if type(value) is Const else value.from_outside()


def _initialise(interp: Interpreter, cls: Class) -> dict[str, Value]:
    """What ``__init__`` assigns, whatever its arguments are."""
    initialiser = cls.look_up("__init__")
    if type(initialiser) is not Function:
        return {}
    interp.stack.initialising = cls
    assignable = {name for each in cls.own_ancestors for name in each.setters}
    interp.path.store.update({(cls, name): cls.look_up(name) or UNKNOWN for name in assignable})
    interp.call(replace(initialiser, receiver=Instance(cls)), ANY_ARGUMENTS, cls.node)
    return {name: interp.snapshot(interp.path.store[cls, name]) for name in assignable}
