"""The types that annotations stand for."""

import ast

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import Applied, Const, External


def evaluate(
    interp: Interpreter, frame: Frame, node: ast.expr | None, names: dict[str, Value] | None = None
) -> Value:
    """The type that ``node``, written in ``frame``, stands for. ``names`` come first."""
    if node is None:
        return UNKNOWN
    if frame.kind == "class":  # its own names are seen only as ``names``
        frame = frame.enclosing() or frame
    if names or frame.kind != "module" or node.lineno != node.end_lineno:
        return _evaluate(interp, frame, node, names or {})
    # Most of a module's annotations are the same few texts.
    text = frame.module.lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset]
    key = frame, len(frame.names), text
    found: Value = interp.project.once(key, lambda: _evaluate(interp, frame, node, {}), UNKNOWN)
    return found


def _evaluate(interp: Interpreter, frame: Frame, node: ast.expr, names: dict[str, Value]) -> Value:
    interp = interp.apart(frame)
    for name, value in names.items():
        interp.bind(name, value)
    return resolve(interp, interp.frame, interp.evaluate(node))


def resolve(interp: Interpreter, frame: Frame, value: Value) -> Value:
    """``value`` as a type: looked up if it is imported, and parsed if it is in quotes."""
    if type(value) is Applied and type(value.origin) is Applied:
        if library_name(value.origin) == "api.State":  # the view of a generic model
            return value.origin
    if isinstance(value, (External, Class, Applied)):
        return value
    interp = interp.apart(frame)
    value = interp.force(value)
    if type(value) is Const and type(value.value) is str and value.enum is None:
        try:
            value = interp.force(interp.evaluate(ast.parse(value.value.strip(), mode="eval").body))
        except (SyntaxError, ValueError):
            return UNKNOWN
    return value


def origin(annotation: Value) -> Value:
    """``list`` for ``list[str]``."""
    return annotation.origin if type(annotation) is Applied else annotation


def library_name(annotation: Value) -> str:
    """The dotted name of a library's type, whatever its arguments; empty for any other."""
    base = origin(annotation)
    return base.name if type(base) is External else ""
