from collections.abc import MutableMapping
from typing import Self

class AGraph:
    graph_attr: MutableMapping[str, str]
    def from_string(self, string: str) -> Self: ...
    def draw(self, *, format: str, prog: str) -> bytes: ...
