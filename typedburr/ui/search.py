"""Finds the entries of a run that have some text: in their names, values, errors or changes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from typedburr.codec.chains import DELETE, PATCH, Change
from typedburr.codec.forms import Data, from_bytes, kind_in
from typedburr.masking import is_credential
from typedburr.storage.records import Ids
from typedburr.tracking.archive import Archive
from typedburr.tracking.notes import AGAIN, AS_IN_STATE
from typedburr.tracking.schema import Note
from typedburr.ui.outline import Outline
from typedburr.ui.run_pages import named_values
from typedburr.ui.states import unfolded
from typedburr.ui.values import named, texts_in, texts_of

_BATCH = 5000
_EXCERPT = 200


def search(archive: Archive, outline: Outline, text: str, start: int, limit: int) -> dict[str, Any]:
    """At most ``limit`` hits, and the entry at which the ``rest`` begin."""
    sought = text.lower()
    hits: list[dict[str, Any]] = []
    # JSON spells ASCII letters as they are, so most rows are passed over without being parsed.
    word = max(re.findall("[a-z0-9 ]+", sought), key=len, default="")
    for number, note, changes in stored_entries(archive, outline, start):
        texts = texts_to_search(outline.entries[number].entry.title, note, changes, word)
        if (found := next((each for each in texts if sought in each.lower()), None)) is not None:
            if len(hits) == limit:
                return {"hits": hits, "rest": number}
            at = found.lower().index(sought)
            excerpt = found[max(0, at - _EXCERPT) : at + _EXCERPT]
            hits.append({"row": outline.row(number), "text": excerpt})
    return {"hits": hits, "rest": None}


def texts_to_search(title: str, note: str, changes: list[Change], word: str = "") -> list[str]:
    """Those of an entry. A row that is stored without ``word`` in it is left out."""
    texts = [title, *(change.key for change in changes)]
    if word in note.lower():
        texts += _of_note(json.loads(note))
    for change in changes:
        if word.encode() in change.data.lower() and change.operation != DELETE:
            texts += _of_change(change)
    return texts


def stored_entries(
    archive: Archive, outline: Outline, start: int = 0
) -> Iterator[tuple[int, str, list[Change]]]:
    """The number, the note and the changes of each."""
    for low in range(start, len(outline.entries), _BATCH):
        entries = outline.entries[low : low + _BATCH]
        changes, ids = defaultdict(list), Ids(None, outline.run.id)
        first = outline.revision_before(low) + 1
        for change in archive.log.changes(ids, first=first, last=entries[-1].revision):
            changes[change.revision].append(change)
        notes = archive.notes(outline.run, low, low + len(entries))
        for (number, revision, _), note in zip(entries, notes, strict=True):
            yield number, note, changes.pop(revision, [])


def _of_note(note: Note) -> Iterator[str]:
    for holder in (note, *note.get("retries", ()), *note.get("spans", ())):
        error = holder.get("error", {})
        yield from filter(None, [holder.get("name"), error.get("type"), error.get("message")])
    for _, section in named_values(note):
        own = {k: v for k, v in section.items() if v != AS_IN_STATE and kind_in(v) != AGAIN}
        yield from section
        yield from texts_of(named({name: unfolded(data) for name, data in own.items()}))


def _of_change(change: Change) -> Iterator[str]:
    operand = unfolded(from_bytes(change.data))
    if change.operation != PATCH:
        return texts_of(named({change.key: operand}))
    # An edit is a path, a verb and operands, of which the bare numbers are places.
    parts: list[Data] = []
    for path, _, *operands in (edit for edit in operand if type(edit) is list):
        if not any(is_credential(name, operands) for name in (change.key, *path)):
            parts += [part for part in operands if type(part) is not int]
    return texts_in(parts)
