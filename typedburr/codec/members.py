"""Finding a stored member in today's enum.

``auto()`` numbers the members anew when one is added or removed, so a number alone could lead to
another member. It is stored with a *label*: the member's name, and how many members there were.
"""

from enum import Enum
from functools import reduce
from operator import or_
from typing import Any

LABEL = "member"
"""The label's key, beside the value."""

Label = list[Any] | None


def label_of(member: Enum) -> Label:
    is_numbered = type(member.value) is int and member.name is not None
    return [member.name, len(type(member))] if is_numbered else None


def member_of(cls: type[Any], value: object, label: Label) -> Any:
    """``ValueError`` if the enum no longer has it."""
    if label is None:
        return cls(value)
    name, size = label
    names = name.split("|")  # flags may be combined
    if all(each in cls.__members__ for each in names):
        return reduce(or_, map(cls.__members__.__getitem__, names))
    found: Enum = cls(value)
    if size != len(type(found)) and found.name != name:  # it was not merely renamed
        raise ValueError
    return found
