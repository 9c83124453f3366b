"""Everything about an action that can be settled before its first step."""

from typedburr.actions.base import Action
from typedburr.actions.streaming import Streaming
from typedburr.state.contract import Contract


class Plan:
    __slots__ = (
        "action",
        "contract",
        "enter",
        "is_async",
        "may_return_state",
        "name",
        "parameters",
        "retry",
        "streams",
        "tags",
        "takes_arguments",
        "timeout",
    )

    def __init__(self, action: Action) -> None:
        self.action = action
        self.name = name = action.name
        reads, writes, self.tags = action._declaration_()
        self.contract = Contract(name, reads, writes)
        self.parameters = parameters = action._parameters_()
        self.takes_arguments = parameters.takes_some
        self.is_async = action.is_async()
        self.enter = action._entry_()
        """Takes the view and the inputs. It is the only part of a step that may be awaited."""
        self.may_return_state = action._may_return_state_
        self.streams = isinstance(action, Streaming)
        self.retry = action._retry_()
        self.timeout = action._timeout_

    def __reduce__(self) -> tuple[object, ...]:
        return Plan, (self.action,)
