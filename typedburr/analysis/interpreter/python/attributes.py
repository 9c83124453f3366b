"""Loading and storing attributes."""

import ast
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    ANY_ARGUMENTS,
    DEEPEST_LAZY,
    Applied,
    Arguments,
    Const,
    Declared,
    External,
    Function,
    Instance,
    Lazy,
    ModuleRef,
    OneOf,
    Place,
    Reached,
    is_none,
    reached,
)
from typedburr.analysis.interpreter.python import imports, instances, places, scopes

_USERS_OBJECTS = (Instance, Class, Lazy, ModuleRef)


def load(interp: Interpreter, owner: Value, name: str, node: ast.AST) -> Value:
    """``owner.name``, put off if finding it would mean reading another module."""
    value = UNKNOWN if owner is UNKNOWN else _load(interp, owner, name, node)
    is_unknown = value is UNKNOWN or type(value) is Reached or type(owner) is External
    if is_unknown and not interp.stack.in_action:
        if (place := places.of_attribute(owner, name, node)) is not None:
            return interp.filled(place)
    return value


def _load(interp: Interpreter, owner: Value, name: str, node: ast.AST) -> Value:
    if _was_assigned(interp, owner, name):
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
        value = _of_instance(interp, owner, name, node)
        return interp.filled(Place(owner.cls, name)) if value is UNKNOWN else value
    if isinstance(owner, Class):
        value = _of_class(owner, name)
        return (
            interp.filled(Place(owner, name))
            if is_none(value) and _is_set_later(owner, name)
            else value
        )
    if type(owner) is Applied:
        return resolve(interp, owner.origin, name, node)
    if type(owner) is Const and owner.enum is not None and name == "value":
        return replace(owner, enum=None)
    if type(owner) is Const and owner.enum is not None and name == "name":
        names = [
            key for key, each in (owner.enum.members or {}).items() if each.value == owner.value
        ]
        return replace(owner, value=names[0], enum=None) if names else UNKNOWN
    interp.escape(owner)  # it may be a bound method, to be called by someone else
    is_typed = isinstance(owner, Declared) and owner.annotation is not None
    may_be_found = is_typed or isinstance(owner, (OneOf, Reached))
    return reached(owner, name) if may_be_found and not interp.stack.in_action else UNKNOWN


def _of_class(cls: Class, name: str) -> Value:
    if cls.members is not None and name in cls.members:
        return cls.members[name]
    value = cls.look_up(name) or UNKNOWN
    if type(value) is Function and value.kind == "classmethod":
        return replace(value, receiver=cls)
    return UNKNOWN if type(value) is Function and value.kind == "property" else value


def _of_instance(interp: Interpreter, instance: Instance, name: str, node: ast.AST) -> Value:
    if (given := instances.row_field(interp, instance, name)) is not None:
        return given
    cls = instance.cls
    interp.path.touched.add(instance)
    if name in cls.overridden and instance.arguments is ANY_ARGUMENTS and instance.after is None:
        if not (interp.stack.in_action or cls.is_action):
            return UNKNOWN  # ``self`` in a template, whose subclasses fill it in
    if interp.stack.initialising is cls:
        so_far: Value = interp.path.store.get((cls, name), UNKNOWN)
        if so_far.is_tracked:
            return so_far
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
        if not interp.stack.in_action:
            interp.fill(places.to_fill(interp, owner, name, node), value)
        interp.escape(owner)
        if isinstance(owner, _USERS_OBJECTS):
            interp.path.assigned.add(name)
        interp.escape(value)


def _is_set_later(cls: Class, name: str) -> bool:
    return any(name in each.setters for each in cls.own_ancestors)
