"""Runs the static analysis on the source of live actions."""

import ast
import inspect
import linecache
import logging
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from types import CodeType

from typedburr.actions.functions import ModelAction
from typedburr.actions.plan import Plan
from typedburr.analysis import extraction, facts
from typedburr.analysis.project import Module, Project, is_own
from typedburr.analysis.rules import undeclared_read, undeclared_write
from typedburr.analysis.suppression import Suppressions

_log = logging.getLogger("typedburr")
_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.While, ast.For, ast.comprehension)


class SourceReader:
    """Reads the modules that are loaded, once for all the actions of one ``build()``."""

    def __init__(self) -> None:
        self._project = Project(self._resolve)
        self._importer = ""
        self._modules: dict[tuple[str, str], Module | None] = {}

    def first_breach(self, plan: Plan, origin: CodeType | type) -> facts.Finding | None:
        """The first certain breach of the plan's contract by its function or class."""
        try:
            found = self._facts(plan, origin)
        except RecursionError:
            return None
        except Exception:  # a fault of the analysis is no reason to refuse a program
            _log.warning("Could not check the source of action %r", plan.name, exc_info=True)
            return None
        if found is None:
            return None
        contract = plan.contract
        declared = facts.Declaration(facts.names(contract.reads), facts.names(contract.writes))
        findings = _breaches(replace(found, declaration=declared))
        if findings and _has_branches(found):
            # What chose this contract may also rule the access out, so the source has to agree.
            in_source = {(each.rule, each.key) for each in _breaches(found)}
            findings = [each for each in findings if (each.rule, each.key) in in_source]
        for finding in findings:
            if finding.site and not Suppressions(finding.site.source).cover(finding):
                return None if _is_edited(origin, finding.site.source) else finding
        return None

    def _facts(self, plan: Plan, origin: CodeType | type) -> facts.ActionFacts | None:
        if isinstance(origin, type):
            module = self._module(origin.__module__, _path_of(origin.__module__))
            return extraction.class_facts(module, origin.__qualname__) if module else None
        name = getattr(getattr(plan.action, "fn", None), "__module__", None) or ""
        module = self._module(name, origin.co_filename)
        if module is None or _shares_its_line(origin):
            return None
        model_style = isinstance(plan.action, ModelAction)
        return extraction.function_facts(
            module, origin.co_name, origin.co_firstlineno, model_style=model_style
        )

    def _module(self, name: str, path: str) -> Module | None:
        if (name, path) not in self._modules:
            source = _source(name, path)
            try:
                self._modules[name, path] = self._project.add(source) if source else None
            except SyntaxError:
                self._modules[name, path] = None
        self._importer = name
        return self._modules[name, path]

    def _resolve(self, name: str) -> facts.Source | None:
        path = _path_of(name)
        if name.partition(".")[0] in sys.stdlib_module_names:
            return None
        return _source(name, path) if is_own(path, name, self._importer) else None


def _breaches(action: facts.ActionFacts) -> list[facts.Finding]:
    findings = (*undeclared_read.on_action(action), *undeclared_write.on_action(action))
    return [finding for finding in findings if not finding.inferred]


def _has_branches(action: facts.ActionFacts) -> bool:
    accesses = (*action.effects.reads, *action.effects.writes)
    if action.site is None or any(access.inner for access in accesses):
        return True
    return any(isinstance(node, _BRANCHES) for node in ast.walk(action.site.node))


def _shares_its_line(code: CodeType) -> bool:
    """Whether ``code`` is one of several lambdas, which their line cannot tell apart."""
    line = linecache.getline(code.co_filename, code.co_firstlineno)
    return code.co_name == "<lambda>" and line.count("lambda") > 1


def _path_of(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or ""


def _source(name: str, path: str) -> facts.Source | None:
    linecache.checkcache(path)
    lines = linecache.getlines(path)
    return facts.Source(name, path, "".join(lines)) if lines else None


def _is_edited(origin: CodeType | type, source: facts.Source) -> bool:
    """Whether the file's version of the code has a name or string that the running one lacks.

    The two are not compared for equality, as test runners and tracers add to what they import.
    """
    running = {
        code.co_qualname: _words(code)
        for code in ([origin] if isinstance(origin, CodeType) else _methods(origin))
        if code.co_filename == source.path
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python gave its warnings at the import
        try:
            module = compile(source.text, source.path, "exec", dont_inherit=True)
        except SyntaxError:
            return True
    on_disk: dict[str, list[set[str]]] = {}
    for code in _nested(module):
        on_disk.setdefault(code.co_qualname, []).append(_words(code))
    return not all(
        any(words >= version for version in on_disk.get(name, [words]))
        for name, words in running.items()
    )


def _methods(cls: type) -> Iterator[CodeType]:
    for base in cls.__mro__:
        functions = filter(inspect.isfunction, vars(base).values())
        yield from (function.__code__ for function in functions)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _words(code: CodeType) -> set[str]:
    """The names and strings in ``code``. Those of a call's keywords are in a tuple."""
    words: set[str] = set()
    for each in _nested(code):
        for constant in (each.co_names, *each.co_consts):
            parts = constant if isinstance(constant, tuple) else [constant]
            words.update(part for part in parts if isinstance(part, str))
    return words
