"""How applications refer to each other."""

from dataclasses import dataclass

Path = tuple[tuple[str, int], ...]
"""The way from the top application to a child: at each depth, an action and its child's index."""


@dataclass(frozen=True)
class ParentPointer:
    """The step of another application that this one came from."""

    app_id: str
    partition_key: str | None
    sequence_id: int | None
