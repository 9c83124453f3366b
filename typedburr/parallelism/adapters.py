"""Which tracker, persister and initializer a child gets."""

from typing import Any, Final

from typedburr.application.saving import is_async
from typedburr.errors import ActionError
from typedburr.persistence.async_persisters import AsyncStorePersister
from typedburr.persistence.persisters import StorePersister

CASCADE: Final = "cascade"
"""In the place of an adapter: the parent's."""


def chosen(given: Any, parents: Any, on_loop: bool) -> Any:
    """The adapter for a child whose actions are async, or are not."""
    if type(given) is str:
        if given != CASCADE:
            problem = "A child's tracker, state_persister or state_initializer is an unknown string"
            raise ActionError(problem, remedy=f'give "{CASCADE}", None or an adapter')
        if parents is None:
            return None
        given = parents.copy() if _needs_a_copy(parents) else parents
    is_built_in = type(given).__module__ == AsyncStorePersister.__module__
    return _sync_twin(given) if is_built_in and not on_loop else given


def _needs_a_copy(adapter: Any) -> bool:
    """An adapter that serves one application at a time has ``copy()``. Ours serve many."""
    origin = getattr(getattr(adapter, "copy", None), "__module__", "typedburr.")
    return origin is not None and not origin.startswith("typedburr.")


def _sync_twin(persister: AsyncStorePersister) -> StorePersister:
    """On the same store, so that a sync child need not hold up the event loop."""
    twin = object.__new__(StorePersister)
    twin.backing_store = persister.backing_store
    return twin


def can_load(adapter: Any) -> bool:
    return hasattr(adapter, "load")


def is_async_adapter(adapter: Any) -> bool:
    methods = "save", "load", "post_application_create", "pre_run_step", "post_run_step"
    return any(is_async(adapter, name) for name in methods if hasattr(adapter, name))
