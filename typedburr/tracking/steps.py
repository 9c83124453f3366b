"""One recorded step, with the state before it and the state after it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from typedburr.codec.chains import DELETE, SET, Change
from typedburr.errors import StorageError
from typedburr.tracking.archive import Archive, Run
from typedburr.tracking.notes import AS_BEFORE, Note
from typedburr.tracking.report import history
from typedburr.wording import quoted

Chains = dict[str, list[Change]]
"""For each key of a state, the changes that give its value."""


@dataclass(frozen=True)
class RecordedStep:
    action: str
    completed: bool
    inputs: dict[str, Any]
    """As they are stored."""
    changes: list[Change]
    before: Chains
    after: Chains


def recorded_step(archive: Archive, run: Run, sequence_id: int) -> RecordedStep:
    """The last with this number: one that did not finish may have shared it."""
    entries = history(archive, run)
    steps = {note["sequence_id"]: i for i, (note, _) in enumerate(entries) if "action" in note}
    if sequence_id not in steps:
        known = f"its steps are {min(steps)} to {max(steps)}" if steps else "it has no steps"
        raise StorageError(f"App {quoted(run.app_id)} has no step {sequence_id!r}", remedy=known)
    *earlier, (note, changes) = entries = entries[: steps[sequence_id] + 1]
    inputs: Note = {}
    for each, _ in entries:
        inputs |= {name: data for name, data in each.get("inputs", {}).items() if data != AS_BEFORE}
    return RecordedStep(
        note["action"],
        note["status"] == "completed",
        {name: inputs[name] for name in note.get("inputs", ()) if name in inputs},
        changes,
        _chains(earlier),
        _chains(entries),
    )


def _chains(entries: list[tuple[Note, list[Change]]]) -> Chains:
    chains: Chains = defaultdict(list)
    for _, changes in entries:
        for change in changes:
            if change.operation in (SET, DELETE):
                chains[change.key] = []
            chains[change.key].append(change)
    return {key: chain for key, chain in chains.items() if chain[0].operation != DELETE}
