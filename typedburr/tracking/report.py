"""A run as plain data: its entries in order, each with its changes as they are stored."""

import re
import shlex
from collections import defaultdict
from pathlib import Path
from typing import Any

from typedburr.codec.chains import DELETE, SET, Change
from typedburr.tracking.archive import DEFAULT_STORAGE_DIR, Archive, Link, Run
from typedburr.tracking.notes import Note

_PLACEHOLDER = b'{"__kind__":"placeholder"'


def history(archive: Archive, run: Run) -> list[tuple[Note, list[Change]]]:
    """Each entry's note, and what the entry changed."""
    notes = archive.notes(run)  # first, so that a run which is moving has the changes for each
    changes = defaultdict(list)
    for change in archive.store.changes(None, run.id):
        changes[change.revision].append(change)
    entries: list[tuple[Note, list[Change]]] = []
    for revision, note in notes:
        if "interrupted" in note:
            entries.append((note.pop("interrupted"), []))
        entries.append((note, [] if revision is None else changes[revision]))
    return entries


def report(archive: Archive, run: Run) -> dict[str, Any]:
    """All that the viewer's page shows. Its size is that of the record."""
    entries = []
    graphs: dict[str | None, int] = {}
    graph = None
    lossy: set[str] = set()
    for note, changes in history(archive, run):
        graph = note.get("graph", graph)
        graphs.setdefault(graph, len(graphs))
        for change in changes:
            if change.operation in (SET, DELETE):
                lossy.discard(change.key)
            if _PLACEHOLDER in change.data:
                lossy.add(change.key)
        shown = [
            _shown(archive, each) for each in sorted(changes, key=lambda c: c.operation == DELETE)
        ]
        entries.append(note | {"graph": graphs[graph], "changes": shown, "lossy": bool(lossy)})
    _add_children(entries, archive, run)
    drawn = [archive.graph(digest) if digest else _no_graph(entries) for digest in graphs]
    return run._asdict() | {
        "graphs": drawn,
        "entries": entries,
        "parents": [_relative(archive, link, link.pointer.app_id) for link in archive.parents(run)],
        "fork": _fork_snippet(archive, run, drawn[-1]),
    }


def _shown(archive: Archive, change: Change) -> list[Any]:
    operand = archive.parse(change.data or "null", parse_float=_float)
    return [change.operation, change.key, operand]


def _float(text: str) -> Any:
    """JavaScript would show 1.0 as 1."""
    return {"__kind__": "float", "value": text} if text.endswith(".0") else float(text)


def _no_graph(entries: list[Note]) -> Note:
    """For an application that was built where this file is out of reach."""
    names = dict.fromkeys(entry["action"] for entry in entries if "action" in entry)
    return {"actions": [{"name": n, "reads": [], "writes": []} for n in names], "transitions": []}


def _add_children(entries: list[Note], archive: Archive, run: Run) -> None:
    steps = {entry["sequence_id"]: entry for entry in entries if "action" in entry}
    for link in archive.children(run):
        if link.run is not None:
            entry = steps.get(link.pointer.sequence_id, entries[0])
            entry.setdefault("children", []).append(_relative(archive, link, link.run.app_id))


def _relative(archive: Archive, link: Link, app_id: str) -> Note:
    known = {"relation": link.relation, "app_id": app_id, "sequence_id": link.pointer.sequence_id}
    if (run := link.run) is None:
        return known
    folder = _folder(archive)
    command = ["typedburr", "view", run.id, *(["--storage-dir", folder] if folder else [])]
    summary = {name: getattr(run, name) for name in ("app_id", "status", "steps", "seconds")}
    return known | summary | {"command": shlex.join(command)}


def _folder(archive: Archive) -> str | None:
    is_default = archive.folder == Path(DEFAULT_STORAGE_DIR).expanduser()
    return None if is_default else str(archive.folder)


def _fork_snippet(archive: Archive, run: Run, graph: Note) -> list[str]:
    """The code before a step's number, and the code after it."""
    folder = _folder(archive)
    settings = repr(run.project) + (f", storage_dir={folder!r}" if folder else "")
    is_latest = (found := archive.latest(run.names)) is not None and found.id == run.id
    partition = f"    fork_from_partition_key={run.partition_key!r},\n"
    model = re.split(r"\W", graph.get("model") or "")[0]  # a name alone, since this becomes code
    imports = "from typedburr import PydanticTypingSystem\n"
    typing = f"builder.with_typing(PydanticTypingSystem({model}))\n"
    before = (
        f"{imports if model else ''}"
        "from typedburr.tracking import LocalTrackingClient\n\n"
        f"tracker = LocalTrackingClient({settings})\n"
        "# builder: your ApplicationBuilder, with just its graph\n"
        f"{typing if model else ''}"
        "app = builder.with_tracker(tracker).initialize_from(\n"
        "    tracker,\n"
        f"    fork_from_app_id={run.app_id if is_latest else run.id!r},\n"
        f"{'' if run.partition_key is None else partition}"
        "    fork_from_sequence_id="
    )
    after = (
        ",\n    resume_at_next_action=True,\n"
        "    default_state={},\n"
        f"    default_entrypoint={graph.get('entrypoint')!r},\n"
        ").build()"
    )
    return [before, after]
