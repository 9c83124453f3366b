"""Which application, and which of its steps, is running."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from typedburr.actions.plan import Plan
from typedburr.identity import ParentPointer
from typedburr.state import State

if TYPE_CHECKING:
    from concurrent.futures import Executor

Decision = tuple[State[Any], Plan | None, BaseException | None]
"""A state, the action to run on it, and the failure that led there by ``on_error``."""


def thread_pool() -> "Executor":
    """The executor of an application that names none."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor()


class Services(NamedTuple):
    """What the builder was given, for sub-applications to share."""

    tracker: Any = None
    parallel_executor_factory: Callable[[], "Executor"] = thread_pool
    state_initializer: Any = None
    state_persister: Any = None
    child_hooks: tuple[Any, ...] = ()


class Identity(NamedTuple):
    app_id: str
    partition_key: str | None
    spawned_by: ParentPointer | None = None
    forked_from: ParentPointer | None = None
    services: Services = Services()


running: ContextVar[tuple[Identity, int, Decision] | None] = ContextVar(
    "typedburr_step", default=None
)
"""The step in hand, as a bare tuple: most steps never ask for their context."""


@dataclass(frozen=True)
class ApplicationContext:
    """What an action gets by declaring a keyword-only ``__context`` parameter."""

    app_id: str
    partition_key: str | None
    sequence_id: int | None
    action_name: str | None = None
    error: BaseException | None = field(default=None, compare=False, repr=False)
    """The failure that led to this action by an ``on_error`` transition."""
    last_completed_id: int | None = field(default=None, compare=False, repr=False)
    """The number of the last step that completed. It stays when a failed step is run again."""
    tracker: Any = field(default=None, compare=False, repr=False)
    parallel_executor_factory: Callable[[], "Executor"] = field(
        default=thread_pool, compare=False, repr=False
    )
    state_initializer: Any = field(default=None, compare=False, repr=False)
    state_persister: Any = field(default=None, compare=False, repr=False)
    child_hooks: tuple[Any, ...] = field(default=(), compare=False, repr=False)

    @staticmethod
    def get() -> "ApplicationContext | None":
        """The context of the step that the caller runs in, or ``None`` outside any."""
        step = running.get()
        return None if step is None else context_of(*step)


def context_of(identity: Identity, number: int | None, decision: Decision) -> ApplicationContext:
    state, plan, error = decision
    name, completed = plan.name if plan else None, state._position[1]
    return ApplicationContext(
        identity.app_id, identity.partition_key, number, name, error, completed, *identity.services
    )
