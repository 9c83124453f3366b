"""Binding names, and storing into or deleting from objects."""

import ast
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import (
    attributes,
    containers,
    correlation,
    held,
    lists,
    models,
    operators,
)
from typedburr.analysis.interpreter.values import UNKNOWN, Entries, Held, Items, Lazy, Value

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run


def assign(run: "Run", target: ast.expr, value: Value) -> None:
    if type(target) is ast.Name:
        run.bind(target.id, value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        _unpack(run, target.elts, value)
    elif isinstance(target, ast.Attribute):
        attributes.store(run, run.evaluate(target.value), target.attr, value, target)
    elif isinstance(target, ast.Subscript):
        owner, index = run.evaluate(target.value), run.evaluate(target.slice)
        containers.store(run, owner, index, value, target)
    elif isinstance(target, ast.Starred):
        assign(run, target.value, Items("list", rest=value, depth=value.depth + 1))


def _unpack(run: "Run", targets: list[ast.expr], value: Value) -> None:
    items = containers.iterate(run, value)
    starred = [index for index, each in enumerate(targets) if isinstance(each, ast.Starred)]
    parts = list(items.items)
    if not items.is_exact or items.kind == "set":
        parts = [lists.any_item(run, items)] * len(targets)
    elif starred and len(parts) >= len(targets) - 1:
        middle = slice(starred[0], len(parts) - (len(targets) - 1 - starred[0]))
        parts[middle] = [run.join.all(parts[middle])]
    if len(parts) != len(targets):
        parts = [UNKNOWN] * len(targets)
    for target, part in zip(targets, parts, strict=True):
        assign(run, target, part)


def execute_assign(run: "Run", node: ast.Assign) -> None:
    value = run.evaluate(node.value)
    for target in node.targets:
        _assign_result(run, target, value, node.value)


def _assign_result(run: "Run", target: ast.expr, value: Value, source: ast.expr) -> None:
    assign(run, target, value)
    if type(source) is ast.IfExp and type(target) is ast.Name:
        correlation.depends_on(run, [source.test], [(run.frame, target.id)])


def execute_annotated(run: "Run", node: ast.AnnAssign) -> None:
    if run.frame.owner is not None and isinstance(node.target, ast.Name):
        run.frame.owner.annotations[node.target.id] = node
    if node.value is not None:
        value = run.evaluate(node.value)
        if type(value) is Held and value.shape.kind == "unknown":
            # The annotation may show it to be an object that a State holds by reference.
            shape = models.shape_of(run.frame, node.annotation)
            value = held.value_of(value.key, value.editable, shape)
        _assign_result(run, node.target, value, node.value)


def execute_augmented(run: "Run", node: ast.AugAssign) -> None:
    target = node.target
    owner = index = UNKNOWN
    if isinstance(target, ast.Attribute):
        owner = run.evaluate(target.value)
        old = attributes.load(run, owner, target.attr, target)
    elif isinstance(target, ast.Subscript):
        owner, index = run.evaluate(target.value), run.evaluate(target.slice)
        old = containers.load(run, owner, index, target)
    else:
        old = run.evaluate(target)
    old = run.force(old) if type(old) is Lazy else run.current(old)
    operand = run.evaluate(node.value)
    new = operators.binary(run, node.op, old, operand, node)
    if type(old) is Held and isinstance(target, ast.Name):
        new = old if held.augment(run, old, run.current(operand), node) else UNKNOWN
    elif type(old) is Entries or (type(old) is Items and old.kind != "tuple"):
        if type(new) is type(old):
            new = run.change(old, new)
        else:
            run.escape(old)
    if isinstance(target, ast.Attribute):
        attributes.store(run, owner, target.attr, new, target)
    elif isinstance(target, ast.Subscript):
        containers.store(run, owner, index, new, target)
    else:
        assign(run, target, new)


def execute_delete(run: "Run", node: ast.Delete) -> None:
    pending = list(node.targets)
    while pending:
        target = pending.pop()
        if isinstance(target, (ast.Tuple, ast.List)):
            pending += target.elts
        elif isinstance(target, ast.Subscript):
            owner, index = run.evaluate(target.value), run.evaluate(target.slice)
            containers.store(run, owner, index, None, target)
        else:
            assign(run, target, UNKNOWN)
