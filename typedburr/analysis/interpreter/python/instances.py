"""Instances of the user's classes: making one, and what its attributes hold."""

from dataclasses import replace

from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import Instantiated
from typedburr.analysis.interpreter.core.values import (
    ANY_ARGUMENTS,
    UNKNOWN,
    Arguments,
    Const,
    Entries,
    Function,
    Instance,
    Value,
)
from typedburr.analysis.interpreter.python import dicts


def instantiate(interp: Interpreter, cls: Class, arguments: Arguments) -> Value:
    if cls.members is not None:
        wanted = arguments.get(0, "value")
        found = [
            m for m in cls.members.values() if type(wanted) is Const and m.value == wanted.value
        ]
        return found[0] if found else UNKNOWN
    if "typing.TypedDict" in cls.library_bases:
        return dicts.construct(interp, arguments)
    interp.record(Instantiated(cls))
    # Only the names of the keywords are needed later, and they keep the value small.
    names = tuple(entry._replace(value=_plain(entry.value)) for entry in arguments.keywords)
    interp.unknown_call(arguments, intact=cls.is_model)
    return Instance(cls, Arguments(keywords=names, all_keywords=arguments.all_keywords))


def _plain(value: Value) -> Value:
    return value if type(value) is Const else UNKNOWN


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
        return Entries(rest=UNKNOWN)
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
