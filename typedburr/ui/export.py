"""All the answers about a run and its relatives, for the page that is one file.

The file grows with the changes. A value that has parts is a *container*, made of rows of its own
and of stretches of the container that it replaced. A row names the container that is ``inside`` it.
Entries and containers become JSON text as they are made, to save memory.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from typedburr.codec.alignment import SharedRun
from typedburr.storage.records import to_json
from typedburr.tracking.archive import Archive
from typedburr.tracking.schema import Run
from typedburr.ui import states, values
from typedburr.ui.differences import aligned
from typedburr.ui.run_pages import Answer, Opened, RunPages, inside
from typedburr.ui.search import stored_entries, texts_to_search
from typedburr.ui.values import CHUNK, Shape

_MOST_RELATIVES, _MOST_ENTRIES_OF_RELATIVES = 200, 10_000


class Filed(NamedTuple):
    """A value that is in the file, for the one that replaces it to refer to."""

    value: Shape | str
    container: int
    inner: "list[Filed | None]"
    """For each part, if it has parts."""


def export(archive: Archive, run: Run) -> str:
    """The nearest relatives come too, up to a limit. For the rest, the page gives a command."""
    file, room = _File(), _MOST_ENTRIES_OF_RELATIVES + run.totals.entries
    runs: dict[str, str] = {}
    waiting = deque([run])
    while waiting and len(runs) <= _MOST_RELATIVES:
        each = waiting.popleft()
        if each.id not in runs and each.totals.entries <= room:
            room -= each.totals.entries
            pages = RunPages(archive, each)
            runs[each.id] = file.run(pages)
            links = archive.origins(each)
            for entry in pages.outline.relatives:
                links += archive.relatives(each, entry, 0, _MOST_RELATIVES)
            waiting += [link.run for link in links if link.run]
    return _object(first=to_json(run.id), runs=_object(**runs), containers=_array(file.containers))


def _object(**parts: str) -> str:
    return f"{{{','.join(f'{to_json(name)}:{part}' for name, part in parts.items())}}}"


def _array(items: list[str]) -> str:
    return f"[{','.join(items)}]"


def _entries(pages: RunPages) -> Iterator[tuple[Opened, list[str]]]:
    """Each with the texts that a search finds it by."""
    archive, outline = pages.archive, pages.outline
    after: states.Versions = {}
    with archive.log.reading(outline.run.names.app_id):
        for number, note, changes in stored_entries(archive, outline):
            before, after = after, states.after(after, changes, in_place=True)
            texts = texts_to_search(outline.entries[number].entry.title, note, changes)
            yield pages.opened(number, archive.parse(note), before, after), [*dict.fromkeys(texts)]


class _File:
    def __init__(self) -> None:
        self.containers: list[str] = []

    def run(self, pages: RunPages) -> str:
        entries, graphs, filed = [], {}, dict[tuple[str, str], Filed]()
        for opened, texts in _entries(pages):
            entry: Answer = pages.entry(opened) | {"texts": texts, "inside": {}}
            for section, shape in opened.sections.items():
                is_state = section == "state"
                place = section, "" if is_state else entry["row"]["title"]
                if is_state:
                    filed[place] = self._state(pages, opened, filed.get(place))
                else:
                    filed[place] = self._container(shape, filed.get(place))
                entry["inside"][section] = filed[place].container
            entries.append(to_json(entry))
            graphs[entry["graph"]] = pages.graph(entry["graph"])
        counts = pages.outline.relatives.items()
        return _object(
            summary=to_json(pages.summary()),
            entries=_array(entries),
            graphs=to_json(graphs),
            relatives=to_json({entry: pages.relatives(entry, 0, count) for entry, count in counts}),
        )

    def _state(self, pages: RunPages, opened: Opened, old: Filed | None) -> Filed:
        """A key that was written gets a new row even if its value is the same, to say when."""
        _, _, before, after, sections = opened
        places = {key: index for index, key in enumerate(before)}
        kept = [
            SharedRun(index, places[key], 1)
            for index, key in enumerate(after)
            if after[key] is before.get(key)
        ]
        grown = {key for key in after if after[key].added}
        return self._made(
            sections["state"], old, kept, grown, lambda row: pages.with_origins(opened, [row])[0]
        )

    def _container(self, value: Shape | str, old: Filed | None, grew: bool = False) -> Filed:
        if old is None or type(old.value) is not type(value):
            return self._made(value, None, [])
        was = old.value
        if isinstance(value, str) or isinstance(was, str):
            is_longer = str(value).startswith(str(was))
            return self._made(value, old, [SharedRun(0, 0, len(was) // CHUNK)] if is_longer else [])
        if grew:
            return self._grown(value, old)
        if was.kind != value.kind:
            return self._made(value, None, [])
        stretches = aligned(was.items, value.items).runs()
        kept = [
            each
            for each in stretches
            if value.keys[each.new : each.new + each.length]
            == was.keys[each.old : each.old + each.length]
        ]
        return self._made(value, old, kept)

    def _grown(self, value: Shape, old: Filed) -> Filed:
        """It takes over ``old.inner``, which a long history would else copy at each step."""
        length, size = len(old.inner), len(value.items)
        made = [self._row(value, index, old, ()) for index in range(length, size)]
        pieces = [{"start": 0, "length": length}, {"rows": [row for row, _ in made]}]
        self.containers.append(to_json({"size": size, "pieces": pieces, "base": old.container}))
        old.inner.extend(filed for _, filed in made)
        return Filed(value, len(self.containers) - 1, old.inner)

    def _row(
        self, value: Shape | str, index: int, old: Filed | None, grown: Collection[str]
    ) -> tuple[Any, Filed | None]:
        """A part's row, and the part itself if it has parts."""
        [row] = values.parts(value, index, index + 1)
        if not (isinstance(value, Shape) and isinstance(row, dict) and "size" in row):
            return row, None
        part, grew = inside(value.part(index)) or "", row.get("label") in grown
        filed = self._container(part, _replaced(old, value, index), grew)
        return row | {"inside": filed.container}, filed

    def _made(
        self,
        value: Shape | str,
        old: Filed | None,
        kept: Sequence[SharedRun],
        grown: Collection[str] = (),
        completed: Callable[[Any], Any] = lambda row: row,
    ) -> Filed:
        size = -(-len(value) // CHUNK) if isinstance(value, str) else len(value.items)
        pieces: list[Answer] = []
        inner: list[Filed | None] = []
        for start, old_start, length in [*kept, SharedRun(size, 0, 0)]:
            if len(inner) < start:
                made = [self._row(value, at, old, grown) for at in range(len(inner), start)]
                pieces.append({"rows": [completed(row) for row, _ in made]})
                inner += [filed for _, filed in made]
            if length and old is not None:
                inner += old.inner[old_start : old_start + length]
                last = pieces[-1] if pieces else {}
                if "start" in last and last["start"] + last["length"] == old_start:
                    last["length"] += length
                else:
                    pieces.append({"start": old_start, "length": length})
        if old is not None and pieces == [{"start": 0, "length": len(old.inner)}]:
            return Filed(value, old.container, inner)
        container: Answer = {"size": size, "pieces": pieces}
        if old is not None and kept:
            container["base"] = old.container
        self.containers.append(to_json(container))
        return Filed(value, len(self.containers) - 1, inner)


def _replaced(old: Filed | None, new: Shape, index: int) -> Filed | None:
    """What was under the same key, or as far from the end of a list."""
    if old is None or isinstance(old.value, str):
        return None
    if new.keys:
        keys = old.value.keys
        return old.inner[keys.index(new.keys[index])] if new.keys[index] in keys else None
    from_the_end = len(new.items) - index
    return old.inner[-from_the_end] if from_the_end <= len(old.inner) else None
