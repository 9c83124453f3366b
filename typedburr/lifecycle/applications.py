"""The hooks around an application, and around the calls made on it."""

from abc import abstractmethod
from enum import Enum
from typing import Any

from typedburr.graph import ApplicationGraph
from typedburr.identity import ParentPointer
from typedburr.lifecycle.base import Failure, LifecycleAdapter
from typedburr.state import State


class ExecuteMethod(Enum):
    """The running methods of an application. ``events`` counts as ``run``."""

    step = "step"
    astep = "astep"
    iterate = "iterate"
    aiterate = "aiterate"
    run = "run"
    arun = "arun"
    stream_result = "stream_result"
    astream_result = "astream_result"
    stream_iterate = "stream_iterate"
    astream_iterate = "astream_iterate"


class PostApplicationCreateHook(LifecycleAdapter):
    """Once the application is built. The async form needs ``abuild``."""

    @abstractmethod
    def post_application_create(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int | None,
        state: State[Any],
        application_graph: ApplicationGraph,
        parent_pointer: ParentPointer | None,
        spawning_parent_pointer: ParentPointer | None,
        **future_kwargs: Any,
    ) -> object: ...


class PostApplicationCreateHookAsync(LifecycleAdapter):
    @abstractmethod
    async def post_application_create(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int | None,
        state: State[Any],
        application_graph: ApplicationGraph,
        parent_pointer: ParentPointer | None,
        spawning_parent_pointer: ParentPointer | None,
        **future_kwargs: Any,
    ) -> object: ...


class PreApplicationExecuteCallHook(LifecycleAdapter):
    """Before the first step of a running method."""

    @abstractmethod
    def pre_run_execute_call(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        state: State[Any],
        method: ExecuteMethod,
        **future_kwargs: Any,
    ) -> object: ...


class PreApplicationExecuteCallHookAsync(LifecycleAdapter):
    @abstractmethod
    async def pre_run_execute_call(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        state: State[Any],
        method: ExecuteMethod,
        **future_kwargs: Any,
    ) -> object: ...


class PostApplicationExecuteCallHook(LifecycleAdapter):
    """When a running method has halted or failed, or its iterator or stream was closed."""

    @abstractmethod
    def post_run_execute_call(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        state: State[Any],
        method: ExecuteMethod,
        exception: Failure,
        **future_kwargs: Any,
    ) -> object: ...


class PostApplicationExecuteCallHookAsync(LifecycleAdapter):
    @abstractmethod
    async def post_run_execute_call(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        state: State[Any],
        method: ExecuteMethod,
        exception: Failure,
        **future_kwargs: Any,
    ) -> object: ...


class PostUpdateStateHook(LifecycleAdapter):
    """When the state is replaced between steps. Only ``aupdate_state`` calls the async form."""

    @abstractmethod
    def post_update_state(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int | None,
        state: State[Any],
        previous_state: State[Any],
        **future_kwargs: Any,
    ) -> object: ...


class PostUpdateStateHookAsync(LifecycleAdapter):
    @abstractmethod
    async def post_update_state(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int | None,
        state: State[Any],
        previous_state: State[Any],
        **future_kwargs: Any,
    ) -> object: ...
