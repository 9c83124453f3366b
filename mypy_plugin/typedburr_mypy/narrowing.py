"""What is known about one key of a State: from ``requires``, from tests and from writes.

A query starts at an expression and walks the function's ``Flow`` backwards, through the States
that this one was derived from, to the action's parameter. A State, its ``data`` and the model of a
model-style action are all followed alike.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import cast

from mypy import nodes
from mypy.checker import TypeChecker
from mypy.literals import literal_hash
from mypy.meet import is_overlapping_types, narrow_declared_type
from mypy.nodes import CallExpr, Expression, FuncDef, MemberExpr, NameExpr
from mypy.server.subexpr import get_subexpressions
from mypy.typeops import make_simplified_union
from mypy.types import (
    Instance,
    NoneType,
    ProperType,
    Type,
    TypedDictType,
    UninhabitedType,
    get_proper_type,
)

from typedburr.analysis.api import DERIVING
from typedburr.analysis.reports.declared import Contract
from typedburr_mypy import branches, fields, flow
from typedburr_mypy.unions import after_write, harmless_part, is_never, may_be_none, without_none


@dataclass(frozen=True)
class Known:
    type: Type
    """Of the key's value, if the key is there."""
    is_present: bool = False
    contract: Contract | None = None
    """Of the action whose State this one comes from."""
    is_traced: bool = True
    """Whether every write to the key since that action's start is in sight, and every test."""


_UNREACHABLE = Known(UninhabitedType(), is_present=True)


@dataclass
class Scope:
    """One check of a function, or of a module's top level."""

    checker: TypeChecker
    paths: flow.Flow
    text_of: Callable[[Expression], str | None]
    """The key that an expression stands for."""
    contract_of: Callable[[FuncDef], Contract | None]
    tested: dict[tuple[flow.Point, str, Known], Known] = field(default_factory=dict)
    """What each test made of what was known before it."""


class Query:
    def __init__(self, scope: Scope, model: fields.Model, key: str, declared: Type) -> None:
        self._scope, self._model, self._key = scope, model, key
        self._declared = Known(declared)
        self._answers: dict[tuple[object, flow.Point], Known] = {}
        self._first_answers: dict[tuple[object, flow.Point], Known] = {}

    def answer(self, state: Expression) -> Known:
        """Two passes: the first takes a loop's way back to be closed, and the second opens it."""
        known = self._of(state)
        if not self._scope.paths.has_loops:
            return known
        self._first_answers, self._answers = self._answers, {}
        return self._of(state)

    def _of(self, state: Expression) -> Known:
        match state:
            case MemberExpr(name="data") if self._is_state(state.expr):
                return self._of(state.expr)
            case nodes.AssignmentExpr(value=inner) | nodes.AwaitExpr(expr=inner):
                return self._of(inner)
            case CallExpr(analyzed=nodes.CastExpr(expr=inner)) if self._is_state(inner):
                return self._of(inner)
            case nodes.ConditionalExpr():
                return _joined([self._of(state.if_expr), self._of(state.else_expr)])
            case CallExpr(callee=MemberExpr(name=method, expr=source)) if (
                method in DERIVING or method == "model_copy"
            ) and (isinstance(source, CallExpr) or self._is_state(source)):
                return self._derived(method, state, self._of(source))
            case CallExpr():
                return self._returned_by(state)
        at = self._scope.paths.before.get(state)
        if at is None or literal_hash(state) is None:
            return self._declared
        known = self._at(state, at)
        # Any call may give `app.state` a new value, so that a test of it proves less.
        return known if isinstance(state, NameExpr) else self._loosened(known)

    def _type_of(self, node: Expression) -> Type | None:
        """``None`` for code that mypy has yet to check, which a loop leads back from."""
        if isinstance(node, NameExpr) and node.fullname == "builtins.None":
            return NoneType()
        return self._scope.checker.lookup_type_or_none(node)

    def _is_state(self, node: Expression) -> bool:
        """Whether it is a State with the query's model, or that model."""
        found = self._type_of(node)
        if found is None and isinstance(node, NameExpr) and isinstance(node.node, nodes.Var):
            found = node.node.type
        return found is not None and self._model in (fields.model_of(found), fields.as_model(found))

    # Derived States

    def _derived(self, method: str, call: CallExpr, known: Known) -> Known:
        for name, kind, value in zip(call.arg_names, call.arg_kinds, call.args, strict=True):
            if method == "merge" or (method, name) == ("model_copy", "update"):
                known = self._merged(known, value)
            elif method == "update" and kind is nodes.ARG_STAR2:
                known = self._merged(known, value)
            elif method == "update" and name == self._key:
                known = self._written(known, self._type_of(value))
            elif method in ("append", "extend", "increment") and name == self._key:
                known = replace(known, type=without_none(self._declared.type), is_present=True)
            elif method == "wipe" and self._lists_key(value) is not (name == "keep"):
                known = replace(known, is_present=False, is_traced=False)
        if method == "subset" and self._key not in map(self._scope.text_of, call.args):
            return replace(known, is_present=False, is_traced=False)
        return self._perhaps_written(known) if method == "apply_operation" else known

    def _lists_key(self, keys: Expression) -> bool | None:
        if not isinstance(keys, (nodes.ListExpr, nodes.TupleExpr, nodes.SetExpr)):
            return None
        texts = set(map(self._scope.text_of, keys.items))
        return True if self._key in texts else None if None in texts else False

    def _merged(self, known: Known, mapping: Expression) -> Known:
        if isinstance(mapping, nodes.DictExpr):
            for key, value in mapping.items:
                if key is None:
                    known = self._merged(known, value)
                elif (text := self._scope.text_of(key)) is None:
                    known = self._perhaps_written(known)
                elif text == self._key:
                    known = self._written(known, self._type_of(value))
            return known
        given = get_proper_type(self._type_of(mapping))
        if not isinstance(given, TypedDictType):
            written = self._perhaps_written(known)
            if may_be_none(known.type) or _may_hold_none(given):
                return written
            return replace(written, type=without_none(written.type))
        if self._key not in given.items:
            return known
        written = self._written(known, given.items[self._key])
        return written if self._key in given.required_keys else _joined([known, written])

    def _written(self, known: Known, value: Type | None) -> Known:
        if value is None:
            return replace(known, type=harmless_part(self._declared.type), is_present=True)
        held = after_write(self._declared.type, value)
        return replace(known, type=held, is_present=True, is_traced=True)

    def _returned_by(self, call: Expression) -> Known:
        """A helper that is given a State is taken to derive its result from that one."""
        call = call.expr if isinstance(call, nodes.AwaitExpr) else call
        given = filter(self._is_state, call.args if isinstance(call, CallExpr) else ())
        source = next(given, None)
        return self._declared if source is None else self._perhaps_written(self._of(source))

    def _perhaps_written(self, known: Known) -> Known:
        if known.contract is None:
            return known if known == _UNREACHABLE else self._declared
        if not known.contract.may_write(self._key):
            return self._loosened(known)
        return replace(self._at_start(known.contract), is_traced=False)

    def _loosened(self, known: Known) -> Known:
        """Only whether the key is there, and whether it may be ``None``."""
        declared = self._declared.type
        return replace(known, type=declared if may_be_none(known.type) else without_none(declared))

    def _at_start(self, contract: Contract | None) -> Known:
        if contract is None or not contract.may_require(self._key):
            return replace(self._declared, contract=contract)
        return Known(without_none(self._declared.type), is_present=True, contract=contract)

    # Paths

    def _at(self, state: Expression, point: flow.Point) -> Known:
        """What is known at ``point`` of the variable or attribute that ``state`` names."""
        question = literal_hash(state), point
        if question not in self._answers:
            self._answers[question] = self._first_answers.get(question, _UNREACHABLE)
            self._answers[question] = self._work_out(state, point)
        return self._answers[question]

    def _work_out(self, state: Expression, point: flow.Point) -> Known:
        match point:
            case flow.Start():
                return self._declared
            case flow.Join():
                return _joined(self._at(state, path) for path in point.paths)
            case flow.Entry(function=function) if isinstance(state, NameExpr):
                if any(each.variable is state.node for each in function.arguments):
                    return self._at_start(self._scope.contract_of(function))
            case flow.Call():
                if isinstance(get_proper_type(self._type_of(point.call)), UninhabitedType):
                    return _UNREACHABLE
            case flow.Binding(target=target):
                if _same(target, state):
                    return (self._of if point.is_whole else self._returned_by)(point.value)
                if _is_part_of(state, target):
                    return self._declared
                if point.is_whole and self._reads_key(state, target):
                    return self._written(self._at(state, point.before), self._type_of(point.value))
            case flow.Test() | flow.Case():
                return self._in_branch(state, point, self._at(state, point.before))
        return self._at(state, point.before)

    def _reads_key(self, state: Expression, node: Expression) -> bool:
        match node:
            case MemberExpr():
                return node.name == self._key and _holds_keys(node.expr, state)
            case (
                nodes.IndexExpr(base=owner, index=key)
                | CallExpr(callee=MemberExpr(name="get", expr=owner), args=[key, *_])
            ):
                return _holds_keys(owner, state) and self._scope.text_of(key) == self._key
        return False

    def _in_branch(self, state: Expression, point: flow.Test | flow.Case, known: Known) -> Known:
        test = point.test if isinstance(point, flow.Test) else point.subject
        match test:
            case nodes.ComparisonExpr(operators=["in" | "not in" as asked], operands=[key, owner]):
                if _holds_keys(owner, state) and self._scope.text_of(key) == self._key:
                    found = point.outcome == (asked == "in")
                    return replace(known, is_present=True) if found else _absent(known)
        read = branches.subject_of(test, lambda node: self._reads_key(state, node))
        if read is None or (isinstance(point, flow.Case) and read is not test):
            may_be_told = known.is_traced and may_be_none(known.type) and self._may_ask(state, test)
            return replace(known, is_traced=False) if may_be_told else known
        if not self._scope.checker.has_type(test):
            return replace(known, type=harmless_part(known.type), is_present=True)
        question = point, self._key, known
        if question not in self._scope.tested:
            self._scope.tested[question] = self._tested(point, read, known)
        return self._scope.tested[question]

    def _may_ask(self, state: Expression, test: Expression) -> bool:
        """Whether a test may be about the key after all: through variables, or in a helper."""
        parts, variables = get_subexpressions(test), set[object]()
        for part in parts:  # it grows on the way
            is_handed_on = isinstance(part, CallExpr) and any(_same(a, state) for a in part.args)
            if is_handed_on or self._reads_key(state, part):
                return True
            if isinstance(part, NameExpr) and part.node not in variables and not _same(part, state):
                variables.add(part.node)
                parts += self._scope.paths.parts_given_to(part)
        return False

    def _tested(self, point: flow.Test | flow.Case, read: Expression, known: Known) -> Known:
        checker = self._scope.checker
        default: Type = UninhabitedType()
        if isinstance(read, CallExpr) and not known.is_present:
            default = checker.lookup_type(read.args[1]) if len(read.args) > 1 else NoneType()
        given = make_simplified_union([known.type, default])
        if isinstance(point, flow.Test):
            left = branches.after_test(checker, point.test, read, given, point.outcome)
        else:
            left = branches.after_pattern(checker, point.pattern, given, point.outcome)
        may_be_default = not is_never(default) and is_overlapping_types(left, default)
        held = left if is_never(default) else narrow_declared_type(known.type, left)
        return replace(known, type=held, is_present=not may_be_default)


def _may_hold_none(mapping: ProperType | None) -> bool:
    """As in any write, a value of unknown type is taken not to be ``None``."""
    is_dict = isinstance(mapping, Instance) and mapping.type.fullname == "builtins.dict"
    return not is_dict or any(map(may_be_none, cast(Instance, mapping).args))


def _absent(known: Known) -> Known:
    return replace(known, type=UninhabitedType())


def _joined(paths: Iterable[Known]) -> Known:
    distinct = list(dict.fromkeys(paths))
    if len(distinct) == 1:
        return distinct[0]
    return Known(
        make_simplified_union([each.type for each in distinct]),
        all(each.is_present for each in distinct),
        next(filter(None, (each.contract for each in distinct)), None),
        all(each.is_traced for each in distinct),
    )


def _same(first: Expression, second: Expression) -> bool:
    return literal_hash(first) == literal_hash(second)


def _is_part_of(state: Expression, owner: Expression) -> bool:
    """As ``app.state`` is of ``app``."""
    while isinstance(state, (MemberExpr, nodes.IndexExpr)):
        state = state.expr if isinstance(state, MemberExpr) else state.base
        if _same(state, owner):
            return True
    return False


def _holds_keys(node: Expression, state: Expression) -> bool:
    """Whether ``node`` is ``state`` or its ``data``."""
    is_data = isinstance(node, MemberExpr) and node.name == "data" and _same(node.expr, state)
    return is_data or _same(node, state)
