"""``ApplicationContext``: what an action can learn about its step."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from typedburr.errors import InputError
from typedburr.lifecycle.events import UsageRecorded

if TYPE_CHECKING:
    from concurrent.futures import Executor


def thread_pool() -> "Executor":
    """The executor of an application that names none."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor()


class Services(NamedTuple):
    """What the builder was given, for children to share."""

    tracker: Any = None
    parallel_executor_factory: Callable[[], "Executor"] = thread_pool
    state_initializer: Any = None
    state_persister: Any = None
    child_hooks: tuple[Any, ...] = ()


class HasContext(Protocol):
    def context(self) -> "ApplicationContext": ...


running: ContextVar[HasContext | None] = ContextVar("typedburr_step", default=None)
"""The step that users' code is running in, for ``ApplicationContext.get()``."""


@dataclass(frozen=True)
class ApplicationContext:
    """What an action gets by declaring a keyword-only ``__context`` parameter."""

    app_id: str
    partition_key: str | None
    sequence_id: int | None
    action_name: str | None = None
    error: BaseException | None = field(default=None, compare=False, repr=False)
    """The failure that led to this action by an ``on_error`` transition."""
    tracker: Any = field(default=None, compare=False, repr=False)
    parallel_executor_factory: Callable[[], "Executor"] = field(
        default=thread_pool, compare=False, repr=False
    )
    state_initializer: Any = field(default=None, compare=False, repr=False)
    state_persister: Any = field(default=None, compare=False, repr=False)
    child_hooks: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    step_key: str = field(default="", compare=False, repr=False)
    """An idempotency key: the same for each attempt at one step, also after a crash."""
    on_usage: Callable[[UsageRecorded], object] | None = field(
        default=None, compare=False, repr=False
    )

    @staticmethod
    def get() -> "ApplicationContext | None":
        """The context of the step that the caller runs in, or ``None`` outside any."""
        step = running.get()
        return None if step is None else step.context()

    def record_usage(
        self,
        model: str | None = None,
        input_tokens: int | None = 0,
        output_tokens: int | None = 0,
        cost: float | None = None,
    ) -> None:
        """Add a model call to the tracker's totals. ``None`` is a figure that is unknown."""
        figures = {"input_tokens": input_tokens, "output_tokens": output_tokens, "cost": cost}
        for name, figure in figures.items():
            if figure is not None and not _is_an_amount(figure):
                raise InputError(f"{name} is not an amount", key=name, remedy="pass 0 or more")
        if self.on_usage is not None:
            name_of_model = None if model is None else str(model)
            tokens = int(input_tokens or 0), int(output_tokens or 0)
            self.on_usage(UsageRecorded(name_of_model, *tokens, cost and float(cost)))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"on_usage": None}


def _is_an_amount(figure: Any) -> bool:
    try:
        return math.isfinite(figure) and figure >= 0
    except TypeError:
        return False
