"""How a session knows a built-in persister, whose store it can use directly."""

from collections.abc import Callable
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from typedburr.storage.store import Store

MethodT = TypeVar("MethodT", bound=Callable[..., object])

_stock_methods: set[object] = set()


class BuiltIn:
    backing_store: "Store"


def stock(method: MethodT) -> MethodT:
    """Mark a built-in persister's method, so that one which a user has replaced is noticed."""
    _stock_methods.add(method)
    return method


def store_behind(persister: object, method: str) -> "Store | None":
    """The store to use in the place of calling ``method``; ``None`` if that has to be called."""
    if not isinstance(persister, BuiltIn):
        return None
    function = getattr(getattr(persister, method), "__func__", None)
    return persister.backing_store if function in _stock_methods else None


def is_async(persister: object, method: str) -> bool:
    declared = getattr(persister, "is_async", None)
    return iscoroutinefunction(getattr(persister, method, None)) or bool(declared and declared())
