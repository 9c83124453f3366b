"""How a library's objects and functions are described to the interpreter."""

import ast
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.values import Arguments, Entries, Items

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.core.machine import Interpreter

Handler = Callable[["Interpreter", Arguments, ast.AST], Value]
"""What a call of a library's function gives."""

MethodHandler = Callable[["Interpreter", Any, str, Arguments, ast.Call], Value | None]
"""The same for a method, by its receiver and name. ``None`` leaves the call to Python's rules."""


@dataclass(frozen=True, slots=True)
class Behaviour:
    """What one type of value does under each operation. Where it says nothing, it is unknown.

    Each function takes the interpreter and the value first, and most take the node last.
    """

    attribute: "Callable[[Interpreter, Any, str, ast.AST], Value | None] | None" = None
    set_attribute: "Callable[[Interpreter, Any, str, Value, ast.AST], None] | None" = None
    item: "Callable[[Interpreter, Any, Value, ast.AST], Value | None] | None" = None
    set_item: "Callable[[Interpreter, Any, Value, ast.AST], None] | None" = None
    """Also for ``del``."""
    contains: "Callable[[Interpreter, Any, Value, ast.AST], bool | None] | None" = None
    iterate: "Callable[[Interpreter, Any], Items] | None" = None
    entries: "Callable[[Interpreter, Any], Entries | None] | None" = None
    """What ``**`` gives."""
    call: "Callable[[Interpreter, Any, Arguments, ast.AST], Value] | None" = None
    decorate: "Callable[[Interpreter, Any, Value], Value | None] | None" = None
    method: MethodHandler | None = None
    match: "Callable[[Interpreter, Any, ast.pattern], None] | None" = None
    compared: "Callable[[Interpreter, Any, Value, ast.AST], None] | None" = None
    """It is tested for being equal to the other value."""
    is_instance: "Callable[[Interpreter, Any, str], Value] | None" = None
    """What a variable holds where ``isinstance`` has found it to be of this builtin type."""
    augment: "Callable[[Interpreter, Any, Value, ast.AugAssign], Value] | None" = None
    """The new value of a variable that holds it, after ``+=`` or the like."""
    annotate: "Callable[[Interpreter, Any, ast.expr], Value] | None" = None
    """What a variable with this annotation holds when it is given the value."""
    copy: "Callable[[Interpreter, Any, bool, ast.AST], Value | None] | None" = None
    """``copy.copy``, or with ``True`` ``copy.deepcopy``."""
    escape: "Callable[[Interpreter, Any, bool], None] | None" = None
    """Unknown code gets it. With ``True``, that code only looks."""


NO_BEHAVIOUR = Behaviour()


@dataclass(frozen=True, slots=True)
class Models:
    """All that the interpreter knows of libraries, beyond Python's own."""

    behaviours: Mapping[type[Value], Behaviour]
    functions: Mapping[str, Handler]
    """By their dotted names."""
    recorded_calls: Collection[str]
    """The functions whose result is simply the call and its arguments, a ``LibraryCall``."""
    methods: Mapping[str, MethodHandler]
    """By their names, the methods that mean something on a receiver with no behaviour."""
    has_method: Callable[[str], bool]
    """Whether a modelled object may have this method, so that a lazy value is worked out for it."""
    attributes: Collection[str]
    """The attributes for which it is."""
    may_be_tracked: "Callable[[Interpreter, Value, Value], bool]"
    """Whether a call of the first value is worth following for the second, a lazy argument."""
    result_dropped: "Callable[[Interpreter, Value, Arguments, int, ast.Call], None]"
    """Is told a call's unused result, its arguments, and the recorder's mark before it."""
