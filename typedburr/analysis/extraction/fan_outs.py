"""What a parallel action makes its children of."""

from collections.abc import Iterable
from typing import NamedTuple

from typedburr.analysis.extraction.effects import Followed
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import Function, Items, LibraryCall, parts_of


class FanOut(NamedTuple):
    actions: tuple[Value, ...] = (UNKNOWN,)
    """Actions, and the graphs of ``RunnableGraph``."""
    states: tuple[Value, ...] = (UNKNOWN,)


def fan_out_of_class(followed: list[Followed]) -> FanOut:
    made = {each.stage.function.name: each for each in followed}
    if "tasks" in made:
        tasks, force = _given_by(made["tasks"]), made["tasks"].interp.force
        given = [t.arguments for t in tasks if type(t) is LibraryCall and t.name == "SubGraphTask"]
        if len(given) < len(tasks):
            return FanOut()
        graphs = tuple(force(each.get(0, "graph") or UNKNOWN) for each in given)
        return FanOut(graphs, tuple(force(each.get(2, "state") or UNKNOWN) for each in given))
    methods = made.get("actions") or made.get("action"), made.get("states") or made.get("state")
    return FanOut(*(_given_by(each) if each else (UNKNOWN,) for each in methods))


def made_by(interp: Interpreter, given: Value, followed: list[Followed]) -> tuple[Value, ...]:
    """What an argument of ``map_reduce_action`` is, holds, returns or yields."""
    if type(given) is not Function:
        return _flattened(interp, [given])
    return next((_given_by(f) for f in followed if f.stage.function is given), (UNKNOWN,))


def _given_by(followed: Followed) -> tuple[Value, ...]:
    if followed.stage.function.wrapped:
        return (UNKNOWN,)
    return _flattened(followed.interp, followed.yields or followed.outcomes)


def _flattened(interp: Interpreter, values: Iterable[Value]) -> tuple[Value, ...]:
    groups = (
        parts_of(each) if type(each) is Items else [each] for each in map(interp.force, values)
    )
    return tuple(interp.force(part) for group in groups for part in group)
