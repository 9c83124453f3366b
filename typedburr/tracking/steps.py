"""One recorded step, with the state before it and the state after it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from typedburr.codec.chains import DELETE, SET, Change
from typedburr.codec.forms import kind_in
from typedburr.errors import StorageError
from typedburr.storage.records import Ids, checked_number
from typedburr.tracking.archive import Archive
from typedburr.tracking.notes import AGAIN
from typedburr.tracking.schema import Run, read_address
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
    masked: Collection[str]
    """The keys of the state before it that had a credential."""


def recorded_step(archive: Archive, run: Run, app_id: str, sequence_id: int) -> RecordedStep:
    """The last with this number, unless ``app_id`` is the address of another: a crashed step and
    the next attempt at it share one."""
    run_id, addressed = read_address(app_id)
    entries = archive.entries(run, 0, addressed + 1 if run_id == run.id and addressed else 2**62)
    steps = {each.entry.sequence_id or 0: each for each in entries if each.entry.is_step}
    if checked_number(sequence_id) not in steps:
        known = f"its steps are {min(steps)} to {max(steps)}" if steps else "it has no steps"
        problem = f"App {quoted(run.names.app_id)} has no step {sequence_id!r}"
        raise StorageError(problem, remedy=known)
    number, revision, entry = steps[sequence_id]
    inputs = archive.note(run, number).get("inputs", {})
    for name, data in inputs.items():
        if kind_in(data) == AGAIN:
            inputs[name] = archive.note(run, data["value"])["inputs"][name]
    changes = archive.log.changes(Ids(None, run.id), last=revision)
    earlier = [change for change in changes if change.revision <= entries[number - 1].revision]
    return RecordedStep(
        entry.title,
        entry.status == "completed",
        inputs,
        changes[len(earlier) :],
        _chains(earlier),
        _chains(changes),
        archive.note(run, number - 1).get("masked", ()),
    )


def _chains(changes: list[Change]) -> Chains:
    chains: Chains = defaultdict(list)
    for change in changes:
        if change.operation in (SET, DELETE):
            chains[change.key] = []
        chains[change.key].append(change)
    return {key: chain for key, chain in chains.items() if chain[0].operation != DELETE}
