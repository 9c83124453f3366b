"""Import statements, and the dotted names of what libraries define."""

import ast

from typedburr.analysis.api import is_api
from typedburr.analysis.import_statements import imported_by
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import External, Lazy, ModuleRef

_SAME_AS = {
    "typing_extensions": "typing",
    "collections.abc": "typing",
    "pydantic.main": "pydantic",
    "pydantic.fields": "pydantic",
}


def external_attribute(base: External, name: str) -> External:
    """In the API a name means the same from whichever module it is imported."""
    if not base.in_api:
        return External(f"{_SAME_AS.get(base.name, base.name)}.{name}")
    if name == "pydantic" and base.name in ("api.action", "api.streaming_action"):
        name = f"pydantic_{base.name.removeprefix('api.')}"
    return External(f"api.{name}", in_api=True)


def module_named(interp: Interpreter, name: str, hint: str) -> Value:
    """``hint`` names a module inside it, by which a namespace package is recognised."""
    if is_api(name):
        return External("api", in_api=True)
    importer = interp.frame.module
    if any(interp.project.source(each, importer) for each in (name, hint)):
        return ModuleRef(name, importer)
    return External(name) if name else UNKNOWN


def execute_import(interp: Interpreter, node: ast.Import | ast.ImportFrom) -> None:
    for name, home, member, path, alias in imported_by(node, interp.frame.module):
        module = module_named(interp, home, path)
        if member is None:
            interp.bind(name, module)
        elif member == "*":
            interp.frame.stars.append(module)
        elif type(module) is External:
            interp.bind(name, external_attribute(module, member))
        else:
            interp.bind(name, Lazy(interp.frame.module, alias, module, member))
