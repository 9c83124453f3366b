"""Which of a module's globals its functions change, so that their first values do not hold."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from typedburr.analysis.walking import last_name, walk

_MUTATOR = re.compile(
    "append|extend|insert|remove|pop|popitem|clear|add|discard|update|setdefault"
    r"|with_\w+|initialize_from"
)
# Any name that is not called. A search of the text spares most statements a walk of their tree.
_NAMES = re.compile(r"(?<![\w.\"'])[^\W\d]\w*+(?![(\"'])")
_GLOBALS = re.compile(r"\bglobal[ \t]+((?:[\w, \t]|\\\n)+)")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class _Body:
    """What one function does with the names in it."""

    def __init__(self, function: _Function) -> None:
        self.changed: set[str] = set()
        self.aliases: dict[str, set[str]] = defaultdict(set)
        """For each name, the variables that may be given the same object."""
        self.calls: dict[str, list[tuple[str, int | str]]] = defaultdict(list)
        """For each name, the functions that it is passed to, with its position or keyword."""
        used: set[str] = set()
        bound: set[str] = set()
        for node in walk(function):
            if type(node) is ast.Name:
                (bound if type(node.ctx) is ast.Store else used).add(node.id)
            elif type(node) is ast.arg:
                bound.add(node.arg)
            else:
                self._note(node)
        self.free = used - bound

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Subscript(ast.Name(name), _, ast.Store() | ast.Del()):
                self.changed.add(name)
            case ast.AugAssign(ast.Name(name)) | ast.Attribute(ast.Name(name), _, ast.Store()):
                self.changed.add(name)
            case ast.Attribute(ast.Name(name), method) if _MUTATOR.fullmatch(method):
                self.changed.add(name)
            case ast.Assign(targets, value):
                self._alias(targets, value)
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                self._alias([target], value)
            case ast.For(target, ast.Tuple() | ast.List() as values):
                self._alias([target], values)
            case ast.Call(callee, positional, keywords):
                arguments: list[tuple[int | str, ast.expr]] = [*enumerate(positional)]
                arguments += [(each.arg, each.value) for each in keywords if each.arg]
                for parameter, argument in arguments:
                    if type(argument) is ast.Name:
                        self.calls[argument.id].append((last_name(callee), parameter))

    def _alias(self, targets: list[ast.expr], value: ast.expr) -> None:
        for source in _alternatives(value):
            for target in (each for one in targets for each in _alternatives(one)):
                if type(source) is ast.Name and type(target) is ast.Name:
                    self.aliases[source.id].add(target.id)
                elif type(source) is ast.Name:
                    self.changed.add(source.id)  # it is kept where anything can reach it


def _alternatives(node: ast.expr) -> Iterator[ast.expr]:
    """The parts of a tuple, and the operands that a choice may come out as."""
    pending = [node]
    while pending:
        match pending.pop():
            case ast.Tuple(parts) | ast.List(parts) | ast.BoolOp(_, parts):
                pending += parts
            case ast.IfExp(_, body, orelse):
                pending += [body, orelse]
            case other:
                yield other


class GlobalNames:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self._text = text
        self._statements = tree.body
        self._bodies: dict[ast.AST, list[_Body]] = {}
        self._changed: dict[str, bool] = {}
        lists = _GLOBALS.findall(text) if "global" in text else ()
        self.rebound = frozenset(name for each in lists for name in re.findall(r"\w+", each))
        """The names in ``global`` statements."""

    def used_in_function(self, name: str) -> bool:
        return any(self._users(name))

    def changed_in_function(self, name: str) -> bool:
        """Whether some function may change the global ``name`` in place."""
        if name not in self._changed:
            self._changed[name] = self._changes([(body, name) for body in self._users(name)])
        return self._changed[name]

    def _users(self, name: str) -> Iterator[_Body]:
        for index in self._mentions.get(name, ()):
            yield from (
                each for each in self._bodies_in(self._statements[index]) if name in each.free
            )

    def _changes(self, variables: list[tuple[_Body, str]]) -> bool:
        """Whether any is changed, also through an alias or by a function of this module."""
        seen = set(variables)
        for body, name in variables:  # it grows on the way
            if name in body.changed:
                return True
            further = {(body, alias) for alias in body.aliases.get(name, ())}
            for callee, parameter in body.calls.get(name, ()):
                if (function := self._functions.get(callee)) is not None:
                    names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
                    found = (
                        names[parameter : parameter + 1] if type(parameter) is int else [parameter]
                    )
                    further.update((self._bodies_in(function)[0], str(each)) for each in found)
            variables += further - seen
            seen |= further
        return False

    @cached_property
    def _functions(self) -> dict[str, _Function]:
        return {
            each.name: each
            for each in self._statements
            if isinstance(each, (ast.FunctionDef, ast.AsyncFunctionDef))
        }

    @cached_property
    def _mentions(self) -> dict[str, set[int]]:
        """For each name, the top-level statements that have it and may have a function too."""
        lines = self._text.split("\n")
        mentions = defaultdict(set)
        for index, statement in enumerate(self._statements):
            text = "\n".join(lines[statement.lineno - 1 : statement.end_lineno])
            if "def" in text or "lambda" in text:
                for name in _NAMES.findall(text):
                    mentions[name].add(index)
        return mentions

    def _bodies_in(self, statement: ast.AST) -> list[_Body]:
        if statement not in self._bodies:
            functions = (node for node in walk(statement) if isinstance(node, _FUNCTIONS))
            self._bodies[statement] = [_Body(each) for each in functions]
        return self._bodies[statement]
