"""Puts one SDK's values through a State: ``python -m sdks.checks SDK save``, and then ``load``.

It runs outside pytest's process, as some SDKs leave threads and event loops behind.
"""

import copy
import json
import sys
from functools import reduce
from operator import or_
from pathlib import Path

from pydantic import create_model
from pydantic_core import to_json

from sdks.replies import SDKS
from state.kit import application, mapping_step, model_step, through_json
from typedburr import State

SAVED = Path("values.json")


def dumped(value):
    return to_json(value, bytes_mode="base64", fallback=repr).decode()


def passes_for_the_original_when_frozen(value):
    shown, frozen = repr(value), State({"value": value})["value"]
    assert frozen == value == copy.deepcopy(frozen)
    assert (repr(frozen), repr(value), dumped(frozen)) == (shown, shown, dumped(value))
    assert through_json(State({"value": value}))["value"] == value


def fits_a_field_of_its_type_in_both_styles(value):
    items = value if isinstance(value, list) else [value]
    types = {type(item) for item in items}
    # pydantic itself cannot validate a plain union of LangChain's messages.
    base = [cls for cls in type(items[0]).__mro__ if cls.__name__ == "BaseMessage"]
    config = {"arbitrary_types_allowed": True}
    model = create_model("Log", __config__=config, items=(list[reduce(or_, base or types)], []))
    app = application(
        model(),
        mapping_step(lambda state: state.extend(items=items), writes=["items"]),
        model_step(lambda state: state.items.extend(items), writes=["items"]),
        model_step(lambda state: repr(list(state.items)), writes=["items"]),
    )
    _, filled, read = (app.step()[2] for _ in range(3))
    assert read["items"] is filled["items"]
    loaded = through_json(read).wipe(delete=["__PRIOR_STEP"])
    resumed = application(loaded, mapping_step(lambda state: state), model=model)
    assert resumed.state["items"] == items * 2


def save(values):
    saved = {}
    for name, value in values.items():
        print(name)
        passes_for_the_original_when_frozen(value)
        fits_a_field_of_its_type_in_both_styles(value)
        saved[name] = State({"value": value}).serialize(), dumped(value)
    SAVED.write_text(json.dumps(saved))


def load(values):
    """The ``values`` were made again only for the imports that this takes."""
    saved = json.loads(SAVED.read_text())
    for name in values:
        print(name)
        data, text = saved[name]
        assert dumped(State.deserialize(data)["value"]) == text


if __name__ == "__main__":
    {"save": save, "load": load}[sys.argv[2]](dict(SDKS[sys.argv[1]]()))
