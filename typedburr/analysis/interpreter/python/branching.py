"""Which way a test goes, where that can be told."""

import ast
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import MAYBE_NONE, NOT_NONE, UNKNOWN, Value
from typedburr.analysis.interpreter.core.frames import Store
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.path_state import MAYBE_DEAD
from typedburr.analysis.interpreter.core.recorder import TruthTested
from typedburr.analysis.interpreter.core.values import (
    Choice,
    Const,
    Entries,
    External,
    Items,
    Lazy,
    LibraryCall,
    is_none,
    may_be_none,
)
from typedburr.analysis.interpreter.python import correlation, dead_branches
from typedburr.analysis.walking import names_in


def truth(value: Value) -> bool | None:
    if type(value) is Const and not value.settable and value.enum is None:
        return bool(value.value)
    return None


def decide(interp: Interpreter, test: ast.expr) -> bool | None:
    """Evaluate ``test``. ``None`` means that both ways are to be followed."""
    outcome = truth(interp.evaluate(test))
    if outcome is None:
        narrow(interp, test)
    return outcome


def split(interp: Interpreter, test: ast.expr, outcome: bool = True) -> Store:
    """Go on where an undecided ``test`` has ``outcome``. Gives the store for the other way."""
    other = interp.path.store.copy()
    for dead in interp.path.tests.maybe_dead.get(test, ()):
        (interp.path.store if dead is outcome else other)[MAYBE_DEAD] |= {(test, dead)}
    if outcome and type(test) is ast.Call:
        _narrow_by_type(interp, test)
    return other


def _narrow_by_type(interp: Interpreter, test: ast.Call) -> None:
    match test:
        case ast.Call(ast.Name("isinstance"), [ast.Name(variable), ast.Name(kind)]):
            value = interp.path.store.get((interp.frame, variable), UNKNOWN)
            if (modelled := interp.behaviour(value).is_instance) is not None:
                interp.path.store[interp.frame, variable] = modelled(interp, value, kind)


def narrow(interp: Interpreter, test: ast.expr) -> None:
    """Forget what a test that we cannot decide may have ruled out about its variables.

    ``if key in wanted: state[key]`` does not read every key that the variable may hold.
    """
    correlation.note_test(interp, test)
    dead = interp.path.tests.maybe_dead[test] = dead_branches.outcomes(interp, test)
    # A constant stands for one of several in a loop or a helper. A dead branch is silent anyway.
    varies = (interp.path.loops or len(interp.stack.functions) > 1) and dead != {True, False}
    frame = interp.frame
    if type(test) is ast.Name:
        tested = interp.path.store.get((frame, test.id))
        if type(tested) is not Choice and tested is not MAYBE_NONE:
            return
    for node in names_in(test):
        home = frame
        while node.id not in home.names and home.kind == "comprehension" and home.parent:
            home = home.parent
        value = interp.current(interp.path.store.get((home, node.id), UNKNOWN))
        if type(value) is Choice and interp.stack.in_trial:
            correlation.forget_what_varies(interp)  # a flag, such as `found`, may go with any of it
        if type(value) is Const and varies and not value.settable:
            interp.path.store[home, node.id] = UNKNOWN
        elif type(value) is Entries and (sure := value.on_every_path()) is not None:
            interp.change(value, sure)
        elif type(value) is Entries and interp.join.keeps_none:
            entries = tuple(each._replace(value=each.value.after_test()) for each in value.entries)
            interp.change(value, replace(value, entries=entries))
        elif (after := value.after_test()) is not value:
            interp.path.store[home, node.id] = after


def compare(interp: Interpreter, node: ast.Compare) -> Value:
    left = interp.evaluate(node.left)
    outcome = None
    for operator, operand in zip(node.ops, node.comparators, strict=True):
        right = interp.evaluate(operand)
        if isinstance(operator, (ast.In, ast.NotIn)):
            outcome = _contains(interp, interp.current(right), left, node)
            if type(right) is not Const:  # that would be a test for a substring
                _note_comparison(interp, left, right, operand)
        elif isinstance(operator, (ast.Eq, ast.NotEq, ast.Is, ast.IsNot)):
            outcome = _equal(left, right)
            _note_comparison(interp, left, right, operand)
            _note_comparison(interp, right, left, node.left)
        else:
            outcome = _ordered(operator, left, right)
        if outcome is not None and isinstance(operator, (ast.NotIn, ast.NotEq, ast.IsNot)):
            outcome = not outcome
        left = right
    if outcome is None or len(node.ops) > 1:
        return UNKNOWN
    return Const(outcome, interp.frame.site(node))


def _note_comparison(interp: Interpreter, value: Value, other: Value, node: ast.AST) -> None:
    if (modelled := interp.behaviour(value).compared) is not None:
        modelled(interp, value, other, node)


def _equal(a: Value, b: Value) -> bool | None:
    if (a is NOT_NONE and is_none(b)) or (b is NOT_NONE and is_none(a)):
        return False
    if type(a) is Const and type(b) is Const and not (a.settable or b.settable):
        by_value = a.enum is b.enum or all(each.is_str for each in (a.enum, b.enum) if each)
        return a.value == b.value if by_value else None
    return None


def _ordered(operator: ast.cmpop, a: Value, b: Value) -> bool | None:
    if type(a) is Const and type(b) is Const and not (a.settable or b.settable):
        x, y = a.value, b.value
        if isinstance(x, (int, float)) and isinstance(y, (int, float)):
            outcomes = {ast.Lt: x < y, ast.LtE: x <= y, ast.Gt: x > y, ast.GtE: x >= y}
            return outcomes[type(operator)]
    return None


def _contains(interp: Interpreter, container: Value, item: Value, node: ast.AST) -> bool | None:
    if (modelled := interp.behaviour(container).contains) is not None:
        return modelled(interp, container, item, node)
    if type(container) is Items and type(item) is Const:
        found = {_equal(item, each) for each in container.items}
        if True in found or (None not in found and container.is_exact):
            return True in found
    elif type(container) is Entries and type(item) is Const and not item.settable:
        entry = next((each for each in container.entries if each.key == item.value), None)
        if entry is None:
            return False if container.rest is None else None
        return entry.certain or None
    return None


def matches(subject: Value, pattern: ast.pattern, interp: Interpreter) -> bool | None:
    if isinstance(pattern, ast.MatchAs):
        return pattern.pattern is None or matches(subject, pattern.pattern, interp)
    if isinstance(pattern, ast.MatchValue):
        value = interp.evaluate(pattern.value)
        _note_comparison(interp, subject, value, pattern)
        return _equal(subject, value)
    if isinstance(pattern, ast.MatchSingleton):
        return _equal(subject, Const(pattern.value, interp.frame.site(pattern)))
    if isinstance(pattern, ast.MatchOr):
        outcomes = {matches(subject, each, interp) for each in pattern.patterns}
        return True if True in outcomes else None if None in outcomes else False
    return False if is_none(subject) and may_be_none(subject) else None


def note_truth_test(
    interp: Interpreter, values: list[Value], operand: ast.expr, node: ast.expr
) -> None:
    """``values`` has the operands so far, of which the last is tested, and gets the others later.

    A parameter does not count: ``condition or default`` is there for when it is ``None``.
    """
    value = values[-1]
    if not isinstance(value, (LibraryCall, Lazy, External)) or interp.stack.in_action:
        return
    parameters = interp.stack.functions[-1].parameters if interp.stack.functions else []
    is_parameter = any(each.arg == getattr(operand, "id", None) for each in parameters)
    if not (is_parameter or interp.path.is_quiet):
        interp.record(TruthTested(interp.frame.site(node), value, values))


def boolean(interp: Interpreter, node: ast.BoolOp) -> Value:
    stops_on = isinstance(node.op, ast.Or)
    outcomes: list[Value] = []
    operands: list[Value] = []
    stopped = []
    for operand in node.values[:-1]:
        operands.append(value := interp.evaluate(operand))
        outcome = truth(value)
        note_truth_test(interp, operands, operand, node)
        if outcome is stops_on:
            outcomes.append(value)
            break
        if outcome is None and interp.path.alive:
            outcomes.append(UNKNOWN if stops_on and may_be_none(value) else value)
            narrow(interp, operand)
            stopped.append(split(interp, operand, not stops_on))
    else:
        operands.append(interp.evaluate(node.values[-1]))
        outcomes.append(operands[-1])
    joined = interp.join.all(map(interp.current, outcomes)) if len(outcomes) > 1 else outcomes[0]
    interp.path.go_on_from(interp.path.here(), *stopped)
    return joined


def conditional(interp: Interpreter, node: ast.expr) -> Value:
    tests: list[ast.expr] = []
    arms: list[tuple[Value, Store | None]] = []
    while isinstance(node, ast.IfExp):  # a loop, as these chain without limit
        outcome = decide(interp, node.test)
        if outcome is None and interp.path.alive:
            tests.append(node.test)
            skipped = split(interp, node.test)
            arms.append((interp.current(interp.evaluate(node.body)), interp.path.here()))
            interp.path.go_on_from(skipped)
        node = node.body if outcome else node.orelse
    arms.append((interp.current(interp.evaluate(node)), interp.path.here()))
    correlation.meet(interp, tests, *[end for _, end in arms])
    return interp.join.all(value for value, end in arms if end is not None)
