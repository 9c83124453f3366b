"""Import statements, and the attributes of modules."""

import ast
from typing import TYPE_CHECKING

from typedburr.analysis.api import is_api as is_api
from typedburr.analysis.interpreter import frames
from typedburr.analysis.interpreter.values import UNKNOWN, External, Lazy, ModuleRef, Value

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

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


def _module(run: "Run", name: str, hint: str) -> Value:
    """``hint`` names a module inside it, by which a namespace package is recognised."""
    if is_api(name):
        return External("api", in_api=True)
    importer = run.frame.module
    if any(run.project.source(each, importer) for each in (name, hint)):
        return ModuleRef(name, importer)
    return External(name) if name else UNKNOWN


def execute_import(run: "Run", node: ast.Import) -> None:
    for alias in node.names:
        name = alias.name if alias.asname else alias.name.partition(".")[0]
        run.bind(alias.asname or name, _module(run, name, alias.name))


def execute_import_from(run: "Run", node: ast.ImportFrom) -> None:
    name = run.frame.module.absolute(node.module, node.level)
    for alias in node.names:
        module = _module(run, name, f"{name}.{alias.name}".lstrip("."))
        if alias.name == "*" and type(module) is External and name in _STAR_NAMES:
            for each in _STAR_NAMES[name].split():
                run.bind(each, external_attribute(module, each))
        elif alias.name == "*":
            run.frame.stars.append(module)
        elif type(module) is External:
            run.bind(alias.asname or alias.name, external_attribute(module, alias.name))
        else:
            run.bind(alias.asname or alias.name, Lazy(run.frame.module, alias, module, alias.name))


def module_attribute(run: "Run", reference: ModuleRef, name: str) -> Value | None:
    """A global of one of the user's modules, or a module inside it; ``None`` if it has none."""
    project, importer = run.project, reference.importer
    module = project.module(reference.name, importer)
    if module is not None:
        frame = run.top_level(module).root
        value = frames.variable(run, frame, name) if name in frame.names else None
        if value is None and frame.stars:
            value = frames.from_star(run, frame, name)
        # `from . import x` in a package refers to the submodule, not to itself.
        if value is not None and not (type(value) is Lazy and value.base == reference):
            return value
    inner = f"{reference.name}.{name}".lstrip(".")
    if module is None or project.source(inner, importer):
        return ModuleRef(inner, importer)
    return None
