"""The hooks around a stream. They fire however its action is run."""

from abc import abstractmethod
from datetime import datetime
from typing import Any

from typedburr.lifecycle.base import Failure, LifecycleAdapter


class PreStartStreamHook(LifecycleAdapter):
    """Before the action is asked for its first item."""

    @abstractmethod
    def pre_start_stream(
        self,
        *,
        action: str,
        sequence_id: int,
        app_id: str,
        partition_key: str | None,
        **future_kwargs: Any,
    ) -> object: ...


class PreStartStreamHookAsync(LifecycleAdapter):
    @abstractmethod
    async def pre_start_stream(
        self,
        *,
        action: str,
        sequence_id: int,
        app_id: str,
        partition_key: str | None,
        **future_kwargs: Any,
    ) -> object: ...


class PostStreamItemHook(LifecycleAdapter):
    """For each item, from index 0, before the consumer gets it. The times are in UTC."""

    @abstractmethod
    def post_stream_item(
        self,
        *,
        item: Any,
        item_index: int,
        stream_initialize_time: datetime,
        first_stream_item_start_time: datetime,
        action: str,
        sequence_id: int,
        app_id: str,
        partition_key: str | None,
        **future_kwargs: Any,
    ) -> object: ...


class PostStreamItemHookAsync(LifecycleAdapter):
    @abstractmethod
    async def post_stream_item(
        self,
        *,
        item: Any,
        item_index: int,
        stream_initialize_time: datetime,
        first_stream_item_start_time: datetime,
        action: str,
        sequence_id: int,
        app_id: str,
        partition_key: str | None,
        **future_kwargs: Any,
    ) -> object: ...


class PostEndStreamHook(LifecycleAdapter):
    """When the action's generator has ended or is closed, before the step commits."""

    @abstractmethod
    def post_end_stream(
        self,
        *,
        action: str,
        sequence_id: int,
        app_id: str,
        partition_key: str | None,
        exception: Failure,
        **future_kwargs: Any,
    ) -> object: ...


class PostEndStreamHookAsync(LifecycleAdapter):
    @abstractmethod
    async def post_end_stream(
        self,
        *,
        action: str,
        sequence_id: int,
        app_id: str,
        partition_key: str | None,
        exception: Failure,
        **future_kwargs: Any,
    ) -> object: ...
