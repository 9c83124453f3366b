"""What a generated ``_views.py`` runs. Users commit those files, so its call must keep working."""

from collections.abc import Callable, Mapping
from importlib import import_module
from inspect import currentframe
from pathlib import Path
from types import GenericAlias
from typing import Any

from typedburr import State

MODULE_SUFFIX = "_views"
CLASS_SUFFIX = "View"


class _View(GenericAlias):
    """``State[Model]``, which passes type arguments on to a generic model."""

    def __getitem__(self, arguments: Any) -> GenericAlias:
        (model,) = self.__args__
        return self if isinstance(model, str) else _View(State, (model[arguments],))


def lazy_views(views: Mapping[str, Any]) -> Callable[[str], GenericAlias]:
    """The ``__getattr__`` of the module with these globals.

    A view finds its model when it is asked for, so the model's own module can import it.
    """

    def view(name: str) -> GenericAlias:
        if name not in views["__all__"]:
            raise AttributeError(f"module {views['__name__']!r} has no attribute {name!r}")
        model = name.removesuffix(CLASS_SUFFIX)
        return _View(State, (_models(views).get(model, model),))  # a name until it is defined

    return view


def _models(views: Mapping[str, Any]) -> Mapping[str, Any]:
    """The globals of the models' module. If it is running, as a script too, it is not run again."""
    own = Path(views["__file__"])
    source = own.with_stem(own.stem.removesuffix(MODULE_SUFFIX))
    frame = currentframe()
    while frame is not None:
        running = Path(frame.f_globals.get("__file__") or "")
        if running.name == source.name and running.resolve() == source.resolve():
            return frame.f_globals
        frame = frame.f_back
    name = views["__name__"].removesuffix(MODULE_SUFFIX).removesuffix(".__init__")
    return vars(import_module(name))
