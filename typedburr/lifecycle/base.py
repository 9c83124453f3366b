"""What the hooks share."""

from abc import ABC
from typing import Any, TypeAlias

Failure: TypeAlias = Any
"""``BaseException | None``. Left open, so that an override may also say ``Exception | None``."""


class LifecycleAdapter(ABC):  # noqa: B024
    """The base of every hook class. One adapter may derive from several of them."""

    _follows_children = False
    """Whether the children of parallel actions get this adapter too, within the process."""
