"""The inputs that a parallel action makes its tasks from, which it needs again after an answer.

Only those that its methods look up by name are stored with the wait, and none with a credential.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from typedburr.errors import SerializationError, StateTypeError
from typedburr.state import State
from typedburr.values.kinds import StandIn


class WatchedInputs(StandIn, dict[str, Any]):
    """A dict that adds to ``looked_up`` each name that it is asked for."""

    __slots__ = ("looked_up",)
    ordinary = dict
    looked_up: set[str]

    def __getitem__(self, name: str) -> Any:
        self.looked_up.add(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default


def watched(inputs: Mapping[str, Any], looked_up: set[str]) -> dict[str, Any]:
    made = dict.__new__(WatchedInputs)
    made.update(inputs)
    made.looked_up = looked_up
    return made


def stored_inputs(inputs: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    """As JSON data. A client, or whatever else cannot be stored, is left out."""
    from typedburr.masking import Mask  # its patterns are slow to compile

    stored, masked = {}, Mask().named(inputs) if names else {}
    for name in sorted(names.intersection(inputs)):
        if masked[name] is inputs[name]:
            with suppress(SerializationError, StateTypeError):
                stored[name] = State({"value": inputs[name]}).serialize()
    return stored


def restored_inputs(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Without any whose class has changed or gone."""
    inputs = {}
    for name, data in stored.items():
        with suppress(SerializationError, StateTypeError):
            inputs[name] = State.deserialize(data).get_all()["value"]
    return inputs
