"""Whether a stored value still fits a model's fields. Nothing is converted to make it fit."""

from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from typedburr.state.deltas import Values
from typedburr.values.copiers import copier_for, is_model_type, parts

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

    from typedburr.codec.schemas import Shape


_shapes: "dict[type, Shape]" = {}


def shape_of(model: type[Any]) -> "Shape":
    if model not in _shapes:
        from typedburr.codec.schemas import Shape  # which imports pydantic

        _shapes.setdefault(model, Shape(model))
    return _shapes[model]


def outdated(value: Any) -> "Iterator[tuple[type, ErrorDetails]]":
    """What is wrong with the models inside ``value``, now that their classes may have changed."""
    for model, instances in _models_in(value):
        shape = shape_of(model)
        for problem in shape.problems(instances):
            if problem["loc"][1] not in shape.excused:
                yield model, problem


def _models_in(value: Any) -> Iterator[tuple[type, list[Values]]]:
    """A level at a time and class by class, since a history has thousands of one class."""
    level = [value]
    seen: set[int] = set()
    while kinds := [cls for cls in dict.fromkeys(map(type, level)) if copier_for(cls)]:
        outer, level = level, []
        for cls in kinds:
            group = {id(part): part for part in outer if type(part) is cls and id(part) not in seen}
            seen.update(group)
            if is_model_type(cls):
                instances = list(map(vars, group.values()))
                yield cls, instances
                extras = filter(None, map(attrgetter("__pydantic_extra__"), group.values()))
                level += chain.from_iterable(map(dict.values, chain(instances, extras)))
            else:
                level += chain.from_iterable(map(parts, filter(None, group.values())))
