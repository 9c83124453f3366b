"""The conditions on transitions."""

import ast
import builtins
import inspect
import operator
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from typing import Any, ClassVar, NoReturn, cast

from typing_extensions import TypeVar

from typedburr.analysis import conditions as grammar
from typedburr.errors import ConditionKeyError, ConditionOperatorError, GraphError, MissingKeyError
from typedburr.state import State
from typedburr.state.access import position_of, values_of
from typedburr.state.contract import Contract
from typedburr.state.view import View, open_view
from typedburr.wording import kind_in_words, listed, quoted

StateT = TypeVar("StateT", bound=State[Any], default=State[Any])
"""A State, or a generated view of one."""
Spell = Callable[[Any], str]
"""Gives the code for a value, a function or a class."""

_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
    "in": lambda value, options: value in options,
    "notin": lambda value, options: value not in options,
    "contains": operator.contains,
    "is": operator.is_,
    "isnot": operator.is_not,
}


class Condition:
    """A test of the state that sees only ``keys``. Combine them with ``&``, ``|`` and ``~``."""

    KEY: ClassVar[str] = "PROCEED"
    default: ClassVar["Condition"]
    tests_state: ClassVar[bool] = True

    def __init__(
        self, keys: Iterable[str], resolver: Callable[[State[Any]], object], name: str | None = None
    ) -> None:
        is_group = isinstance(keys, Iterable) and not isinstance(keys, str)
        given = list(keys) if is_group else []
        if not (is_group and callable(resolver) and all(isinstance(key, str) for key in given)):
            raise GraphError(
                "A condition takes a function and a list of keys",
                remedy='write lmda(lambda state: ..., ["key"])',
            )
        if inspect.iscoroutinefunction(resolver):
            remedy = "await it in an action, and test what that writes"
            raise GraphError("A condition cannot be async", remedy=remedy)
        self._resolver = resolver
        self._name = name or f"lmda_{getattr(resolver, '__name__', 'function')}_"
        self.keys = tuple(dict.fromkeys(map(str.__str__, given)))  # an enum's value
        self._contract = Contract(self._name, self.keys, (), kind="Condition")

    @staticmethod
    def when(**tests: Any) -> "Condition":
        """True if every test is: ``when(mode="chat", turns__lt=3)``.

        A key may end in ``__eq``, ``__ne``, ``__lt``, ``__lte``, ``__gt``, ``__gte``, ``__in``,
        ``__notin``, ``__contains``, ``__is`` or ``__isnot``.
        """
        return _When(tests)

    @staticmethod
    def expr(expr: str) -> "Condition":
        """True if a Python expression over the state's keys is: ``expr("len(items) > limit")``.

        It is for the programmer's own text: the allow-list is no sandbox.
        """
        if not isinstance(expr, str):
            problem = f"expr() takes a string, not {kind_in_words(expr)}"
            raise GraphError(problem, remedy="put the expression in quotes, or use lmda()")
        return _expression(expr)

    @staticmethod
    def lmda(resolver: Callable[[StateT], object], state_keys: Iterable[str]) -> "Condition":
        """True if ``resolver`` says so, given a State with just ``state_keys``."""
        return Condition(state_keys, cast(Any, resolver))

    @property
    def name(self) -> str:
        return self._name

    @property
    def reads(self) -> list[str]:
        return list(self.keys)

    @property
    def resolver(self) -> Callable[[State[Any]], bool]:
        return lambda state: bool(self.holds(state))

    def holds(self, state: State[Any]) -> object:
        """Something true if the condition is."""
        if type(state) is View:  # within an action, its keys have to be the action's too
            state = state.subset(*self.keys)
        return self._resolver(open_view(state, self._contract, position_of(state)))

    def code(self, spell: Spell) -> str:
        """The Python that makes it again."""
        return f"typedburr.lmda({spell(self._resolver)}, {self.reads})"

    def run(self, state: State[Any]) -> dict[str, bool]:
        return {self.KEY: bool(self.holds(state))}

    def __and__(self, other: "Condition") -> "Condition":
        return _Combined(all, "&", self, other) if tests_state(other) else NotImplemented

    def __or__(self, other: "Condition") -> "Condition":
        return _Combined(any, "|", self, other) if tests_state(other) else NotImplemented

    def __invert__(self) -> "Condition":
        return _Not(self)

    def __bool__(self) -> NoReturn:
        raise ConditionOperatorError(
            "A condition has no truth value, so and, or and not would drop a test",
            remedy="combine conditions with &, | and ~, as in when(a=1) & ~when(b=2)",
        )

    def __repr__(self) -> str:
        return f"condition: {self.name}"

    def _look_up(self, state: State[Any], key: str) -> Any:
        """The slow way to a key: it is a position key, or missing."""
        try:
            return state[key]
        except MissingKeyError as missing:
            error = ConditionKeyError(*missing.args)
            vars(error).update(vars(missing))
        if key.rpartition("__")[0] in values_of(state):
            error.suggestion = None
            error.remedy = f"the operators of when() are {listed(grammar.OPERATORS)}"
        raise error


class _When(Condition):
    def __init__(self, tests: dict[str, Any]) -> None:
        self._given = tests
        self._tests = []
        keys = {}
        for keyword, operand in tests.items():
            key, suffix = grammar.split_keyword(keyword)
            if suffix in ("in", "notin") and not isinstance(operand, Container):
                problem = f"when({keyword}=...) needs a list or another container"
                raise GraphError(problem, key=key, remedy=f"write {keyword}=[...]")
            self._tests.append((key, _OPERATIONS[suffix], operand))
            keys[key] = keyword
        self.keys = tuple(keys)

    @property
    def name(self) -> str:
        names = []
        for keyword, operand in self._given.items():
            key, suffix = grammar.split_keyword(keyword)
            shown = operand if suffix == "eq" else repr(operand)
            names.append(f"{key}{grammar.OPERATORS[suffix]}{shown}")
        return ", ".join(sorted(names))

    def holds(self, state: State[Any]) -> object:
        values = values_of(state)
        for key, operation, operand in self._tests:
            if not operation(values[key] if key in values else self._look_up(state, key), operand):
                return False
        return True

    def code(self, spell: Spell) -> str:
        tests = [
            f"{key}={spell(operand)}" if key.isidentifier() else f"**{{{key!r}: {spell(operand)}}}"
            for key, operand in self._given.items()
        ]
        return f"typedburr.when({', '.join(tests)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _When, (self._given,)


class _Expression(Condition):
    def __init__(self, text: str) -> None:
        try:
            parsed = grammar.parse_expression(text)
            self._function = _compile(parsed)
        except (grammar.RefusedExpression, SyntaxError, RecursionError) as refusal:
            raise GraphError(
                f"expr({quoted(text[:200])}) is refused: {refusal}",
                remedy="use lmda(function, keys) for what an expression cannot say",
            ) from None
        self._name = text
        self.keys = parsed.keys

    def holds(self, state: State[Any]) -> object:
        values = values_of(state)
        arguments = []
        for key in self.keys:  # a comprehension would cost a call
            arguments.append(values[key] if key in values else self._look_up(state, key))
        return self._function(*arguments)

    def code(self, spell: Spell) -> str:
        return f"typedburr.expr({self._name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _Expression, (self._name,)


_expression = lru_cache(maxsize=1024)(_Expression)


def _compile(expression: grammar.Expression) -> Callable[..., object]:
    """A function of the expression's keys."""
    tree: Any = ast.parse(f"lambda {', '.join(expression.keys)}: 0", mode="eval")
    tree.body.body = expression.tree
    names = {grammar.BUILTIN_PREFIX + name: getattr(builtins, name) for name in grammar.BUILTINS}
    function: Callable[..., object] = eval(
        compile(tree, "<expr>", "eval"), {"__builtins__": {}, **names}
    )
    return function


class _Combined(Condition):
    def __init__(
        self, combine: Callable[[Iterable[object]], bool], symbol: str, *operands: Condition
    ) -> None:
        self.combine = combine
        self.operands: list[Condition] = []
        names = []
        for operand in operands:
            if isinstance(operand, _Combined) and operand.combine is combine:
                self.operands += operand.operands  # a & b & c stays flat
                names.append(operand.name)
            else:
                self.operands.append(operand)
                names.append(grouped(operand))
        self._name = f" {symbol} ".join(names)
        self.keys = tuple(dict.fromkeys(key for operand in operands for key in operand.keys))

    def holds(self, state: State[Any]) -> object:
        return self.combine(operand.holds(state) for operand in self.operands)

    def code(self, spell: Spell) -> str:
        symbol = " & " if self.combine is all else " | "
        return f"({symbol.join(operand.code(spell) for operand in self.operands)})"


class _Not(Condition):
    def __init__(self, operand: Condition) -> None:
        self._operand = operand
        self._name = f"~{grouped(operand)}"
        self.keys = operand.keys

    def holds(self, state: State[Any]) -> object:
        return not self._operand.holds(state)

    def code(self, spell: Spell) -> str:
        return f"~{self._operand.code(spell)}"


def grouped(condition: Condition) -> str:
    return f"({condition.name})" if isinstance(condition, _Combined) else condition.name


class _Default(Condition):
    def __init__(self) -> None:
        self._name = "default"
        self.keys = ()

    def holds(self, state: State[Any]) -> object:
        return True

    def code(self, spell: Spell) -> str:
        return "typedburr.default"

    def __reduce__(self) -> str:
        return "default"


def tests_state(condition: object) -> bool:
    return isinstance(condition, Condition) and condition.tests_state


when = Condition.when
expr = Condition.expr
lmda = Condition.lmda
default: Condition = _Default()
"""Always true: the way out when no earlier transition is taken."""
Condition.default = default
