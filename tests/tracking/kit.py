"""Small applications to track, and ways to read back what the commands show of them."""

import io
import json
import re
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path

from pydantic import BaseModel

from typedburr import ApplicationBuilder, action
from typedburr.cli import main
from typedburr.storage.records import Ids


class Message(BaseModel):
    role: str
    content: str


@action(reads=["count"], writes=["count"])
def count(state):
    return state.update(count=state["count"] + 1)


def loop(work=count, app_id="app", partition_key=None):
    """A builder of one action that follows itself, with no state or entrypoint yet."""
    builder = ApplicationBuilder().with_actions(work=work).with_transitions(("work", "work"))
    return builder.with_identifiers(app_id=app_id, partition_key=partition_key)


def tracked(tracker, work=count, app_id="app", partition_key=None, **state):
    builder = loop(work, app_id, partition_key).with_tracker(tracker).with_entrypoint("work")
    return builder.with_state(**{"count": 0} | state).build()


def resumed(tracker, work=count, app_id="app", source=None, **options):
    builder = loop(work, app_id).with_tracker(tracker)
    if source is not None:
        builder.with_state_persister(source)
    return builder.initialize_from(source or tracker, True, {"count": 0}, "work", **options).build()


def take(app, steps, **inputs):
    """That many steps, in one call."""
    iterator = app.iterate(inputs=inputs)
    for _ in range(steps):
        next(iterator)
    iterator.close()
    return app


def command(tracker, *words):
    with redirect_stdout(io.StringIO()) as output:
        assert main([*words, "--storage-dir", tracker.storage_dir]) == 0
    return output.getvalue()


def runs(tracker):
    return json.loads(command(tracker, "runs", "--json"))


def summaries(tracker):
    return [(run["app_id"], run["status"], run["steps"]) for run in runs(tracker)]


def page_of(tracker, *name):
    return Path(command(tracker, "view", *name, "--no-open").strip())


def shown(tracker, *name):
    """The summary in a run's page."""
    page = page_of(tracker, *name).read_text("utf-8")
    saved = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])
    return saved["runs"][saved["first"]]["summary"]


def run_of(tracker, name=None):
    """By app id or by its own id; by default the latest that is no child."""
    archive = tracker.archive()
    if name is None:
        return archive.runs("is_child = 0")[0]
    return archive.run(name) or archive.runs_of_app(name)[0]


def entries(tracker, *name):
    """A run's entries as they are stored, each with its note, its changes and its relatives."""
    archive, run = tracker.archive(), run_of(tracker, *name)
    changes, with_relatives = defaultdict(list), archive.count_relatives(run)
    for each in archive.log.changes(Ids(None, run.id)):
        data = json.loads(each.data) if each.data else None
        changes[each.revision].append([each.operation, each.key, data])
    notes = map(json.loads, archive.notes(run, 0, run.totals.entries))
    return [
        entry._asdict()
        | {"changes": changes.pop(revision, []), "children": []}
        | note
        | (
            {"children": [link.run for link in archive.relatives(run, number, 0, 100)]}
            if number in with_relatives
            else {}
        )
        for (number, revision, entry), note in zip(archive.entries(run), notes, strict=True)
    ]


def outline(tracker, *name):
    return [
        each["title"] if each["status"] == "event" else (each["sequence_id"], each["status"])
        for each in entries(tracker, *name)
    ]


def all_bytes(tracker):
    return b"".join(path.read_bytes() for path in Path(tracker.storage_dir).iterdir())
