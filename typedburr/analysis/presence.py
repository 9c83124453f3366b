"""Which keys the state is sure to have when an action of a graph runs.

A set of keys is an integer with one bit for each.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from typedburr.analysis.facts import Edge, Node
from typedburr.analysis.layout import Layout
from typedburr.analysis.paths import Paths

_EVERY_KEY = -1


class Presence:
    def __init__(self, layout: Layout) -> None:
        self._layout, graph = layout, layout.graph
        self._order = list(Paths(layout).numbers) if layout.is_whole else []
        self._starts = {name.text for name in graph.entrypoints}
        self._numbers: dict[str, int] = {}
        fields = graph.model.fields if graph.model else {}
        defaults = [key for key, field in fields.items() if field.has_default]
        self._initial = self._bits([*(key.text for key in graph.initial_keys), *defaults])
        self._written = {name: self._bits(_written(node)) for name, node in layout.nodes.items()}
        self._removed = {name: self._removable(node) for name, node in layout.nodes.items()}
        self._kept = {name: self._kept_by(node) for name, node in layout.nodes.items()}
        self._keys = list(self._numbers)

    def always(self, name: str, key: str) -> bool:
        """Whether the state has ``key`` however the action ``name`` is reached."""
        keys = self._before.get(name, self._lasting)
        return key in self._numbers and bool(keys >> self._numbers[key] & 1)

    def on_some_way(self, name: str) -> Iterator[str]:
        """The keys that it is sure to have on at least one path to the action ``name``."""
        keys = self._on_some_path.get(name, self._lasting)
        while keys:
            lowest = keys & -keys
            yield self._keys[lowest.bit_length() - 1]
            keys ^= lowest

    def _bits(self, keys: Iterable[str]) -> int:
        return sum({1 << self._numbers.setdefault(key, len(self._numbers)) for key in keys})

    def _removable(self, node: Node) -> int:
        """An action can only remove what it declares."""
        if node.declaration.writes is None:
            return _EVERY_KEY
        declared = [key.text for key in node.declaration.writes]
        effects = node.action.effects if node.action else None
        if effects is None or effects.may_write is None:
            return self._bits(declared)
        deleted = {write.key for write in effects.writes if write.verb == "deletes"}
        return self._bits(
            key
            for key in declared
            if key in deleted or any(key not in wipe.kept for wipe in effects.wipes)
        )

    def _kept_by(self, node: Node) -> int:
        """A wipe that removes what it does not declare is a finding there, and not again later."""
        wipes = node.action.effects.wipes if node.action else ()
        return self._bits(frozenset.intersection(*(w.kept for w in wipes))) if wipes else _EVERY_KEY

    @cached_property
    def _lasting(self) -> int:
        """Where the order of the actions is unknown: the first keys that none of them removes."""
        keys = self._initial
        for removed in self._removed.values():
            keys &= ~removed
        return keys

    def _along(self, edge: Edge, source: str, before: int) -> int:
        """An action that is left by ``on_error`` has changed nothing."""
        if edge.test.on_error:
            return before
        after = (before | self._written[source]) & self._kept[source] & ~self._removed[source]
        return before & after if edge.test.opaque else after

    @cached_property
    def _entries(self) -> dict[str, list[tuple[str, Edge]]]:
        entries = defaultdict(list)
        for source in self._order:
            for edge in self._layout.exits.get(source, ()):
                entries[edge.target.text].append((source, edge))
        return entries

    @cached_property
    def _before(self) -> dict[str, int]:
        before = dict.fromkeys(self._order, _EVERY_KEY)
        changed = True
        while changed:
            changed = False
            for name in self._order:
                keys = self._initial if name in self._starts else _EVERY_KEY
                for source, edge in self._entries.get(name, ()):
                    keys &= self._along(edge, source, before[source])
                changed |= keys != before[name]
                before[name] = keys
        return before

    @cached_property
    def _on_some_path(self) -> dict[str, int]:
        some = {
            name: self._initial if name in self._starts else self._before[name]
            for name in self._order
        }
        changed = True
        while changed:
            changed = False
            for name in self._order:
                keys = some[name]
                for source, edge in self._entries.get(name, ()):
                    keys |= self._along(edge, source, some[source]) if edge.certain else 0
                changed |= keys != some[name]
                some[name] = keys
        return some


def _written(node: Node) -> list[str]:
    always = node.action.effects.always_writes if node.action else None
    return [key.text for key in node.declaration.writes or () if key.text in (always or ())]
