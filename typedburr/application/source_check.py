"""The static check of each action's source that ``build()`` makes."""

import inspect
import linecache
import sys
from collections.abc import Iterable
from dataclasses import replace
from types import CodeType
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from typedburr.actions import Input, Result
from typedburr.actions.functions import FunctionAction, ModelAction
from typedburr.actions.plan import Plan
from typedburr.analysis import facts
from typedburr.analysis.rules import undeclared_read, undeclared_write
from typedburr.errors import ContractError, UndeclaredReadError, UndeclaredWriteError

if TYPE_CHECKING:
    from typedburr.analysis.project import Module

_ERRORS = ((undeclared_read, UndeclaredReadError), (undeclared_write, UndeclaredWriteError))

_Breach = tuple[type[ContractError], facts.Finding]
_verdicts: "WeakKeyDictionary[CodeType | type, dict[object, _Breach | None]]" = WeakKeyDictionary()
"""For each function or class, what was found under each contract that it has been given."""


def check_sources(plans: Iterable[Plan]) -> None:
    """Raise for the first certain breach. An action without source is left to the run time."""
    reader = None
    for plan in plans:
        origin = _origin(plan)
        if origin is None:
            continue
        verdicts = _verdicts.get(origin) or _verdicts.setdefault(origin, {})
        # Equal code in two files is one key, though its globals differ.
        path = getattr(origin, "co_filename", None)
        case = plan.contract.reads, plan.contract.writes, type(plan.action) is ModelAction, path
        if case not in verdicts:
            reader = reader or _Reader()
            verdicts[case] = reader.first_breach(plan, origin)
        if (breach := verdicts[case]) is not None:
            raise _error(plan.name, *breach)


def _origin(plan: Plan) -> CodeType | type | None:
    action = plan.action
    if not isinstance(action, FunctionAction):
        return None if type(action) in (Input, Result) else type(action)
    function = inspect.unwrap(action.fn) if hasattr(action.fn, "__wrapped__") else action.fn
    return getattr(function, "__code__", None)


def _error(name: str, kind: type[ContractError], finding: facts.Finding) -> ContractError:
    error = kind(
        finding.problem,
        action=name,
        key=finding.key,
        suggestion=finding.suggestion,
        remedy=finding.remedy,
    )
    if finding.site is not None:
        error.add_note(f"Found by build(), at {finding.site.source.path}:{finding.site.line}")
    return error


class _Reader:
    """Reads the modules that are loaded, once for all the actions of one ``build()``."""

    def __init__(self) -> None:
        from typedburr.analysis.project import Project

        self._project = Project(self._resolve)
        self._package = ""
        self._modules: dict[tuple[str, str], Module | None] = {}

    def _resolve(self, name: str) -> facts.Source | None:
        from typedburr.analysis.project import is_own

        path = getattr(sys.modules.get(name), "__file__", None)
        stdlib = name.partition(".")[0] in sys.stdlib_module_names
        return (
            _source(name, path)
            if path and not stdlib and is_own(path, name, self._package)
            else None
        )

    def _module(self, name: str, path: str) -> "Module | None":
        if (name, path) not in self._modules:
            source = _source(name, path)
            try:
                self._modules[name, path] = source and self._project.add(source)
            except SyntaxError:
                self._modules[name, path] = None
        self._package = name
        return self._modules[name, path]

    def _facts(self, plan: Plan, origin: CodeType | type) -> facts.ActionFacts | None:
        from typedburr.analysis import check

        if isinstance(origin, type):
            path = getattr(sys.modules.get(origin.__module__), "__file__", None)
            module = self._module(origin.__module__, path or "")
            return module and check.class_facts(module, origin.__qualname__)
        name = getattr(getattr(plan.action, "fn", None), "__module__", None) or ""
        module = self._module(name, origin.co_filename)
        model_style = isinstance(plan.action, ModelAction)
        return module and check.function_facts(
            module, origin.co_name, origin.co_firstlineno, model_style=model_style
        )

    def first_breach(self, plan: Plan, origin: CodeType | type) -> _Breach | None:
        from typedburr.analysis.suppression import Suppressions

        try:
            found = self._facts(plan, origin)
        except RecursionError:
            return None
        if found is None:
            return None
        contract = plan.contract
        declared = facts.Declaration(facts.names(contract.reads), facts.names(contract.writes))
        for rule, kind in _ERRORS:
            for finding in rule.on_action(replace(found, declaration=declared)):
                if finding.site and not finding.inferred:
                    if not Suppressions(finding.site.source).cover(finding):
                        return kind, finding
        return None


def _source(name: str, path: str) -> facts.Source | None:
    linecache.checkcache(path)
    lines = linecache.getlines(path)
    return facts.Source(name, path, "".join(lines)) if lines else None
