"""The hooks around a step."""

from abc import abstractmethod
from typing import Any

from typedburr.actions import Action
from typedburr.lifecycle.base import Failure, LifecycleAdapter
from typedburr.state import State


class PreRunStepHook(LifecycleAdapter):
    """Before a step. ``inputs`` are those of the whole call."""

    @abstractmethod
    def pre_run_step(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int,
        state: State[Any],
        action: Action,
        inputs: dict[str, Any],
        **future_kwargs: Any,
    ) -> object: ...


class PreRunStepHookAsync(LifecycleAdapter):
    @abstractmethod
    async def pre_run_step(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int,
        state: State[Any],
        action: Action,
        inputs: dict[str, Any],
        **future_kwargs: Any,
    ) -> object: ...


class PostRunStepHook(LifecycleAdapter):
    """After a step. Unless it completed, ``state`` is ``previous_state`` and there is no result."""

    @abstractmethod
    def post_run_step(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int,
        state: State[Any],
        previous_state: State[Any],
        action: Action,
        result: dict[str, Any] | None,
        exception: Failure,
        **future_kwargs: Any,
    ) -> object: ...


class PostRunStepHookAsync(LifecycleAdapter):
    @abstractmethod
    async def post_run_step(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int,
        state: State[Any],
        previous_state: State[Any],
        action: Action,
        result: dict[str, Any] | None,
        exception: Failure,
        **future_kwargs: Any,
    ) -> object: ...


class PostFailedAttemptHook(LifecycleAdapter):
    """After an attempt (the first is 1) that will be made again in ``delay`` seconds."""

    @abstractmethod
    def post_failed_attempt(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int,
        action: Action,
        attempt: int,
        exception: Exception,
        delay: float,
        **future_kwargs: Any,
    ) -> object: ...


class PostFailedAttemptHookAsync(LifecycleAdapter):
    @abstractmethod
    async def post_failed_attempt(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int,
        action: Action,
        attempt: int,
        exception: Exception,
        delay: float,
        **future_kwargs: Any,
    ) -> object: ...
