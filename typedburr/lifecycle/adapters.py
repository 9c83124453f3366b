"""Finds the hooks of an adapter, and refuses those that could never be called."""

import inspect
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any
from weakref import WeakKeyDictionary

from typedburr.actions.annotations import signature_of
from typedburr.errors import HookError
from typedburr.lifecycle import applications, spans, steps, streams
from typedburr.lifecycle.base import Subscriber
from typedburr.wording import listed, near_match, quoted

DECLARATIONS: dict[str, Callable[..., Any]] = {
    name: getattr(hook_class, name)
    for module in (applications, steps, streams, spans)
    for hook_class in vars(module).values()
    if getattr(hook_class, "__module__", None) == module.__name__
    for name in getattr(hook_class, "__abstractmethods__", ())
}
"""Each hook's method, by name."""
_hooks_by_class: WeakKeyDictionary[type, dict[str, bool]] = WeakKeyDictionary()


def hooks_of(adapter: object) -> dict[str, bool]:
    """The names of the adapter's hooks, and for each whether it is async."""
    if isinstance(adapter, type):
        problem = f"The class {adapter.__name__} is not an adapter"
        raise HookError(problem, remedy=f"pass an instance, {adapter.__name__}()")
    kind = type(adapter)
    if kind not in _hooks_by_class:
        _hooks_by_class[kind] = _hooks_in(kind)
    return _hooks_by_class[kind]


def _hooks_in(kind: type) -> dict[str, bool]:
    methods = [name for name in dir(kind) if callable(getattr(kind, name, None))]
    absent = DECLARATIONS.keys() - methods
    for name in methods:
        if name not in DECLARATIONS and (meant := _meant_by(name, absent)):
            raise HookError(
                f"{kind.__name__}.{name} is not a hook, so it would never be called",
                suggestion=meant,
                remedy="start its name with an underscore",
            )
    hooks = [name for name in methods if name in DECLARATIONS]
    if not hooks and not issubclass(kind, Subscriber):
        remedy = "derive it from a class in typedburr.lifecycle, such as PostRunStepHook"
        raise HookError(f"{kind.__name__} has no hook", remedy=remedy)
    for name in hooks:
        _check_parameters(kind, name)
    return {name: _is_async(kind, name) for name in hooks}


def _is_async(kind: type, name: str) -> bool:
    """A plain decorator hides that a method is async, but its base class still tells."""
    declared = (vars(base)[name] for base in kind.__mro__ if name in vars(base))
    abstract = next((each for each in declared if hasattr(each, "__isabstractmethod__")), None)
    return any(map(inspect.iscoroutinefunction, (getattr(kind, name), abstract)))


def _meant_by(name: str, hooks: set[str]) -> str | None:
    if name.startswith("_"):
        return None
    cutoff = 0.75 if name.startswith(("pre_", "post_", "do_")) else 0.91
    return next(iter(get_close_matches(name, hooks, 1, cutoff)), None)


def _check_parameters(kind: type, name: str) -> None:
    offered = list(signature_of(DECLARATIONS[name]).parameters)[1:-1]
    parameters = list(signature_of(getattr(kind, name)).parameters.values())
    if not any(each.kind is each.VAR_KEYWORD for each in parameters):
        problem = f"{kind.__name__}.{name} cannot take all of its hook's arguments"
        raise HookError(problem, remedy="end its parameters with **future_kwargs")
    for each in parameters[1:]:
        named = each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD)
        if named and each.default is each.empty and each.name not in offered:
            raise HookError(
                f"{kind.__name__}.{name} needs {quoted(each.name)}, which it is never given",
                suggestion=near_match(each.name, offered),
                remedy=f"it is given {listed(offered)}",
            )
