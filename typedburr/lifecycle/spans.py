"""The hooks around a span."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from typedburr.lifecycle.base import Failure, LifecycleAdapter


@dataclass
class ActionSpan:
    """A named stretch of a step."""

    action: str
    action_sequence_id: int
    name: str
    parent: "ActionSpan | None"
    sequence_id: int = 0
    """Its place among the spans of its parent, or of the step, from 0."""
    child_count: int = 0

    @property
    def uid(self) -> str:
        """Unique in the application: ``"3:0.1"`` is the second span in the first of step 3."""
        if self.parent is None:
            return f"{self.action_sequence_id}:{self.sequence_id}"
        return f"{self.parent.uid}.{self.sequence_id}"


class PreStartSpanHook(LifecycleAdapter):
    """When a span opens."""

    @abstractmethod
    def pre_start_span(
        self,
        *,
        action: str,
        action_sequence_id: int,
        span: ActionSpan,
        span_dependencies: list[str],
        app_id: str,
        partition_key: str | None,
        **future_kwargs: Any,
    ) -> object: ...


class PreStartSpanHookAsync(LifecycleAdapter):
    @abstractmethod
    async def pre_start_span(
        self,
        *,
        action: str,
        action_sequence_id: int,
        span: ActionSpan,
        span_dependencies: list[str],
        app_id: str,
        partition_key: str | None,
        **future_kwargs: Any,
    ) -> object: ...


class PostEndSpanHook(LifecycleAdapter):
    """When a span closes."""

    @abstractmethod
    def post_end_span(
        self,
        *,
        action: str,
        action_sequence_id: int,
        span: ActionSpan,
        span_dependencies: list[str],
        app_id: str,
        partition_key: str | None,
        exception: Failure,
        **future_kwargs: Any,
    ) -> object: ...


class PostEndSpanHookAsync(LifecycleAdapter):
    @abstractmethod
    async def post_end_span(
        self,
        *,
        action: str,
        action_sequence_id: int,
        span: ActionSpan,
        span_dependencies: list[str],
        app_id: str,
        partition_key: str | None,
        exception: Failure,
        **future_kwargs: Any,
    ) -> object: ...


class DoLogAttributeHook(LifecycleAdapter):
    """When attributes are logged. ``tags`` is ``{"captured": True}`` for those of ``@trace``."""

    @abstractmethod
    def do_log_attributes(
        self,
        *,
        attributes: dict[str, Any],
        action: str,
        action_sequence_id: int,
        span: ActionSpan | None,
        tags: dict[str, Any],
        app_id: str,
        partition_key: str | None,
        **future_kwargs: Any,
    ) -> object: ...


class DoLogAttributeHookAsync(LifecycleAdapter):
    @abstractmethod
    async def do_log_attributes(
        self,
        *,
        attributes: dict[str, Any],
        action: str,
        action_sequence_id: int,
        span: ActionSpan | None,
        tags: dict[str, Any],
        app_id: str,
        partition_key: str | None,
        **future_kwargs: Any,
    ) -> object: ...
