"""Reads signatures whose annotations may name what only a type checker can see."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, get_type_hints

if sys.version_info >= (3, 14):
    from annotationlib import Format

    signature_of = partial(inspect.signature, annotation_format=Format.FORWARDREF)
else:
    signature_of = inspect.signature


def evaluated(annotation: object, function: Callable[..., Any]) -> Any:
    """One annotation of ``function`` as a type; ``Any`` if it is absent or cannot be evaluated."""
    if annotation is inspect.Parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"it": annotation})
    try:
        return get_type_hints(holder, _globals_of(function), include_extras=True)["it"]
    except Exception:  # an annotation is any expression
        return Any


def _globals_of(function: Callable[..., Any]) -> dict[str, Any]:
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _globals_of(function.func)
    written = function if inspect.isroutine(function) else type(function).__call__
    return getattr(written, "__globals__", {})
