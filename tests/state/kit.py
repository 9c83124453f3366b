"""One-step applications, and random values, for the tests of State."""

import json
import traceback
from collections import Counter, OrderedDict, defaultdict
from typing import Any, NamedTuple

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, RootModel

from typedburr import ApplicationBuilder, PydanticTypingSystem, State, action

quick = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)


class Message(BaseModel):
    role: str = "user"
    content: str = ""
    tags: list[str] = []


class Box(BaseModel):
    item: Any = None


class CheckedBox(Box):
    model_config = ConfigDict(validate_assignment=True)


class OpenBox(Box):
    model_config = ConfigDict(extra="allow")


class Bag(RootModel[list[Any]]):
    pass


class Pair(NamedTuple):
    left: Any
    right: Any


def application(initial, *steps, model=None):
    """An application that runs ``steps`` in a cycle."""
    names = [f"step{index}" for index in range(len(steps))]
    builder = ApplicationBuilder().with_state(initial).with_entrypoint("step0")
    builder.with_actions(**dict(zip(names, steps, strict=True)))
    builder.with_transitions(*zip(names, names[1:] + names[:1], strict=True))
    if model is not None:
        builder.with_typing(PydanticTypingSystem(model))
    return builder.build()


def mapping_step(fn, reads=(), writes=()):
    """``fn`` as an action that only the run time can check."""
    return action(reads=list(reads), writes=list(writes))(lambda state, fn: fn(state)).bind(fn=fn)


def model_step(fn, reads=(), writes=()):
    """The same in the model style. Unless ``fn`` returns a model, it has edited its argument."""

    @action.pydantic(reads=list(reads), writes=list(writes))
    def edit(state, fn):
        returned = fn(state)
        return returned if isinstance(returned, BaseModel) else state

    return edit.bind(fn=fn)


def start(model, **values):
    """The validated initial state."""
    return application(values, mapping_step(lambda state: state), model=model).state


def written(initial, model=None, /, **values):
    """The state after a step that sets ``values``."""
    step = mapping_step(lambda state: state.update(**values), writes=values)
    return application(initial, step, model=model).step()[2]


def appended(initial, /, **items):
    step = mapping_step(lambda state: state.append(**items), writes=items)
    return application(initial, step).step()[2]


def edited(initial, fn, writes=(), reads=(), model=None):
    """The state after a model-style step."""
    return application(initial, model_step(fn, reads, writes), model=model).step()[2]


def running(source):
    """A function of ``state`` that runs the statements in ``source``."""
    return lambda state: exec(source, {"state": state, "Message": Message})


def through_json(state):
    return State.deserialize(json.loads(json.dumps(state.serialize(), allow_nan=False)))


def everything_said(error):
    """The text of ``error`` and of each exception linked to it, shown or not."""
    text = ""
    while error is not None:
        text += "".join(traceback.format_exception_only(error)) + repr(vars(error))
        error = error.__cause__ or error.__context__
    return text


def picture(value):
    """Plain data that is equal only for values of exactly the same types and contents."""
    if isinstance(value, BaseModel):
        inside = [dict(vars(value)), value.model_extra, sorted(value.model_fields_set)]
    elif isinstance(value, dict):
        inside = [part for entry in value.items() for part in entry]
    elif isinstance(value, (set, frozenset)):
        inside = sorted(value, key=repr)
    elif isinstance(value, (list, tuple)):
        inside = value
    else:
        return type(value), repr(value)
    return type(value), [picture(part) for part in inside]


def containers(value):
    """``value`` and the containers and models in it, reached as user code reaches them."""
    if isinstance(value, BaseModel):
        inside = [getattr(value, name) for name, _ in value]
    elif isinstance(value, dict):
        inside = list(value.values())
    elif isinstance(value, (list, tuple, set)):
        inside = [] if isinstance(value, set) else list(value)
    else:
        return []
    return [value, *(found for part in inside for found in containers(part))]


def doubled(combine, times=40):
    """A small value that would have 2 ** times leaves if its shared parts were unfolded."""
    value = 0
    for _ in range(times):
        value = combine(value, value)
    return value


def nested(leaves, keys=None):
    keys = st.sampled_from("abc") if keys is None else keys

    def around(inner):
        lists, dicts = st.lists(inner, max_size=3), st.dictionaries(keys, inner, max_size=3)
        return st.one_of(
            lists,
            dicts,
            lists.map(tuple),
            lists.map(Bag),
            dicts.map(OrderedDict),
            dicts.map(lambda entries: defaultdict(list, entries)),
            st.builds(Pair, inner, inner),
            st.builds(Box, item=inner),
            st.builds(CheckedBox, item=inner),
            st.builds(OpenBox, item=inner, more=inner),
        )

    flat = st.sets(st.integers(0, 3)) | st.text("ab", max_size=3).map(Counter)
    return st.recursive(leaves | flat, around, max_leaves=8)


values = nested(st.none() | st.integers(0, 3) | st.sampled_from(["a", 1.0, True]))
