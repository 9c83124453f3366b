"""Which tracker, persister and hooks a child gets, and how a thread uses the async ones."""

from typing import Any, Final

from typedburr.application.context import Services
from typedburr.errors import ActionError
from typedburr.lifecycle.adapters import hooks_of
from typedburr.lifecycle.base import Handlers, Subscriber
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.lifecycle.dispatch import Subscribers
from typedburr.lifecycle.hook_calls import HOOK_CALLS
from typedburr.parallelism.loops import LoopBridge
from typedburr.storage.built_in import is_async, store_behind

CASCADE: Final = "cascade"
"""In the place of an adapter: the parent's."""


def services_for(parent: Services, tracker: Any, saver: Any, loader: Any) -> Services:
    """Each of the three is ``CASCADE``, another adapter, or ``None``."""
    saver = _chosen(saver, parent.state_persister)
    if loader == CASCADE and hasattr(saver, "load"):
        loader = saver  # that is where a failed step has left its children
    else:
        loader = _chosen(loader, parent.state_initializer)
    tracker = _chosen(tracker, parent.tracker)
    if (tracker, saver, loader) == (
        parent.tracker,
        parent.state_persister,
        parent.state_initializer,
    ):
        return parent
    return parent._replace(tracker=tracker, state_persister=saver, state_initializer=loader)


def _chosen(given: Any, parents: Any) -> Any:
    if type(given) is not str:
        return given
    if given != CASCADE:
        problem = "A child's tracker, state_persister or state_initializer is an unknown string"
        raise ActionError(problem, remedy=f'give "{CASCADE}", None or an adapter')
    return parents.copy() if parents is not None and _needs_a_copy(parents) else parents


def _needs_a_copy(adapter: Any) -> bool:
    """An adapter that serves one application at a time has ``copy()``. Ours serve many."""
    origin = getattr(getattr(adapter, "copy", None), "__module__", "typedburr.")
    return origin is not None and not origin.startswith("typedburr.")


def blocking_persister(persister: Any, loop: LoopBridge | None) -> Any:
    """One that a sync child can call. The store of a built-in async persister is one already."""
    methods = (name for name in ("save", "load") if hasattr(persister, name))
    if any(is_async(persister, name) and not store_behind(persister, name) for name in methods):
        return _BlockingPersister(persister, _needed(loop))
    return persister


def blocking_hooks(adapter: object, loop: LoopBridge | None) -> object:
    """An adapter that a sync child can call."""
    return _BlockingHooks(adapter, _needed(loop)) if any(hooks_of(adapter).values()) else adapter


def _needed(loop: LoopBridge | None) -> LoopBridge:
    if loop is None:
        problem = "A sync call cannot run a child with an async adapter"
        raise ActionError(problem, remedy="use arun()")
    return loop


class _BlockingPersister:
    def __init__(self, persister: Any, loop: LoopBridge) -> None:
        for name in ("save", "load", "is_initialized", "initialize"):
            if method := getattr(persister, name, None):
                setattr(self, name, loop.blocking(method))


class _BlockingHooks(Subscriber):
    def __init__(self, adapter: object, loop: LoopBridge) -> None:
        self._adapter = adapter
        self._loop = loop

    def subscribe(self, application: ApplicationInfo) -> Handlers:
        own = Subscribers([self._adapter], application)
        kinds = [kind for _, kinds in HOOK_CALLS.values() for kind in kinds]
        channels: dict[type, Any] = {kind: own.of_a_step(kind) for kind in kinds}
        return {kind: self._loop.blocking(each.publish) for kind, each in channels.items() if each}
