"""Statements: control flow, and the simple ones that need no file of their own."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.frames import Store
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.path_state import NOTED, TryBlock
from typedburr.analysis.interpreter.core.recorder import NotFollowed
from typedburr.analysis.interpreter.core.values import (
    ENTER,
    Const,
    Instance,
    Lazy,
    Reached,
    reached,
)
from typedburr.analysis.interpreter.python import (
    assignments,
    branching,
    correlation,
    definitions,
    expressions,
    imports,
    loops,
    scopes,
)
from typedburr.analysis.walking import last_name, names_in, walk

# Code that catches one of our errors by name, or a test that expects any, breaches on purpose.
_EXPECTS_BREACH = re.compile(
    r"(Undeclared\w+|Contract|StateMutation|Input|Operator|TypedBurr)Error|[rR]aises\w*\("
)


def other(interp: Interpreter, node: ast.stmt) -> None:
    """Newer syntax. A statement that we do not know may do anything to the names in it."""
    if type(node).__name__ == "TypeAlias":
        alias: Any = node
        interp.bind(alias.name.id, UNKNOWN if alias.type_params else interp.evaluate(alias.value))
    elif type(node) is not ast.Pass:
        interp.record(NotFollowed(interp.reported_site(node), "its syntax is not known"))
        for name in names_in(node):
            interp.escape(scopes.look_up(interp, name.id))
            if type(name.ctx) is ast.Store:
                interp.bind(name.id, UNKNOWN)


def _expression(interp: Interpreter, node: ast.Expr) -> None:
    value = node.value
    if type(value) is not ast.Constant:
        expressions.evaluate_for_effect(interp, value)


def _return(interp: Interpreter, node: ast.Return) -> None:
    value = interp.evaluate(node.value) if node.value else Const(None, interp.frame.site(node))
    if interp.path.alive:
        interp.frame.outcomes.append(interp.snapshot(value))
        interp.frame.exits.append(interp.path.store.copy())
    interp.path.alive = False


def _raise(interp: Interpreter, node: ast.Raise) -> None:
    for part in (node.exc, node.cause):
        if part is not None:
            interp.escape(interp.evaluate(part))
    interp.path.fail()


def _assert(interp: Interpreter, node: ast.Assert) -> None:
    truth = branching.decide(interp, node.test)
    if (message := node.msg) is not None:
        interp.perhaps(lambda: interp.evaluate(message))
    interp.path.failures.append(interp.path.store[NOTED])
    interp.path.alive = interp.path.alive and truth is not False


def _if(interp: Interpreter, node: ast.If) -> None:
    ends: list[Store | None] = []
    tests = []
    while True:  # a loop, as elif chains nest without limit
        tests.append(node.test)
        truth = branching.decide(interp, node.test)
        if truth is True:
            interp.execute(node.body)
            break
        if truth is None and interp.path.alive:
            skipped = branching.split(interp, node.test)
            interp.execute(node.body)
            ends.append(interp.path.here())
            interp.path.go_on_from(skipped)
        if len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            node = node.orelse[0]
        else:
            interp.execute(node.orelse)
            break
    correlation.meet(interp, tests, *ends, interp.path.here())


def _match(interp: Interpreter, node: ast.Match) -> None:
    subject = interp.evaluate(node.subject)
    ends: list[Store | None] = []
    for case in node.cases:
        matches = branching.matches(subject, case.pattern, interp)
        if matches is False or not interp.path.alive:
            continue
        if matches is None:
            interp.fork()  # the cases may cover all that the subject can be
            branching.narrow(interp, node.subject)
        _bind_pattern(interp, case.pattern, subject)
        skipped = None if matches and case.guard is None else interp.path.store.copy()
        if case.guard is None or branching.decide(interp, case.guard) is not False:
            interp.execute(case.body)
            ends.append(interp.path.here())
        interp.path.go_on_from(skipped)
    correlation.meet(interp, [node.subject], *ends, interp.path.here())


def _bind_pattern(interp: Interpreter, pattern: ast.pattern, subject: Value) -> None:
    if isinstance(pattern, ast.MatchAs):
        if pattern.pattern is not None:
            _bind_pattern(interp, pattern.pattern, subject)
        if pattern.name is not None:
            interp.bind(pattern.name, subject)
        return
    if not isinstance(pattern, (ast.MatchValue, ast.MatchSingleton)):
        if (modelled := interp.behaviour(subject).match) is not None:
            modelled(interp, subject, pattern)
        interp.escape(subject)
    for inner in walk(pattern):
        if name := getattr(inner, "name", None) or getattr(inner, "rest", None):
            interp.bind(name, UNKNOWN)


def note_possible_failure(interp: Interpreter) -> None:
    """An exception may leave the innermost ``try`` with the variables as they are now."""
    failed, previous = interp.path.try_blocks[-1]
    interp.path.merge(failed, interp.path.store, previous)
    interp.path.try_blocks[-1] = TryBlock(failed, interp.path.store.copy())


@contextmanager
def _catching(interp: Interpreter, caught: Iterable[ast.expr | None]) -> Iterator[Store]:
    """Follow a block from which an exception may be caught. Gives the store at that moment."""
    expected = any(
        each is not None and _EXPECTS_BREACH.search(ast.unparse(each)) for each in caught
    )
    failed = interp.path.store.copy()
    interp.path.try_blocks.append(TryBlock(failed, interp.path.store.copy()))
    interp.path.catching += 1
    interp.path.expecting_errors += expected
    yield failed
    interp.path.catching -= 1
    interp.path.expecting_errors -= expected
    interp.path.try_blocks.pop()


def _try(interp: Interpreter, node: ast.Try | ast.TryStar) -> None:
    exits = len(interp.frame.exits)
    ends: list[Store | None] = []
    failed = interp.path.store.copy()
    if node.handlers:
        with _catching(interp, [handler.type for handler in node.handlers]) as failed:
            interp.execute(node.body)
    else:
        interp.execute(node.body)
    interp.execute(node.orelse)
    ends.append(interp.path.here())
    for handler in node.handlers:
        interp.fork()
        interp.path.go_on_from(failed.copy())
        if handler.name is not None:
            interp.bind(handler.name, UNKNOWN)
        interp.execute(handler.body)
        ends.append(interp.path.here())
    correlation.meet(interp, [], *ends)
    if node.finalbody:
        _finally(interp, node.finalbody, [failed, *interp.frame.exits[exits:]])


def _finally(interp: Interpreter, body: list[ast.stmt], leaving: list[Store]) -> None:
    """Follow the block once, from the normal path if there is one, or else from the others."""
    went_on = interp.path.alive
    if not went_on:
        interp.path.go_on_from(*leaving)
    before = interp.path.store.copy()
    interp.execute(body)
    changes = {
        key: value for key, value in interp.path.store.items() if before.get(key) is not value
    }
    for store in leaving[1:]:
        interp.path.merge(store, store | changes)
    interp.path.alive = interp.path.alive and went_on


def _with(interp: Interpreter, node: ast.With | ast.AsyncWith) -> None:
    for item in node.items:
        interp.escape(manager := interp.evaluate(item.context_expr))
        if item.optional_vars is not None:
            is_own = isinstance(manager, (Instance, Lazy, Reached)) and not interp.stack.in_action
            entered = reached(manager, ENTER) if is_own else UNKNOWN
            assignments.assign(interp, item.optional_vars, entered)
    managers = [item.context_expr for item in node.items]
    swallowing = [each for each in managers if _swallows(each)]
    if not swallowing:
        interp.execute(node.body)
        return
    with _catching(interp, swallowing) as failed:
        interp.execute(node.body)
    interp.fork()
    interp.path.go_on_from(interp.path.here(), failed)


def _swallows(manager: ast.expr) -> bool:
    name = last_name(getattr(manager, "func", None))
    return name in ("suppress", "raises", "assertRaises", "assertRaisesRegex")


def _scope(interp: Interpreter, node: ast.Global | ast.Nonlocal) -> None:
    if interp.frame.kind != "module":
        interp.frame.outer_names.update(node.names)


HANDLERS: dict[type, Callable[[Interpreter, Any], None]] = {
    ast.Expr: _expression,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.If: _if,
    ast.Match: _match,
    ast.Try: _try,
    ast.TryStar: _try,
    ast.With: _with,
    ast.AsyncWith: _with,
    ast.Global: _scope,
    ast.Nonlocal: _scope,
    ast.Assign: assignments.execute_assign,
    ast.AnnAssign: assignments.execute_annotated,
    ast.AugAssign: assignments.execute_augmented,
    ast.Delete: assignments.execute_delete,
    ast.For: loops.execute_for,
    ast.AsyncFor: loops.execute_for,
    ast.While: loops.execute_while,
    ast.Break: loops.execute_jump,
    ast.Continue: loops.execute_jump,
    ast.FunctionDef: definitions.execute_function,
    ast.AsyncFunctionDef: definitions.execute_function,
    ast.ClassDef: definitions.execute_class,
    ast.Import: imports.execute_import,
    ast.ImportFrom: imports.execute_import,
}
