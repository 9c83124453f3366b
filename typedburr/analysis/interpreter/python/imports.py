"""Import statements, and the dotted names of what libraries define."""

import ast

from typedburr.analysis.api import is_api
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import UNKNOWN, External, Lazy, ModuleRef, Value

_SAME_AS = {
    "typing_extensions": "typing",
    "collections.abc": "typing",
    "pydantic.main": "pydantic",
    "pydantic.fields": "pydantic",
}
_STAR_NAMES = {
    "enum": "Enum IntEnum StrEnum auto",
    "pydantic": "BaseModel Field",
    "typing": "Annotated Any ClassVar Dict Generic List Literal Optional Set Tuple Union cast",
}
"""The names that models are made of, among those that ``import *`` brings from a library."""


def external_attribute(base: External, name: str) -> External:
    """In the API a name means the same from whichever module it is imported."""
    if not base.in_api:
        return External(f"{_SAME_AS.get(base.name, base.name)}.{name}")
    if name == "pydantic" and base.name in ("api.action", "api.streaming_action"):
        name = f"pydantic_{base.name.removeprefix('api.')}"
    return External(f"api.{name}", in_api=True)


def _module(interp: Interpreter, name: str, hint: str) -> Value:
    """``hint`` names a module inside it, by which a namespace package is recognised."""
    if is_api(name):
        return External("api", in_api=True)
    importer = interp.frame.module
    if any(interp.project.source(each, importer) for each in (name, hint)):
        return ModuleRef(name, importer)
    return External(name) if name else UNKNOWN


def execute_import(interp: Interpreter, node: ast.Import) -> None:
    for alias in node.names:
        name = alias.name if alias.asname else alias.name.partition(".")[0]
        interp.bind(alias.asname or name, _module(interp, name, alias.name))


def execute_import_from(interp: Interpreter, node: ast.ImportFrom) -> None:
    name = interp.frame.module.absolute(node.module, node.level)
    for alias in node.names:
        module = _module(interp, name, f"{name}.{alias.name}".lstrip("."))
        if alias.name == "*" and type(module) is External and name in _STAR_NAMES:
            for each in _STAR_NAMES[name].split():
                interp.bind(each, external_attribute(module, each))
        elif alias.name == "*":
            interp.frame.stars.append(module)
        elif type(module) is External:
            interp.bind(alias.asname or alias.name, external_attribute(module, alias.name))
        else:
            interp.bind(
                alias.asname or alias.name, Lazy(interp.frame.module, alias, module, alias.name)
            )
