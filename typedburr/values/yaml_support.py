"""Lets PyYAML dump our subclasses of containers, without importing it for programs that do not.

PyYAML looks a value up by its exact class, so it has to be told of ours once it is loaded.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from typedburr.values.kinds import shallow_copy

_MODULE = "yaml.representer"


def dump_as_ordinary(cls: type) -> None:
    """Have PyYAML dump the instances of ``cls`` as their ordinary copies, now or once imported."""
    if _MODULE in sys.modules:
        _register(sys.modules[_MODULE], cls)
    else:
        sys.meta_path.insert(0, _OnImport(cls))


def _register(module: ModuleType, cls: type) -> None:
    representers = [module.BaseRepresenter]
    for representer in representers:
        representers += representer.__subclasses__()
        if "yaml_multi_representers" in vars(representer):  # the others inherit the table
            representer.add_multi_representer(cls, _represent)


def _represent(dumper: Any, value: object) -> object:
    node = dumper.represented_objects[id(value)] = dumper.represent_data(shallow_copy(value))
    return node


class _OnImport:
    """Finds no module itself. It has the usual loader of one module register a class as well."""

    def __init__(self, cls: type) -> None:
        self._cls = cls

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name != _MODULE:
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Registering(spec.loader, self._cls)  # type: ignore[assignment]
        return spec


class _Registering:
    def __init__(self, loader: Any, cls: type) -> None:
        self._loader = loader
        self._cls = cls

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        _register(module, self._cls)
