"""The answers about one run."""

import json
import shlex
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from typedburr.codec.chains import Change, data_of
from typedburr.codec.forms import KIND, PLACEHOLDER, Data, kind_in
from typedburr.masking import MASKED_TEXT
from typedburr.storage.records import Ids
from typedburr.tracking.archive import Archive, Link
from typedburr.tracking.listing import child_names
from typedburr.tracking.notes import AGAIN, AS_IN_STATE
from typedburr.tracking.place import DEFAULT_STORAGE_DIR, Place
from typedburr.tracking.schema import Note, Run, Usage
from typedburr.tracking.usage import total_of
from typedburr.ui import snippets, values
from typedburr.ui.differences import Side, change
from typedburr.ui.outline import Outline
from typedburr.ui.states import States, Versions, unfolded
from typedburr.ui.tracebacks import shown_error
from typedburr.ui.values import Shape

Answer = dict[str, Any]


class Opened(NamedTuple):
    """An entry with all its values, still encoded."""

    number: int
    note: Note
    before: Versions
    after: Versions
    sections: dict[str, Shape]
    """The state, the inputs and so on. An address is an entry, a section, and then indexes."""


class RunPages:
    """Use it from one thread at a time."""

    def __init__(self, archive: Archive, run: Run) -> None:
        self.archive = archive
        self.outline = Outline(archive, run)
        self._states = States(archive, run)
        self._opened: dict[int, Opened] = {}
        self.graph = lru_cache(maxsize=16)(self._graph)
        self._note_of = lru_cache(maxsize=16)(lambda number: archive.note(run, number))

    def catch_up(self, run: Run) -> None:
        if run != self.outline.run or run.status == "running":
            self._opened.pop(len(self.outline.entries) - 1, None)
            self.outline.catch_up(run)
        else:
            self.outline.relatives = self.archive.count_relatives(run)

    def summary(self) -> Answer:
        outline, run = self.outline, self.outline.run
        per_bar, bars = outline.bars()
        return listed(self.archive, [run])[0] | {
            "entries": len(outline.entries),
            "parents": [self._origin(link) for link in self.archive.origins(run)],
            "relatives": sum(outline.relatives.values()),
            "visits": [(action, len(steps)) for action, steps in outline.visits.items()],
            "slowest": outline.slowest,
            "longest": outline.entries[outline.slowest].entry.seconds,
            "per_bar": per_bar,
            "bars": bars,
        }

    def open(self, number: int) -> Opened:
        if number not in self._opened:
            revisions = self.outline.revision_before(number), self.outline.entries[number].revision
            note = self.archive.note(self.outline.run, number)
            self._opened = dict([*self._opened.items()][-3:])
            self._opened[number] = self.opened(number, note, *self._states.around(*revisions))
        return self._opened[number]

    def opened(self, number: int, note: Note, before: Versions, after: Versions) -> Opened:
        def whole(name: str, data: Data) -> Data:
            if data == AS_IN_STATE:
                return copy(after[name].data) if name in after else None  # which may grow in place
            is_repeated = kind_in(data) == AGAIN
            return unfolded(self._note_of(data["value"])["inputs"][name] if is_repeated else data)

        sections = {"state": values.named({key: each.data for key, each in after.items()})}
        for section, named in named_values(note):
            sections[section] = values.named({name: whole(name, named[name]) for name in named})
        return Opened(number, note, before, after, sections)

    def entry(self, opened: Opened) -> Answer:
        number, note, _, after, sections = opened
        outline, digest = self.outline, self.outline.graph_at(number)
        entry, usage = outline.entries[number].entry, total_of(note)
        if number in outline.relatives:
            usage = usage.plus(self.archive.usage_of_children([outline.run], number)[0])
        lossy = [key for key in after if after[key].is_lossy or key in note.get("masked", ())]
        spans = [
            _without_values(span, f"span {n}", sections)
            for n, span in enumerate(note.get("spans", ()))
        ]
        requests = enumerate(note.get("requests", ()))
        optional = {
            "changes": [*_changes(opened)],
            "error": "error" in note and shown_error(note["error"]),
            "retries": [e | {"error": shown_error(e["error"])} for e in note.get("retries", ())],
            "spans": spans,
            "stream": note.get("stream"),
            "requests": [_without_values(each, f"request {n}", sections) for n, each in requests],
            "usage": note.get("usage"),
            "total": any(usage) and usage._asdict(),
            "lossy": lossy,
            "earlier_children": (began := outline.children_began(number)) and outline.row(began),
            "slots": self._slots(opened, lossy, digest),
        }
        return {name: part for name, part in optional.items() if part} | {
            "row": outline.row(number),
            "started": round(entry.started, 3),
            "graph": digest,
            "path": self._path(number, self.graph(digest)),
            "sizes": {name: len(shape.items) for name, shape in sections.items()},
        }

    def parts(self, opened: Opened, section: str, path: list[int], start: int, stop: int) -> Any:
        value: Shape | str | None = opened.sections.get(section)
        for index in path:
            if not isinstance(value, Shape):
                raise IndexError
            value = inside(value.part(index))
        if value is None:
            raise IndexError
        rows = values.parts(value, start, stop)
        return self.with_origins(opened, rows) if (section, path) == ("state", []) else rows

    def with_origins(self, opened: Opened, rows: list[Any]) -> list[Any]:
        """The rows of a state's keys, each with the entry that last wrote it."""
        written = self.outline.written
        return [row | {"written": written(opened.after[row["label"]].revision)} for row in rows]

    def relatives(self, number: int, start: int, stop: int) -> list[Answer]:
        links = self.archive.relatives(self.outline.run, number, start, stop)
        runs = [link.run for link in links if link.run]
        answers = []
        starts = _telling_values(self.archive, runs)
        for link, answer, start_text in zip(links, listed(self.archive, runs), starts, strict=True):
            is_numbered = link.place is not None
            name = f"{link.relation} {link.place if is_numbered else answer['app_id']}"
            shown = start_text if link.relation == "child" else ""
            answers.append(
                answer | {"name": name, "start": shown, "command": self._command(answer["id"])}
            )
        return answers

    def _origin(self, link: Link) -> Answer:
        relation = link.relation if link.place is None else f"{link.relation} {link.place}"
        origin = {
            "relation": relation,
            "app_id": link.pointer.app_id,
            "step": link.pointer.sequence_id,
        }
        if origin["step"] == -1:
            origin["step"] = None
        if (run := link.run) is None:
            return origin
        child = child_names(self.archive, [run]).get(run.id)
        listed_name = run.names.app_id if child is None else child.name
        reach = {"id": run.id, "entry": link.entry, "command": self._command(run.id)}
        return origin | reach | {"app_id": listed_name}

    def _command(self, run_id: str) -> str:
        place = self.archive.place
        where = [] if place == Place.of(DEFAULT_STORAGE_DIR) else ["--storage-dir", str(place)]
        return shlex.join(["typedburr", "view", run_id, *where])

    def _graph(self, digest: str) -> Answer:
        run = self.outline.run
        graph = self.archive.graph(digest) or {
            "actions": [{"name": name, "reads": [], "writes": []} for name in run.totals.visited],
            "transitions": [],
        }
        numbers = {action["name"]: number for number, action in enumerate(graph["actions"])}
        labels = defaultdict(list)  # transitions between the same two actions share one arrow
        if graph.get("entrypoint") in numbers:
            labels[None, graph["entrypoint"], False].append("default")
        for each in graph["transitions"]:
            labels[each["source"], each["target"], each["error"]].append(each["condition"])
        edges = [
            {"source": numbers.get(move[0]), "target": numbers[move[1]], "error": move[2]}
            | {"label": " or ".join(conditions), "move": move}
            for move, conditions in labels.items()
        ]
        code = snippets.templates(self.archive.place, run, graph)
        return {"actions": graph["actions"], "edges": edges, "code": code}

    def _path(self, number: int, graph: Answer) -> Answer:
        outline, moves = self.outline, [edge["move"] for edge in graph["edges"]]
        visits = [bisect_right(outline.visits.get(a["name"], ()), number) for a in graph["actions"]]
        taken = [n for n, move in enumerate(moves) if outline.first_moves.get(move, 1e18) <= number]
        is_event = outline.entries[number].entry.status == "event"
        ways = [] if is_event else [move for move in outline.moves(number) if move in moves]
        return {"visits": visits, "edges": taken, "edge": moves.index(ways[0]) if ways else None}

    def _slots(self, opened: Opened, lossy: list[str], digest: str) -> Answer | None:
        entry = self.outline.entries[opened.number].entry
        if self.outline.status(opened.number) == "running":
            return None
        actions = self.graph(digest)["actions"] if lossy else []
        reads = [
            key for a in actions if a["name"] == entry.title for key in a["reads"] if key in lossy
        ]
        inputs = opened.sections.get("inputs", values.named({}))
        masked = [
            name for name, data in zip(inputs.keys, inputs.items, strict=True) if _is_masked(data)
        ]
        arguments = snippets.masked_arguments(reads, masked)
        return {"entry": opened.number, "step": entry.sequence_id, "masked": arguments}


def inside(data: Data) -> Shape | str | None:
    return data if type(data) is str else values.shape_of(data)


def named_values(note: Note) -> Iterator[tuple[str, dict[str, Data]]]:
    """A note's sections of encoded values."""
    sections = [(name, note.get(name)) for name in ("inputs", "result", "attributes")]
    sections += [(f"span {n}", e.get("attributes")) for n, e in enumerate(note.get("spans", ()))]
    sections += [(f"request {n}", e["values"]) for n, e in enumerate(note.get("requests", ()))]
    return ((name, named) for name, named in sections if named)


def listed(archive: Archive, runs: list[Run]) -> list[Answer]:
    """What a list shows of each run. Its usage includes its children's."""
    named = child_names(archive, runs)

    def answer(run: Run, children: Usage) -> Answer:
        totals = run.totals
        return {
            "id": run.id,
            **run.names._asdict(),
            **{name: getattr(run, name) for name in ("status", "action", "started", "updated")},
            **{name: getattr(totals, name) for name in ("steps", "failures", "seconds")},
            "usage": totals.usage.plus(children)._asdict(),
            "child": named[run.id]._asdict() if run.id in named else None,
        }

    return list(map(answer, runs, archive.usage_of_children(runs)))


def _is_masked(data: Data) -> bool:
    text = json.dumps(data)
    return MASKED_TEXT in text or f'"{KIND}": "{PLACEHOLDER}"' in text


def _without_values(noted: Note, section: str, sections: dict[str, Shape]) -> Answer:
    rest = {name: part for name, part in noted.items() if name not in ("attributes", "values")}
    return rest | {"section": section} if section in sections else rest


def _changes(opened: Opened) -> Iterator[Answer]:
    number, _, before, after, _ = opened

    def side(versions: Versions, key: str, entry: int) -> Side | None:
        if key not in versions:
            return None
        return Side(
            values.named({key: versions[key].data}).part(0),
            [entry, "state", [*versions].index(key)],
        )

    for key in {**after, **before}:
        if before.get(key) is not after.get(key):
            added = after[key].added if key in after else 0
            yield change(key, side(before, key, number - 1), side(after, key, number), added)


def _telling_values(archive: Archive, runs: list[Run]) -> list[str]:
    """For each of one step's children, the values at its start that the others do not all share."""
    starts = [
        {each.key: each for each in archive.log.changes(Ids(None, run.id), first=0, last=0)}
        for run in runs
    ]
    keys = dict.fromkeys(chain(*starts))
    telling = [
        k for k in keys if len({each[k].checksum if k in each else None for each in starts}) > 1
    ]

    def spelt(run: Run, start: dict[str, Change]) -> str:
        data = {
            k: unfolded(data_of([(start[k].operation, start[k].data)]))
            for k in telling[:3]
            if k in start
        }
        shape = values.named(data)
        shown = [f"{key}={values.preview(shape.part(n), 60)}" for n, key in enumerate(data)]
        return " ".join([", ".join(run.totals.visited[:3]) + ":" * bool(shown), *shown])

    return list(map(spelt, runs, starts))
