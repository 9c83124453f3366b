"""Validates an answer to a child's request, in a process that has not started that child.

The child's graph is only known once ``tasks`` has run. So the parent stores the name of the
function that asked, and finds the function among those that this process has defined.
"""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from types import MethodType
from typing import Any, Literal

from typedburr.actions import Action
from typedburr.actions.functions import FunctionAction, waiting_functions
from typedburr.actions.input_types import InputType
from typedburr.actions.inputs import answer_schema, validated_answer
from typedburr.actions.plan import Plan
from typedburr.application.standing import Standing
from typedburr.errors import InputError
from typedburr.events import Request
from typedburr.wording import listed, quoted

_UNCHECKED = "not validated"
"""The key of an answer that the child has yet to validate. No parameter can have this name."""


def askers_of(standing: Standing) -> dict[str, str]:
    """By the id of each open request, the name of the function that asks."""
    plan, waits = standing.plan, standing.waits
    assert plan is not None
    if plan.runs_children:
        return dict(waits.note["askers"])
    return {each.id: _name(plan.action._annotated_()) for each in waits.open}


def _name(function: Any) -> str:
    """A script's module has another name in the processes that it spawns."""
    module = str(getattr(function, "__module__", "")).replace("__mp_main__", "__main__")
    return f"{module}.{getattr(function, '__qualname__', '')}"


def checked_answer(request: Request, values: Mapping[str, Any], asker: str) -> Mapping[str, Any]:
    """What to store. It is left for the child to validate unless the function is certain."""
    plans = [(each.__annotations__, _stand_in(each, request)) for each in _named(asker)]
    plans = [(types, plan) for types, plan in plans if _has_the_schema(plan, request)]
    if not plans:
        _check_by_the_schema(request, values)
    else:
        validated = validated_answer(plans[0][1], values)
        if all(types == plans[0][0] for types, _ in plans):  # a factory makes many of one name
            return validated
    if '"format": "password"' in json.dumps(request.schema, default=str):
        raise InputError(  # before validation a secret is a string, which would be stored readable
            f"The answer to action {quoted(request.action)} has a secret, and this process does "
            "not know the function that takes it",
            action=request.action,
            remedy="define the action at the top level of a module; the request is still open",
        )
    return {_UNCHECKED: dict(values)}


def _stand_in(function: Callable[..., Any], request: Request) -> Plan:
    action = FunctionAction(function, reads=[], writes=[]).with_name(request.action)
    required, optional = action.optional_and_required_inputs
    bound = (required | optional) - request.schema["properties"].keys()
    return Plan(action.with_params(**dict.fromkeys(bound)))


def _has_the_schema(plan: Plan, request: Request) -> bool:
    schema = answer_schema(plan)
    return all(schema.get(part) == request.schema.get(part) for part in ("properties", "$defs"))


def delivered(plan: Plan, answer: Mapping[str, Any]) -> Mapping[str, Any]:
    """The values for the action that asked."""
    return validated_answer(plan, answer[_UNCHECKED]) if _UNCHECKED in answer else answer


def _named(name: str) -> Iterator[Callable[..., Any]]:
    yield from (each for each in list(waiting_functions) if _name(each) == name)
    classes: list[type] = [Action]
    for cls in classes:
        classes += cls.__subclasses__()
        for owner in cls.__mro__:
            if _name(method := vars(owner).get(name.rpartition(".")[2])) == name:
                yield MethodType(method, cls)  # type: ignore[arg-type]


def _check_by_the_schema(request: Request, values: Mapping[str, Any]) -> None:
    schema, action = request.schema, quoted(request.action)
    remedy = f"it takes {listed(schema['properties'])}; the request is still open"
    for name in schema["required"]:
        if name not in values:
            problem = f"Action {action} needs {quoted(name)} in its answer"
            raise InputError(problem, action=request.action, key=name, remedy=remedy)
    for name in () if schema["additionalProperties"] else values:
        if name not in schema["properties"]:
            problem = f"Action {action} takes no {quoted(name)} in its answer"
            raise InputError(problem, action=request.action, key=str(name), remedy=remedy)
    for name in values.keys() & schema["properties"].keys():
        kind = InputType(_simple_type(schema["properties"][name]), inspect.Parameter.empty)
        kind.validated(values[name], name, request.action)


def _simple_type(schema: Mapping[str, Any]) -> Any:
    """The type of a flag, a number or a choice. Anything else may have validators of its own."""
    if schema.get("default", ...) is None:
        return Any
    if "enum" in schema and schema.get("type") == "string":
        return Literal[tuple(schema["enum"])]
    return {"boolean": bool, "integer": int, "number": float}.get(schema.get("type", ""), Any)
