"""What a test or a pattern says of a value's type. mypy works that out, on a stand-in variable."""

from collections.abc import Callable

from mypy.checker import TypeChecker
from mypy.meet import narrow_declared_type
from mypy.nodes import (
    AssignmentExpr,
    CallExpr,
    ComparisonExpr,
    Expression,
    IndexExpr,
    MemberExpr,
    NameExpr,
    Var,
)
from mypy.patterns import Pattern
from mypy.types import Type, UninhabitedType


def subject_of(test: Expression, is_wanted: Callable[[Expression], bool]) -> Expression | None:
    """The wanted value that ``test`` is about: itself, an operand or a first argument.

    A test of a value's attribute or item counts, since that can pick a member of a union.
    """
    for part in [test, *_operands(test)]:
        while not is_wanted(part) and (inner := _inner(part)) is not None:
            part = inner
        if is_wanted(part):
            return part
    return None


def _operands(test: Expression) -> list[Expression]:
    if isinstance(test, ComparisonExpr):
        return test.operands
    return test.args[:1] if isinstance(test, CallExpr) else []


def _inner(node: Expression) -> Expression | None:
    match node:
        case AssignmentExpr(value=inner) | MemberExpr(expr=inner) | IndexExpr(base=inner):
            return inner
    return None


def after_test(
    checker: TypeChecker, test: Expression, subject: Expression, given: Type, outcome: bool
) -> Type:
    """The type of ``subject``, which was ``given``, once ``test`` has had this outcome."""
    stand_in = NameExpr("subject")
    stand_in.node = Var(stand_in.name, given)

    def replaced(node: Expression) -> Expression:
        copy: Expression
        match node:
            case _ if node is subject:
                return stand_in
            case AssignmentExpr():
                return replaced(node.value)
            case MemberExpr() if subject_of(node, lambda each: each is subject):
                copy = MemberExpr(replaced(node.expr), node.name)
            case IndexExpr() if subject_of(node, lambda each: each is subject):
                copy = IndexExpr(replaced(node.base), node.index)
            case ComparisonExpr() if node is test:
                copy = ComparisonExpr(node.operators, list(map(replaced, node.operands)))
            case CallExpr() if node is test:
                arguments = [replaced(node.args[0]), *node.args[1:]]
                copy = CallExpr(node.callee, arguments, node.arg_kinds, node.arg_names)
            case _:
                return node
        checker.store_type(copy, checker.lookup_type(node))
        return copy

    with checker.msg.filter_errors(filter_deprecated=True), checker.local_type_map:
        checker.store_type(stand_in, given)
        types = checker.find_isinstance_check(replaced(test))[not outcome]
    if types is None:  # how mypy 1.x says that the branch is never taken
        return UninhabitedType()
    return narrow_declared_type(given, types.get(stand_in, given))


def after_pattern(checker: TypeChecker, pattern: Pattern, given: Type, outcome: bool) -> Type:
    with checker.msg.filter_errors(filter_deprecated=True), checker.local_type_map:
        found = checker.pattern_checker.accept(pattern, given)
    return narrow_declared_type(given, found.type if outcome else found.rest_type)
