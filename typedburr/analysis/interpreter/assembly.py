"""The whole interpreter: Python's semantics, and the models of our API."""

import ast
from collections.abc import Iterable

from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import Arguments, Function
from typedburr.analysis.interpreter.framework import registry
from typedburr.analysis.interpreter.python import (
    attributes,
    callbacks,
    calls,
    expressions,
    statements,
)
from typedburr.analysis.project import Module


class _Assembled(Interpreter):
    models = registry.MODELS

    def evaluate(self, node: ast.expr) -> Value:
        return expressions.HANDLERS.get(type(node), expressions.other)(self, node)

    def execute(self, body: Iterable[ast.stmt]) -> None:
        for node in body:
            if not self.path.alive:
                return
            self.statement = node
            self.spend(1)
            statements.HANDLERS.get(type(node), statements.other)(self, node)
            if self.path.try_blocks:
                statements.note_possible_failure(self)

    def call(
        self, callee: Value, arguments: Arguments, node: ast.AST, *, follow: bool = False
    ) -> Value:
        return calls.call(self, callee, arguments, node, follow=follow)

    def call_back(self, function: Function) -> None:
        callbacks.call_back(self, function)

    def attribute(self, owner: Value, name: str, node: ast.AST) -> Value:
        return attributes.resolve(self, owner, name, node)


def top_level(module: Module) -> Interpreter:
    """The interpreter that has followed the body of ``module``."""
    return _Assembled.top_level(module)


def interpreter_in(frame: Frame) -> Interpreter:
    """A new interpreter, for code that is written in ``frame``."""
    return _Assembled(frame.module, "function", frame)
