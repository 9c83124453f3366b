"""Reads what ``Waits.to_json`` gave, for code that may have changed since."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, cast

from typedburr.actions.inputs import annotations_of
from typedburr.actions.plan import Plan
from typedburr.application.children import ActionWithChildren
from typedburr.application.fingerprints import fingerprints
from typedburr.application.waits import NO_WAITS, Json, Waits, request_of
from typedburr.errors import StorageError
from typedburr.events import Request
from typedburr.identity import Path
from typedburr.migrations.children import Kinship, of_child
from typedburr.migrations.migration import Migrations
from typedburr.migrations.requests import shown_values, stored_answer
from typedburr.state import State


def without_requests(data: Json) -> Json:
    """What is left says whether an error edge has led to the next action."""
    return {name: value for name, value in data.items() if name not in ("requests", "note")}


@dataclass(frozen=True)
class WaitsReader:
    path: Path
    """The application's."""
    serde_kwargs: Json
    pending: Migrations
    changed_keys: Collection[str]
    """Those that the ``pending`` migrations have changed."""
    stored_keys: Collection[str]

    def read(self, data: Json, plan: Plan, state: State[Any]) -> Waits:
        """What no longer suits today's ``plan`` is asked anew."""
        try:
            return self._read(data, plan, state)
        except (KeyError, TypeError, AttributeError) as error:
            remedy = "restore the record from a backup, or pass resume_at_next_action=False"
            problem = "A stored request is damaged"
            raise StorageError(problem, action=plan.name, remedy=remedy) from error

    def _read(self, data: Json, plan: Plan, state: State[Any]) -> Waits:
        requests, answers, note = [], {}, data.get("note")
        annotations = annotations_of(plan) if plan.waits else {}
        for entry in data.get("requests", ()):
            if ("path" in entry) != plan.runs_children or not (plan.waits or plan.runs_children):
                return NO_WAITS
            since = datetime.fromisoformat(entry["since"])
            if plan.waits:
                request = request_of(
                    entry["id"], plan, state, self.path, since, entry["sequence_id"]
                )
                if self._was_withheld(request.state.keys() - entry["shown"]):
                    return NO_WAITS
            else:
                request = self._childs_request(entry, plan, since)
            requests.append(request)
            if "answer" in entry:
                answer = stored_answer(entry["answer"], annotations, self.serde_kwargs)
                if plan.waits and (answer is None or not plan.parameters.are_met_by(answer)):
                    return NO_WAITS
                if answer is not None:
                    answers[request.id] = answer
        if note and self.changed_keys:  # the children are migrated later, when they go on
            note = {**note, "migrated": sorted({*note.get("migrated", ()), *self.changed_keys})}
        if not requests:
            return NO_WAITS
        shown = fingerprints(requests[0].state) if plan.waits else {}
        return Waits(tuple(requests), answers, note, shown)

    def _was_withheld(self, newly_read: Collection[str]) -> bool:
        """Whether the request did not show a value that was there. A renamed key is no such one."""
        return any(key in self.stored_keys and key not in self.changed_keys for key in newly_read)

    def _childs_request(self, entry: Json, plan: Plan, since: datetime) -> Request:
        (_, index), *inner = entry["path"]
        path = [(plan.name, index)]
        kinship = cast(ActionWithChildren, plan.action)._kinship_(plan.name)
        pending = of_child(self.pending, kinship)
        for name, index in inner:
            path.append((pending.renamed(name), index))
            pending = of_child(pending, Kinship(path[-1][0]))
        return Request(
            entry["id"],
            pending.renamed(entry["action"]),
            (*self.path, *path),
            shown_values(entry["state"], pending, self.serde_kwargs),
            entry["schema"],
            since,
            entry["expires"] and datetime.fromisoformat(entry["expires"]),
            entry["sequence_id"],
        )
