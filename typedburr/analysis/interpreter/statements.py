"""Statements: control flow, and the simple ones that need no file of their own."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from typedburr.analysis.interpreter import (
    assignments,
    branching,
    correlation,
    definitions,
    expressions,
    imports,
    loops,
    states,
)
from typedburr.analysis.interpreter.frames import ALWAYS_READ, Store
from typedburr.analysis.interpreter.values import UNKNOWN, Const, Value
from typedburr.analysis.walking import last_name, walk

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

# Code that catches one of our errors by name, or a test that expects any, breaches on purpose.
_EXPECTS_BREACH = re.compile(
    r"(Undeclared\w+|Contract|StateMutation|TypedBurr)Error|[rR]aises\w*\("
)


def other(run: "Run", node: ast.stmt) -> None:
    """Newer syntax, of which only the ``type`` statement binds a name."""
    if type(node).__name__ == "TypeAlias":
        alias: Any = node
        run.bind(alias.name.id, UNKNOWN if alias.type_params else run.evaluate(alias.value))


def _expression(run: "Run", node: ast.Expr) -> None:
    value = node.value
    if type(value) is not ast.Constant:
        expressions.evaluate_for_effect(run, value)


def _return(run: "Run", node: ast.Return) -> None:
    value = run.evaluate(node.value) if node.value else Const(None, run.frame.site(node))
    if run.alive:
        run.frame.outcomes.append(run.snapshot(value))
        run.frame.exits.append(run.store.copy())
    run.alive = False


def _raise(run: "Run", node: ast.Raise) -> None:
    for part in (node.exc, node.cause):
        if part is not None:
            run.escape(run.evaluate(part))
    run.fail()


def _assert(run: "Run", node: ast.Assert) -> None:
    truth = branching.decide(run, node.test)
    if (message := node.msg) is not None:
        run.perhaps(lambda: run.evaluate(message))
    run.failures.append(run.store[ALWAYS_READ])
    run.alive = run.alive and truth is not False


def _if(run: "Run", node: ast.If) -> None:
    ends: list[Store | None] = []
    tests = []
    while True:  # a loop, as elif chains nest without limit
        tests.append(node.test)
        truth = branching.decide(run, node.test)
        if truth is True:
            run.execute(node.body)
            break
        if truth is None and run.alive:
            skipped = branching.split(run, node.test)
            run.execute(node.body)
            ends.append(run.here())
            run.go_on_from(skipped)
        if len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            node = node.orelse[0]
        else:
            run.execute(node.orelse)
            break
    correlation.meet(run, tests, *ends, run.here())


def _match(run: "Run", node: ast.Match) -> None:
    subject = run.evaluate(node.subject)
    ends: list[Store | None] = []
    for case in node.cases:
        matches = branching.matches(subject, case.pattern, run)
        if matches is False or not run.alive:
            continue
        if matches is None:
            run.fork()  # the cases may cover all that the subject can be
            branching.narrow(run, node.subject)
        _bind_pattern(run, case.pattern, subject)
        skipped = None if matches and case.guard is None else run.store.copy()
        if case.guard is None or branching.decide(run, case.guard) is not False:
            run.execute(case.body)
            ends.append(run.here())
        run.go_on_from(skipped)
    correlation.meet(run, [node.subject], *ends, run.here())


def _bind_pattern(run: "Run", pattern: ast.pattern, subject: Value) -> None:
    if isinstance(pattern, ast.MatchAs):
        if pattern.pattern is not None:
            _bind_pattern(run, pattern.pattern, subject)
        if pattern.name is not None:
            run.bind(pattern.name, subject)
        return
    if not isinstance(pattern, (ast.MatchValue, ast.MatchSingleton)):
        states.match(run, subject, pattern)
    for inner in walk(pattern):
        if name := getattr(inner, "name", None) or getattr(inner, "rest", None):
            run.bind(name, UNKNOWN)


def note_possible_failure(run: "Run") -> None:
    """An exception may leave the innermost ``try`` with the variables as they are now."""
    failed, previous = run.handlers[-1]
    run.merge(failed, run.store, previous)
    run.handlers[-1] = failed, run.store.copy()


@contextmanager
def _catching(run: "Run", caught: Iterable[ast.expr | None]) -> Iterator[Store]:
    """Follow a block from which an exception may be caught. Gives the store at that moment."""
    expected = any(
        each is not None and _EXPECTS_BREACH.search(ast.unparse(each)) for each in caught
    )
    failed = run.store.copy()
    run.handlers.append((failed, run.store.copy()))
    run.guarded += 1
    run.expects_breach += expected
    yield failed
    run.guarded -= 1
    run.expects_breach -= expected
    run.handlers.pop()


def _try(run: "Run", node: ast.Try | ast.TryStar) -> None:
    exits = len(run.frame.exits)
    ends: list[Store | None] = []
    failed = run.store.copy()
    if node.handlers:
        with _catching(run, [handler.type for handler in node.handlers]) as failed:
            run.execute(node.body)
    else:
        run.execute(node.body)
    run.execute(node.orelse)
    ends.append(run.here())
    for handler in node.handlers:
        run.fork()
        run.go_on_from(failed.copy())
        if handler.name is not None:
            run.bind(handler.name, UNKNOWN)
        run.execute(handler.body)
        ends.append(run.here())
    correlation.meet(run, [], *ends)
    if node.finalbody:
        _finally(run, node.finalbody, [failed, *run.frame.exits[exits:]])


def _finally(run: "Run", body: list[ast.stmt], leaving: list[Store]) -> None:
    """Follow the block once, from the normal path if there is one, or else from the others."""
    went_on = run.alive
    if not went_on:
        run.go_on_from(*leaving)
    before = run.store.copy()
    run.execute(body)
    changes = {key: value for key, value in run.store.items() if before.get(key) is not value}
    for store in leaving[1:]:
        run.merge(store, store | changes)
    run.alive = run.alive and went_on


def _with(run: "Run", node: ast.With | ast.AsyncWith) -> None:
    for item in node.items:
        run.escape(run.evaluate(item.context_expr))
        if item.optional_vars is not None:
            assignments.assign(run, item.optional_vars, UNKNOWN)
    managers = [item.context_expr for item in node.items]
    swallowing = [each for each in managers if _swallows(each)]
    if not swallowing:
        run.execute(node.body)
        return
    with _catching(run, swallowing) as failed:
        run.execute(node.body)
    run.fork()
    run.go_on_from(run.here(), failed)


def _swallows(manager: ast.expr) -> bool:
    name = last_name(getattr(manager, "func", None))
    return name in ("suppress", "raises", "assertRaises", "assertRaisesRegex")


def _scope(run: "Run", node: ast.Global | ast.Nonlocal) -> None:
    if run.frame.kind != "module":
        run.frame.outer_names.update(node.names)


HANDLERS: dict[type, Callable[["Run", Any], None]] = {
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
    ast.ImportFrom: imports.execute_import_from,
}
