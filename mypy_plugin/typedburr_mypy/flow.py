"""The paths through a function, as a graph that is walked backwards from an expression.

mypy forgets all that it knew of ``state["key"]`` when ``state`` is assigned, and learns nothing
from a test of ``state.get("key")``. ``narrowing`` works both out on this graph.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from mypy import nodes
from mypy.nodes import Block, Expression, FuncDef, Statement
from mypy.patterns import Pattern
from mypy.server.subexpr import get_subexpressions


@dataclass(eq=False)
class Join:
    """Where paths meet. With none, it cannot be reached."""

    paths: list["Point"] = field(default_factory=list)


class Start:
    """Before the first statement."""


@dataclass(eq=False)
class Entry:
    """The start of a function, where its parameters get their values."""

    before: "Point"
    function: FuncDef


@dataclass(eq=False)
class Binding:
    before: "Point"
    target: Expression
    value: Expression
    is_whole: bool
    """Whether the target gets ``value`` itself, and not an item of it."""


@dataclass(eq=False)
class Test:
    """The start of a branch. ``test`` has no ``and``, ``or`` or ``not`` at its top."""

    before: "Point"
    test: Expression
    outcome: bool


@dataclass(eq=False)
class Case:
    before: "Point"
    subject: Expression
    pattern: Pattern
    outcome: bool


@dataclass(eq=False)
class Call:
    """After a statement that is a call, which may be one that never returns."""

    before: "Point"
    call: Expression


Point = Join | Start | Entry | Binding | Test | Case | Call


class Flow:
    """Of a function with all that is nested in it, or of a module without its functions."""

    def __init__(self, scope: FuncDef | nodes.MypyFile) -> None:
        self.before: dict[Expression, Point] = {}
        """The point at which each expression is evaluated."""
        self.subscripts: dict[Expression, Expression] = {}
        """The ``b`` of each ``a[b]``, by the ``a``."""
        self.targets: set[Expression] = set()
        """What is assigned to."""
        self.has_loops = False
        self._in_function = isinstance(scope, FuncDef)
        self._loops: list[tuple[Join, Join]] = []
        """Where ``continue`` and ``break`` lead, for each open loop."""
        self.bindings: list[Binding] = []
        self._run([scope] if isinstance(scope, FuncDef) else scope.defs, Start())

    def parts_given_to(self, variable: nodes.NameExpr) -> list[Expression]:
        """All parts of the expressions that are assigned to it."""
        return [part for value in self._values[variable.node] for part in get_subexpressions(value)]

    @cached_property
    def _values(self) -> dict[object, list[Expression]]:
        values: dict[object, list[Expression]] = defaultdict(list)
        for each in self.bindings:
            if isinstance(each.target, nodes.NameExpr):
                values[each.target.node].append(each.value)
        return values

    def _block(self, block: Block | None, at: Point) -> Point:
        if block is None:
            return at
        return Join() if block.is_unreachable else self._run(block.body, at)

    def _run(self, statements: Sequence[Statement], at: Point) -> Point:
        for statement in statements:
            at = self._statement(statement, at)
        return at

    def _statement(self, node: Statement, at: Point) -> Point:
        match node:
            case nodes.AssignmentStmt():
                at = self._evaluate([node.rvalue, *node.lvalues], at)
                for target in node.lvalues:
                    at = self._bind(target, node.rvalue, at)
            case nodes.OperatorAssignmentStmt():
                at = self._evaluate([node.lvalue, node.rvalue], at)
            case nodes.ExpressionStmt():
                at = Call(self._evaluate([node.expr], at), node.expr)
            case nodes.ReturnStmt() | nodes.RaiseStmt():
                self._evaluate([node.expr], at)
                return Join()
            case nodes.ContinueStmt() | nodes.BreakStmt() if self._loops:
                self._loops[-1][isinstance(node, nodes.BreakStmt)].paths.append(at)
                return Join()
            case nodes.AssertStmt():
                at, failed = _branches(node.expr, self._evaluate([node.expr], at))
                self._evaluate([node.msg], failed)
            case nodes.IfStmt():
                return self._if(node, at)
            case nodes.WhileStmt() | nodes.ForStmt():
                return self._loop(node, at)
            case nodes.TryStmt():
                return self._try(node, at)
            case nodes.MatchStmt():
                return self._match(node, at)
            case nodes.WithStmt():
                for manager, name in zip(node.expr, node.target, strict=True):
                    at = self._evaluate([manager], at)
                    at = self._bind(name, manager, at, is_whole=False) if name else at
                return self._block(node.body, at)
            case nodes.ClassDef():
                self._block(node.defs, at)
            case nodes.Decorator():
                self._statement(node.func, at)
            case nodes.OverloadedFuncDef():
                self._run([*node.items, *filter(None, [node.impl])], at)
            case FuncDef() if self._in_function:
                self._block(node.body, Entry(at, node))
            case nodes.DelStmt():
                at = self._evaluate([node.expr], at)
        return at

    def _if(self, node: nodes.IfStmt, at: Point) -> Point:
        ends = []
        for test, body in zip(node.expr, node.body, strict=True):
            taken, at = _branches(test, self._evaluate([test], at))
            ends.append(self._block(body, taken))
        return Join([*ends, self._block(node.else_body, at)])

    def _loop(self, node: nodes.WhileStmt | nodes.ForStmt, at: Point) -> Point:
        top, after, self.has_loops = Join(), Join(), True
        if isinstance(node, nodes.WhileStmt):
            entered, exhausted = _branches(node.expr, self._evaluate([node.expr], top))
        else:
            at = self._evaluate([node.expr], at)
            entered, exhausted = self._bind(node.index, node.expr, top, is_whole=False), top
        self._loops.append((top, after))
        top.paths.extend([at, self._block(node.body, entered)])
        self._loops.pop()
        after.paths.append(self._block(node.else_body, exhausted))
        return after

    def _try(self, node: nodes.TryStmt, at: Point) -> Point:
        first = len(self.bindings)
        completed = self._block(node.body, at)
        failed = Join([at, *self.bindings[first:]])
        ends = [self._block(each, failed) for each in node.handlers]
        after = Join([*ends, self._block(node.else_body, completed)])
        # An expression keeps its first point, so those in `finally` allow for an exception.
        self._block(node.finally_body, Join([at, *self.bindings[first:]]))
        return self._block(node.finally_body, after)

    def _match(self, node: nodes.MatchStmt, at: Point) -> Point:
        at, ends = self._evaluate([node.subject], at), []
        for pattern, guard, body in zip(node.patterns, node.guards, node.bodies, strict=True):
            taken: Point = Case(at, node.subject, pattern, True)
            at = Case(at, node.subject, pattern, False)
            if guard is not None:
                taken, refused = _branches(guard, self._evaluate([guard], taken))
                at = Join([at, refused])
            ends.append(self._block(body, taken))
        return Join([*ends, at])

    def _bind(
        self, target: Expression, value: Expression, at: Point, *, is_whole: bool = True
    ) -> Point:
        if not isinstance(target, (nodes.TupleExpr, nodes.ListExpr)):
            self.targets.add(target)
            self.bindings.append(Binding(at, target, value, is_whole))
            return self.bindings[-1]
        values = value.items if is_whole and isinstance(value, nodes.TupleExpr) else []
        paired = len(values) == len(target.items)
        for index, item in enumerate(target.items):
            at = self._bind(item, values[index] if paired else value, at, is_whole=paired)
        return at

    def _evaluate(self, expressions: Iterable[Expression | None], at: Point) -> Point:
        """Note the point of each part of the expressions, and give the point after them."""
        after = at
        for part in (part for each in expressions if each for part in get_subexpressions(each)):
            if part not in self.before:
                self.before[part] = at
                self._evaluate_branches(part, at)
            if isinstance(part, nodes.AssignmentExpr):
                after = self._bind(part.target, part.value, after)
            elif isinstance(part, nodes.IndexExpr):
                self.subscripts[part.base] = part.index
        return after

    def _evaluate_branches(self, node: Expression, at: Point) -> None:
        """The parts of ``node`` that are evaluated only after a test."""
        match node:
            case nodes.OpExpr(op="and" | "or"):
                true, false = _branches(node.left, self._evaluate([node.left], at))
                self._evaluate([node.right], true if node.op == "and" else false)
            case nodes.ConditionalExpr():
                true, false = _branches(node.cond, self._evaluate([node.cond], at))
                self._evaluate([node.if_expr], true)
                self._evaluate([node.else_expr], false)
            case nodes.GeneratorExpr():
                self._evaluate([node.left_expr], self._clauses(node, at))
            case nodes.DictionaryComprehension():
                self._evaluate([node.key, node.value], self._clauses(node, at))

    def _clauses(
        self, node: nodes.GeneratorExpr | nodes.DictionaryComprehension, at: Point
    ) -> Point:
        for index, items, tests in zip(node.indices, node.sequences, node.condlists, strict=True):
            at = self._bind(index, items, self._evaluate([items], at), is_whole=False)
            for test in tests:
                at, _ = _branches(test, self._evaluate([test], at))
        return at


def _branches(test: Expression, at: Point) -> tuple[Point, Point]:
    """The points at which ``test`` has been found true, and false."""
    match test:
        case nodes.UnaryExpr(op="not"):
            true, false = _branches(test.expr, at)
            return false, true
        case nodes.OpExpr(op="and"):
            left_true, left_false = _branches(test.left, at)
            true, false = _branches(test.right, left_true)
            return true, Join([left_false, false])
        case nodes.OpExpr(op="or"):
            left_true, left_false = _branches(test.left, at)
            true, false = _branches(test.right, left_false)
            return Join([left_true, true]), false
        case nodes.NameExpr(fullname="builtins.True") | nodes.IntExpr(value=1):
            return at, Join()
        case nodes.NameExpr(fullname="builtins.False") | nodes.IntExpr(value=0):
            return Join(), at
    return Test(at, test, True), Test(at, test, False)
