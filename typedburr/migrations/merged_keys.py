"""pydantic converts the keys ``"1"`` and ``"01"`` to one ``int``, and keeps only the last value."""

from typing import Any

from typedburr.codec.paths import Place
from typedburr.values.kinds import kind_of


def refuse_merged_keys(stored: Any, converted: Any, place: Place) -> None:
    """A validator that drops entries on purpose leaves the keys their types, and may do so."""
    was, now = kind_of(type(stored)), kind_of(type(converted))
    if stored is converted or was is None or now is None:
        return
    old, new = was.items(stored), now.items(converted)
    if was.shape == now.shape == "dict":
        if len(old) == len(new):
            for (key, before), after in zip(old.items(), new.values(), strict=True):
                after = new.get(key, after)  # a TypedDict has its keys in its own order
                refuse_merged_keys(before, after, place.entry(key, of_many=True))
        elif 0 < len(new) < len(old) and set(map(type, old)) != set(map(type, new)):
            fault = "has keys that today's type would merge"
            raise place.error(fault, remedy="say which value stays with a Migration")
    elif was.shape == "dict" and now.shape == "record":
        for key in old.keys() & new.keys():
            refuse_merged_keys(old[key], new[key], place.entry(key, of_many=False))
    elif was.shape == now.shape == "list" and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            refuse_merged_keys(before, after, place.item(index))
