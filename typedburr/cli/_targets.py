"""Finds the graph or the function that ``module:name`` or ``file.py:name`` stands for."""

import asyncio
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from itertools import takewhile
from pathlib import Path
from types import ModuleType

from typedburr.application import Application, ApplicationBuilder
from typedburr.graph import ApplicationGraph, Graph, GraphBuilder
from typedburr.wording import advice, listed, near_match, quoted

_DRAWABLE = (Application, Graph, ApplicationBuilder, GraphBuilder)
_WANTED = "name an application, a graph, a builder, or a function that returns one"
_OWN_FILES = ("<frozen importlib", __file__, inspect.getfile(import_module))


class TargetError(Exception):
    """The target leads to nothing that the command can use."""


def module_of(target: str) -> tuple[ModuleType, str, str]:
    """The module, which is imported for this, and the two halves of ``target``."""
    place, colon, name = target.rpartition(":")
    if not colon or name.endswith(".py"):  # the colon may be a drive's
        place, name = target, ""
    if not place:
        raise TargetError(f"{quoted(target)} names no module; write MODULE:NAME or FILE.py:NAME")
    sys.path.insert(0, str(Path.cwd()))  # as `python -m` does
    is_file = place.endswith(".py") or Path(place).name != place
    return _from_file(Path(place)) if is_file else _from_name(place), place, name


def load_graph(target: str) -> Graph:
    found = _drawable(*module_of(target))
    if callable(found) and not isinstance(found, type):
        found, target = _call(found, target), f"what {target} returns"
    return _graph_of(found, target)


def _from_name(name: str) -> ModuleType:
    with users_code(f"importing {name}"):
        try:
            if not name.startswith("."):
                return import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise  # the module is there, and lacks something that it imports
    remedy = "run this from the folder that has it, or give the file's path"
    raise TargetError(f"there is no module {quoted(name)}; {remedy}")


def _from_file(given: Path) -> ModuleType:
    if not given.is_file():
        raise TargetError(f"there is no file {given}")
    file = given.resolve()
    packages = list(takewhile(_is_package, file.parents))
    if packages and file.stem.isidentifier():  # so that its relative imports work
        sys.path[:] = [str(packages[-1].parent), *sys.path, str(file.parent)]
        name = ".".join([*(each.name for each in reversed(packages)), file.stem])
        return _from_name(name.removesuffix(".__init__"))
    sys.path.insert(0, str(file.parent))  # as `python file.py` does
    taken = file.stem in sys.modules
    loader = SourceFileLoader(f"{file.stem}_" if taken else file.stem, str(file))
    spec = spec_from_loader(loader.name, loader)
    assert spec is not None
    module = sys.modules[loader.name] = module_from_spec(spec)
    with users_code(f"importing {given}"):
        loader.exec_module(module)
    return module


def _is_package(folder: Path) -> bool:
    return folder.name.isidentifier() and (folder / "__init__.py").is_file()


def _drawable(module: ModuleType, place: str, name: str) -> object:
    drawable = [key for key, value in vars(module).items() if isinstance(value, _DRAWABLE)]
    remedy = f"it has {listed(drawable)}" if drawable else _WANTED
    if not name:
        if len(drawable) != 1:
            raise TargetError(f"say what to draw, as {place}:NAME; {remedy}")
        name = drawable[0]
    return look_up(module, place, name, remedy)


def look_up(module: ModuleType, place: str, name: str, remedy: str) -> object:
    found: object = module
    for part in name.split("."):
        try:
            found = getattr(found, part)
        except AttributeError:
            hint = advice(near_match(part, dir(found)), remedy)
            raise TargetError(f"{place} has no {quoted(name)}{hint}") from None
    return found


def _call(function: Callable[..., object], target: str) -> object:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError) as error:
        remedy = "name a function that needs none"
        raise TargetError(f"{target} needs arguments ({error}); {remedy}") from None
    with users_code(f"calling {target}"):
        made = function()
        return asyncio.run(made) if inspect.iscoroutine(made) else made


def _graph_of(found: object, what: str) -> Graph:
    if isinstance(found, Graph):
        return found
    if isinstance(found, Application):
        return found.graph
    if isinstance(found, GraphBuilder):
        return found.build()
    if isinstance(found, ApplicationBuilder):
        # build() would load the state, and start a run in the tracker.
        parts, first = found.graph_builder, found.start
        if first is None:
            return parts.build()
        return ApplicationGraph(parts.plans, parts.checked_edges(first), first)
    kind = "a class" if isinstance(found, type) else f"of type {type(found).__name__}"
    raise TargetError(f"{what} is {kind}; {_WANTED}")


@contextmanager
def users_code(doing: str) -> Iterator[None]:
    """Report a failure with the user's own frames."""
    try:
        yield
    except SystemExit:
        remedy = 'put what runs the program under `if __name__ == "__main__":`'
        raise TargetError(f"{doing} exited; {remedy}") from None
    except Exception as error:
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [x for x in report.stack if not x.filename.startswith(_OWN_FILES)]
        raise TargetError(f"{doing} failed\n{''.join(report.format()).rstrip()}") from None
