"""Loading and storing attributes."""

import ast
from dataclasses import replace

from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    DEEPEST_LAZY,
    UNKNOWN,
    Applied,
    Arguments,
    Const,
    External,
    Function,
    Instance,
    Lazy,
    ModuleRef,
    Value,
)
from typedburr.analysis.interpreter.python import imports, instances, scopes

_USERS_OBJECTS = (Instance, Class, Lazy, ModuleRef)


def load(interp: Interpreter, owner: Value, name: str, node: ast.AST) -> Value:
    """``owner.name``, put off if finding it would mean reading another module."""
    if owner is UNKNOWN or _was_assigned(interp, owner, name):
        return UNKNOWN
    if type(owner) is ModuleRef or (type(owner) is Lazy and name not in interp.models.attributes):
        interp.path.touched.add(owner)
        if owner.depth >= DEEPEST_LAZY:
            return UNKNOWN
        return Lazy(interp.frame.module, node, owner, name, depth=owner.depth + 1)
    return resolve(interp, interp.force(owner), name, node)


def _was_assigned(interp: Interpreter, owner: Value, name: str) -> bool:
    """Whether code outside its class may have replaced the attribute."""
    if not isinstance(owner, _USERS_OBJECTS):
        return False
    return (
        name in interp.path.assigned or name in interp.of_module(interp.frame.module).path.assigned
    )


def resolve(interp: Interpreter, owner: Value, name: str, node: ast.AST) -> Value:
    if type(owner) is External:
        return imports.external_attribute(owner, name)
    if type(owner) is ModuleRef:
        return scopes.module_attribute(interp, owner, name) or UNKNOWN
    if (modelled := interp.behaviour(owner).attribute) and (
        value := modelled(interp, owner, name, node)
    ):
        return value
    if type(owner) is Instance:
        return _of_instance(interp, owner, name, node)
    if isinstance(owner, Class):
        return _of_class(owner, name)
    if type(owner) is Applied:
        return resolve(interp, owner.origin, name, node)
    if type(owner) is Const and owner.enum is not None and name == "value":
        return replace(owner, enum=None)
    interp.escape(owner)  # it may be a bound method, to be called by someone else
    return UNKNOWN


def _of_class(cls: Class, name: str) -> Value:
    if cls.members is not None and name in cls.members:
        return cls.members[name]
    value = cls.look_up(name) or UNKNOWN
    if type(value) is Function and value.kind == "classmethod":
        return replace(value, receiver=cls)
    return UNKNOWN if type(value) is Function and value.kind == "property" else value


def _of_instance(interp: Interpreter, instance: Instance, name: str, node: ast.AST) -> Value:
    cls = instance.cls
    interp.path.touched.add(instance)
    if instance.after is None and (own := instances.own_attribute(interp, cls, name)) is not None:
        return own
    value = cls.look_up(name, after=instance.after) or UNKNOWN
    receiver = replace(instance, after=None)
    if type(value) is not Function:
        return value.bound_to(receiver)
    if value.kind == "staticmethod":
        return value
    bound = replace(value, receiver=cls if value.kind == "classmethod" else receiver)
    return interp.call(bound, Arguments(), node) if value.kind == "property" else bound


def store(interp: Interpreter, owner: Value, name: str, value: Value, node: ast.AST) -> None:
    owner = interp.current(owner)
    if (modelled := interp.behaviour(owner).set_attribute) is not None:
        modelled(interp, owner, name, value, node)
    elif type(owner) is Instance and interp.stack.initialising == owner.cls:
        interp.path.store[owner.cls, name] = value
    else:
        interp.escape(owner)
        if isinstance(owner, _USERS_OBJECTS):
            interp.path.assigned.add(name)
        interp.escape(value)
