"""``Step``: the facts of one step, as its attempts, its children and the subscribers get them."""

from collections.abc import Mapping
from typing import Any

from typedburr.actions.inputs import validated_inputs
from typedburr.actions.plan import Plan
from typedburr.application.calls import Call
from typedburr.application.context import ApplicationContext
from typedburr.application.cursor import Cursor
from typedburr.application.standing import Standing
from typedburr.lifecycle.context import ApplicationInfo, StreamInfo
from typedburr.lifecycle.dispatch import NO_SUBSCRIBERS, Raised
from typedburr.lifecycle.events import UsageRecorded
from typedburr.state import State
from typedburr.tracing import TracerFactory


class Step:
    # The defaults are the class's, as most steps have none of these.
    stream: StreamInfo | None = None
    tracer: TracerFactory | None = None
    """Set if anyone subscribes to spans."""
    hook_errors: Raised | None = None
    """What hooks raised in the middle of the action. It is neither retried nor routed."""

    def __init__(
        self, cursor: Cursor, standing: Standing, plan: Plan, sequence_id: int, call: Call
    ) -> None:
        self.cursor = cursor
        self.standing = standing
        """Where the application stood before the step."""
        self.plan = plan
        self.sequence_id = sequence_id
        self.call = call

    @property
    def application(self) -> ApplicationInfo:
        return self.cursor.application

    @property
    def state(self) -> State[Any]:
        return self.standing.state

    @property
    def inputs(self) -> Mapping[str, Any]:
        """Those of the call; for an action that waits, a copy of its answer."""
        if not self.plan.waits:
            return self.call.inputs
        return next((answer.get_all() for answer in self.standing.waits.answers.values()), {})

    @property
    def key(self) -> str:
        """``__context.step_key``. A new request is a new visit, even if no step lies between."""
        asked = [each.id for each in self.standing.waits.requests] if self.plan.waits else []
        name = self.application.migrations.first_name(self.plan.name)
        return self.cursor.step_key(self.state, *name, *asked)

    def arguments(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """The action's keywords: those of ``inputs`` that it takes, and what is injected."""
        plan = self.plan
        arguments = plan.parameters.pick(inputs, plan.name)
        if arguments and not plan.waits:  # an answer was validated when it was given
            arguments = validated_inputs(plan, arguments)
        for name, keyword in plan.parameters.injected:
            if name == "__context":
                arguments[keyword] = self.context()
            else:
                arguments[keyword] = self.tracer or TracerFactory(self, NO_SUBSCRIBERS)
        return arguments

    def context(self) -> ApplicationContext:
        return self.cursor.context(
            self.standing,
            self.sequence_id,
            action_name=self.plan.name,
            step_key=self.key,
            on_usage=self._publish_usage if self.cursor.subscribers.usage_recorded else None,
        )

    def _publish_usage(self, usage: UsageRecorded) -> None:
        if channel := self.cursor.subscribers.usage_recorded:
            channel.publish(usage, self, can_wait=False)
