"""Everything about an action that can be settled before its first step."""

from typedburr.actions.base import Action, checked_keys
from typedburr.state.contract import Contract


def contract_of(action: Action) -> Contract:
    reads, writes = (
        checked_keys(getattr(action, role, None), role, action.name) for role in ("reads", "writes")
    )
    return Contract(action.name, reads, writes)


class Plan:
    __slots__ = (
        "action",
        "call",
        "contract",
        "finish",
        "is_async",
        "name",
        "parameters",
        "tags",
        "takes_arguments",
    )

    def __init__(self, action: Action) -> None:
        self.action = action
        self.name = action.name
        self.contract = contract_of(action)
        self.tags = checked_keys(action.tags or (), "tags", action.name)
        self.parameters = parameters = action._parameters()
        self.takes_arguments = bool(parameters.names or parameters.takes_any or parameters.context)
        self.is_async = action.is_async()
        self.call = action._entry()
        """Takes the view and the inputs. It is the only part of a step that may be awaited."""
        self.finish = action._finish
        """Takes the view and what ``call`` gave, and gives the result and the returned State."""
