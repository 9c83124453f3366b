"""Loading and storing attributes."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import builders, held, imports, model_style
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.values import (
    DEEPEST_LAZY,
    UNKNOWN,
    ActionValue,
    Applied,
    Arguments,
    Built,
    Const,
    External,
    Function,
    Held,
    Instance,
    Lazy,
    ModelValue,
    ModuleRef,
    StateValue,
    Value,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_USERS_OBJECTS = (Instance, Class, Lazy, ModuleRef)


def load(run: "Run", owner: Value, name: str, node: ast.AST) -> Value:
    """``owner.name``, put off if finding it would mean reading another module."""
    if owner is UNKNOWN or _was_assigned(run, owner, name):
        return UNKNOWN
    if type(owner) is ModuleRef or (type(owner) is Lazy and name != "state"):
        run.touched.add(owner)
        if owner.depth >= DEEPEST_LAZY:
            return UNKNOWN
        return Lazy(run.frame.module, node, owner, name, depth=owner.depth + 1)
    return resolve(run, run.force(owner), name, node)


def _was_assigned(run: "Run", owner: Value, name: str) -> bool:
    """Whether code outside its class may have replaced the attribute."""
    if not isinstance(owner, _USERS_OBJECTS):
        return False
    return name in run.assigned or name in (run.frame.module.run or run).assigned


def resolve(run: "Run", owner: Value, name: str, node: ast.AST) -> Value:
    if type(owner) is External:
        return imports.external_attribute(owner, name)
    if type(owner) is ModuleRef:
        return imports.module_attribute(run, owner, name) or UNKNOWN
    if type(owner) is ModelValue:
        return model_style.load(run, owner, name, node)
    if type(owner) is Held:
        return held.attribute(owner, name)
    if type(owner) is StateValue and name == "data":
        return ModelValue(owner, "data")
    if type(owner) is Built and name == "state":
        return builders.state_of(run, owner)
    if type(owner) is Instance:
        return _of_instance(run, owner, name, node)
    if isinstance(owner, Class):
        return _of_class(owner, name)
    if type(owner) is Applied:
        return resolve(run, owner.origin, name, node)
    if type(owner) is Const and owner.enum is not None and name == "value":
        return replace(owner, enum=None)
    if type(owner) is ActionValue and name == "action_function":
        return owner
    run.escape(owner)  # it may be a bound method, to be called by someone else
    return UNKNOWN


def _of_class(cls: Class, name: str) -> Value:
    if cls.members is not None and name in cls.members:
        return cls.members[name]
    value = cls.look_up(name) or UNKNOWN
    if type(value) is Function and value.kind == "classmethod":
        return replace(value, receiver=cls)
    return UNKNOWN if type(value) is Function and value.kind == "property" else value


def _of_instance(run: "Run", instance: Instance, name: str, node: ast.AST) -> Value:
    cls = instance.cls
    run.touched.add(instance)
    if instance.after is None and (own := cls.instance_attribute(name)) is not None:
        return own
    value = cls.look_up(name, after=instance.after) or UNKNOWN
    receiver = replace(instance, after=None)
    if type(value) is ActionValue and value.function.kind != "staticmethod":
        return replace(value, function=replace(value.function, receiver=receiver))
    if type(value) is not Function or value.kind == "staticmethod":
        return value
    bound = replace(value, receiver=cls if value.kind == "classmethod" else receiver)
    return run.call(bound, Arguments(), node) if value.kind == "property" else bound


def store(run: "Run", owner: Value, name: str, value: Value, node: ast.AST) -> None:
    owner = run.current(owner)
    if type(owner) is ModelValue:
        model_style.store(run, owner, name, value, node)
        return
    if type(owner) is Held:
        held.store(run, owner, node, by_attribute=True)
    elif type(owner) is Instance and run.initialising == owner.cls:
        run.store[owner.cls, name] = value
        return
    else:
        run.escape(owner)
        if isinstance(owner, _USERS_OBJECTS):
            run.assigned.add(name)
    run.escape(value)
