"""The calls that an interpreter is following."""

import ast
from dataclasses import dataclass, field

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.values import Function


@dataclass(slots=True)
class CallStack:
    functions: list[Function] = field(default_factory=list)
    checked: ast.AST | None = None
    """The function that this interpreter was started on, if it was started on one."""
    in_action: bool = False
    """Whether that function is given the state of an action."""
    in_trial: bool = False
    """Whether the action is followed to learn where it leaves ``None`` in its keys."""
    initialising: Class | None = None
    """The class whose ``__init__`` is followed to learn its attributes."""
    helper_call: Site | None = None
    """The call that left the code being checked, while a helper runs."""
    helper: Function | None = None
    """The innermost helper. A closure is none: it counts as part of the function around it."""
    results: dict[object, Value] = field(default_factory=dict)
    """The results of helpers under the current ``helper_call``, by their arguments."""

    def recurs(self, function: Function) -> bool:
        """Whether ``function`` has called itself already."""
        return sum(each.node is function.node for each in self.functions) > 1
