"""The requests that keep the next step from running, and the answers to them."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from typedburr.actions.inputs import answer_schema
from typedburr.actions.plan import Plan
from typedburr.application.fingerprints import fingerprint
from typedburr.errors import RequestError
from typedburr.events import Request
from typedburr.identity import Path
from typedburr.state import State

Json = Mapping[str, Any]


@dataclass(frozen=True)
class Waits:
    """Those of one step: its action's own request, or its children's at any depth."""

    requests: tuple[Request, ...] = ()
    """Answered or not."""
    answers: Mapping[str, State[Any]] = field(default_factory=dict)
    """By the id of the request: the validated values."""
    note: Any = None
    """JSON data by which an action finds its waiting children again."""
    fingerprints: Mapping[str, bytes] = field(default_factory=dict)
    """Of the values that the action's own request shows, and that could be edited in place."""

    @cached_property
    def open(self) -> tuple[Request, ...]:
        return tuple(request for request in self.requests if request.id not in self.answers)

    def block(self) -> bool:
        """Whether running the step now could only end in the same wait."""
        return bool(self.requests) and not self.answers and not any(map(is_overdue, self.requests))

    def unaltered(self, state: State[Any]) -> set[str]:
        """The keys with a fingerprint that ``state`` still matches."""
        known = self.fingerprints.items()
        return {key for key, old in known if key in state and fingerprint(key, state[key]) == old}

    def find(self, request_id: object) -> Request:
        """The open request with this id."""
        for request in self.open:
            if request.id == request_id:
                return request
        for request in self.requests:
            if request.id == request_id:
                remedy = "run the application, which uses the first answer"
                raise RequestError("It has an answer already", action=request.action, remedy=remedy)
        raise RequestError(
            "No open request has this id: it is unknown, answered already, or withdrawn",
            remedy="pass the id of a request that is in app.requests now",
        )

    def with_answer(self, request: Request, values: Mapping[str, Any]) -> "Waits":
        return replace(self, answers={**self.answers, request.id: State(values)})

    def to_json(self, own: Path, serde_kwargs: Json) -> dict[str, Any]:
        """What a request of the application at ``own`` shows is in its state, and is left out."""
        entries = []
        for request in self.requests:
            entry: dict[str, Any] = {
                "id": request.id,
                "action": request.action,
                "since": request.since.isoformat(),
                "sequence_id": request.sequence_id,
            }
            if request.path == own:
                entry["shown"] = list(request.state)
            else:
                entry["path"] = list(map(list, request.path[len(own) :]))
                entry["state"] = request.state.serialize(**serde_kwargs)
                entry["schema"] = request.schema
                entry["expires"] = request.expires and request.expires.isoformat()
            if request.id in self.answers:
                entry["answer"] = self.answers[request.id].serialize(**serde_kwargs)
            entries.append(entry)
        return {"requests": entries, "note": self.note}


NO_WAITS = Waits()


def is_overdue(request: Request) -> bool:
    return request.expires is not None and request.expires <= datetime.now(UTC)


def new_request(plan: Plan, state: State[Any], path: Path, sequence_id: int) -> Request:
    return request_of(secrets.token_hex(16), plan, state, path, datetime.now(UTC), sequence_id)


def request_of(
    request_id: str, plan: Plan, state: State[Any], path: Path, since: datetime, sequence_id: int
) -> Request:
    shown = state.subset(*plan.contract.reads)
    timeout = plan.answer_timeout
    expires = None if timeout is None else since + timedelta(seconds=min(timeout, 1e11))
    schema = answer_schema(plan)
    return Request(request_id, plan.name, path, shown, schema, since, expires, sequence_id)
