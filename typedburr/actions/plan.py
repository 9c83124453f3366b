"""Everything about an action that can be settled before its first step."""

from typedburr.actions.base import Action
from typedburr.actions.streaming import Streaming
from typedburr.state.contract import Contract


class Plan:
    __slots__ = (
        "action",
        "answer_timeout",
        "blocking",
        "contract",
        "enter",
        "is_async",
        "is_plain",
        "may_return_state",
        "name",
        "parameters",
        "requires",
        "retry",
        "runs_children",
        "streams",
        "tags",
        "takes_arguments",
        "timeout",
        "waits",
    )

    def __init__(self, action: Action) -> None:
        self.action = action
        self.name = name = action.name
        declared = action._declaration_()
        self.tags, self.requires, self.retry = declared.tags, declared.requires, declared.retry
        self.waits, self.blocking = declared.waits, declared.blocking
        self.answer_timeout = declared.timeout if self.waits else None
        self.timeout = None if self.waits else declared.timeout
        """For each attempt."""
        reads = dict.fromkeys(declared.reads + self.requires) if self.requires else declared.reads
        self.contract = Contract(name, reads, declared.writes)
        self.parameters = parameters = action._parameters_()
        self.takes_arguments = parameters.takes_some
        self.is_async = action.is_async()
        self.enter = action._entry_()
        """Takes the view and the inputs. It is the only part of a step that may be awaited."""
        self.may_return_state = action._may_return_state_
        self.streams = isinstance(action, Streaming)
        self.runs_children = action._runs_children_
        special = self.requires, self.waits, self.blocking, self.streams, self.runs_children
        self.is_plain = not any(special)
        """Whether an attempt is one call of ``enter``, with nothing to do first."""

    def __reduce__(self) -> tuple[object, ...]:
        return Plan, (self.action,)
