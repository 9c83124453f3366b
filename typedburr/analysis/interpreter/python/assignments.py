"""Binding names, and storing into or deleting from objects."""

import ast

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import Declared, Entries, Items, Lazy
from typedburr.analysis.interpreter.python import (
    attributes,
    containers,
    correlation,
    lists,
    operators,
    subscripts,
)


def assign(interp: Interpreter, target: ast.expr, value: Value) -> None:
    if type(target) is ast.Name:
        interp.bind(target.id, value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        _unpack(interp, target.elts, value)
    elif isinstance(target, ast.Attribute):
        attributes.store(interp, interp.evaluate(target.value), target.attr, value, target)
    elif isinstance(target, ast.Subscript):
        owner, index = interp.evaluate(target.value), interp.evaluate(target.slice)
        subscripts.store(interp, owner, index, value, target)
    elif isinstance(target, ast.Starred):
        assign(interp, target.value, Items("list", rest=value, depth=value.depth + 1))


def _unpack(interp: Interpreter, targets: list[ast.expr], value: Value) -> None:
    items = containers.iterate(interp, value)
    starred = [index for index, each in enumerate(targets) if isinstance(each, ast.Starred)]
    parts = list(items.items)
    if not items.is_exact or items.kind == "set":
        parts = [lists.any_item(interp, items)] * len(targets)
    elif starred and len(parts) >= len(targets) - 1:
        middle = slice(starred[0], len(parts) - (len(targets) - 1 - starred[0]))
        parts[middle] = [interp.join.all(parts[middle])]
    if len(parts) != len(targets):
        parts = [UNKNOWN] * len(targets)
    for target, part in zip(targets, parts, strict=True):
        assign(interp, target, part)


def execute_assign(interp: Interpreter, node: ast.Assign) -> None:
    value = interp.evaluate(node.value)
    for target in node.targets:
        _assign_result(interp, target, value, node.value)


def _assign_result(interp: Interpreter, target: ast.expr, value: Value, source: ast.expr) -> None:
    assign(interp, target, value)
    if type(source) is ast.IfExp and type(target) is ast.Name:
        correlation.depends_on(interp, [source.test], [(interp.frame, target.id)])


def execute_annotated(interp: Interpreter, node: ast.AnnAssign) -> None:
    if interp.frame.owner is not None and isinstance(node.target, ast.Name):
        interp.frame.owner.annotations[node.target.id] = node
    if node.value is not None:
        value = interp.evaluate(node.value)
        if (modelled := interp.behaviour(value).annotate) is not None:
            value = modelled(interp, value, node.annotation)
        elif value is UNKNOWN and interp.frame.kind == "function" and not interp.path.loops:
            value = Declared(interp.frame, node.annotation)
        _assign_result(interp, node.target, value, node.value)


def execute_augmented(interp: Interpreter, node: ast.AugAssign) -> None:
    target = node.target
    owner = index = UNKNOWN
    if isinstance(target, ast.Attribute):
        owner = interp.evaluate(target.value)
        old = attributes.load(interp, owner, target.attr, target)
    elif isinstance(target, ast.Subscript):
        owner, index = interp.evaluate(target.value), interp.evaluate(target.slice)
        old = subscripts.load(interp, owner, index, target)
    else:
        old = interp.evaluate(target)
    old = interp.force(old) if type(old) is Lazy else interp.current(old)
    operand = interp.evaluate(node.value)
    new = operators.binary(interp, node.op, old, operand, node)
    if (modelled := interp.behaviour(old).augment) and isinstance(target, ast.Name):
        new = modelled(interp, old, interp.current(operand), node)
    elif type(old) is Entries or (type(old) is Items and old.kind != "tuple"):
        if type(new) is type(old):
            new = interp.change(old, new)
        else:
            interp.escape(old)
    if isinstance(target, ast.Attribute):
        attributes.store(interp, owner, target.attr, new, target)
    elif isinstance(target, ast.Subscript):
        subscripts.store(interp, owner, index, new, target)
    else:
        assign(interp, target, new)


def execute_delete(interp: Interpreter, node: ast.Delete) -> None:
    pending = list(node.targets)
    while pending:
        target = pending.pop()
        if isinstance(target, (ast.Tuple, ast.List)):
            pending += target.elts
        elif isinstance(target, ast.Subscript):
            owner, index = interp.evaluate(target.value), interp.evaluate(target.slice)
            subscripts.store(interp, owner, index, None, target)
        else:
            assign(interp, target, UNKNOWN)
