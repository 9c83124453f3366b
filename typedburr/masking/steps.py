"""What the tracker and OpenTelemetry both do to have a mask that knows a step's credentials."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakValueDictionary, finalize

from typedburr.actions import Action
from typedburr.actions.functions import FunctionAction
from typedburr.lifecycle.context import ApplicationInfo, StepInfo
from typedburr.masking.known import KnownCredentials
from typedburr.masking.mask import Mask

FEW, MANY = 50, 2000
"""How many values are searched before each step, and once it has failed."""
_searched: dict[int, KnownCredentials] = {}
"""By the id of a living object, which is searched thoroughly only once."""


class Masks:
    """A child shares what its parent's mask knows, since its errors become the parent's."""

    def __init__(self) -> None:
        self._living: WeakValueDictionary[tuple[object, object], Mask] = WeakValueDictionary()

    def of(self, application: ApplicationInfo) -> Mask:
        parent = application.spawned_by
        mask = Mask(self._living.get((parent.partition_key, parent.app_id)) if parent else None)
        self._living[application.partition_key, application.app_id] = mask
        return mask


def bound_to(action: Action) -> Mapping[str, Any]:
    """Its bound arguments, or the attributes of an action that is a class."""
    if isinstance(action, FunctionAction):
        return action.bound
    return getattr(action, "__dict__", {})


def given_to(step: StepInfo) -> dict[str, Any]:
    """Those of the call's inputs that its action takes."""
    accepts = step.plan.parameters.accepts
    return {name: value for name, value in step.inputs.items() if accepts(name)}


def learn_from(step: StepInfo, mask: Mask, *, thoroughly: bool = False) -> None:
    if values := {**bound_to(step.plan.action), **step.inputs}:
        mask.search(values, MANY if thoroughly else FEW)
        for value in values.values():
            for text in _known_in(value) if type(value).__weakrefoffset__ else ():
                mask.known.add(text)


def _known_in(client: object) -> KnownCredentials:
    """A client may keep its key far down, and an action may catch an error that quotes it."""
    if (known := _searched.get(id(client))) is None:
        known = KnownCredentials()
        known.search({"": client}, MANY)
        finalize(client, _searched.pop, id(client), None)
        _searched[id(client)] = known
    return known
