"""Validates inputs and answers by the annotations of an action's parameters."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from typedburr.actions.annotations import evaluated, signature_of
from typedburr.actions.input_types import InputType, object_schema
from typedburr.actions.plan import Plan
from typedburr.errors import InputError
from typedburr.wording import listed, near_match, quoted


class _Signature:
    """The types of one function's parameters. It does not keep the function alive."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.types: dict[str, InputType] = {}
        self.others = _UNTYPED
        """That of ``**kwargs``. As it gets other actions' inputs too, it checks only answers."""
        for name, parameter in list(signature_of(function).parameters.items())[1:]:
            kind = InputType(evaluated(parameter.annotation, function), parameter.default)
            if parameter.kind is parameter.VAR_KEYWORD:
                self.others = kind
            elif parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                self.types[name] = kind
        self.schemas: dict[object, dict[str, Any]] = {}
        """For each set of parameters that ``bind`` has left."""


_signatures: WeakKeyDictionary[object, _Signature] = WeakKeyDictionary()
_UNTYPED = InputType(Any, inspect.Parameter.empty)


def _signature(plan: Plan) -> _Signature:
    function = plan.action._annotated_()
    written = getattr(function, "__func__", function)
    with suppress(TypeError):  # a callable object may have no hash, or no weak reference
        if written not in _signatures:
            _signatures[written] = _Signature(function)
        return _signatures[written]
    return _Signature(function)


def annotations_of(plan: Plan) -> dict[str, Any]:
    return {name: kind.annotation for name, kind in _signature(plan).types.items()}


def validated_inputs(plan: Plan, inputs: dict[str, Any]) -> dict[str, Any]:
    """``inputs``, with those that are annotated as plain data converted or refused."""
    types = _signature(plan).types
    for name, value in inputs.items():
        if (kind := types.get(name)) is not None and kind.is_plain:
            inputs[name] = kind.validated(value, name, plan.name)
    return inputs


def validated_answer(plan: Plan, values: Mapping[str, Any]) -> dict[str, Any]:
    """An answer comes from outside, so any type that pydantic knows is checked."""
    parameters, signature = plan.parameters, _signature(plan)
    for name in values:
        if not (isinstance(name, str) and not name.startswith("__") and parameters.accepts(name)):
            raise InputError(
                f"Action {quoted(plan.name)} takes no {quoted(name)} in its answer",
                action=plan.name,
                key=str(name),
                suggestion=near_match(str(name), parameters.names),
                remedy=f"it takes {listed(parameters.names)}",
            )
    for name in parameters.required:
        if name not in values:
            problem = f"Action {quoted(plan.name)} needs {quoted(name)} in its answer"
            remedy = "add it; the request is still open"
            raise InputError(problem, action=plan.name, key=name, remedy=remedy)
    return {
        name: signature.types.get(name, signature.others).validated(value, name, plan.name)
        for name, value in values.items()
    }


def answer_schema(plan: Plan) -> dict[str, Any]:
    """The JSON Schema of an answer to the action."""
    signature, parameters = _signature(plan), plan.parameters
    if parameters not in signature.schemas:
        types = {name: signature.types.get(name, signature.others) for name in parameters.names}
        schema = object_schema(types) | {"required": list(parameters.required)}
        signature.schemas[parameters] = schema | {"additionalProperties": parameters.takes_any}
    return {"title": plan.name} | copy.deepcopy(signature.schemas[parameters])
