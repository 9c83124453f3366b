"""An application that pays a claim once a person has approved it."""

import asyncio
import json
from collections.abc import Iterator

from pydantic import BaseModel

from typedburr import (
    Action,
    ApplicationBuilder,
    SingleStepAction,
    State,
    action,
    streaming_action,
    when,
)
from typedburr.persistence import BaseStatePersister


class Claim(BaseModel):
    amount: int = 480
    note: str = ""
    verdicts: list[bool] = []
    ok: bool = False
    paid: int = 0


YES = {"approved": True}
DECLARED = {"reads": ["amount"], "writes": ["ok", "verdicts"], "waits": True}


def judged(state, approved):
    return state.update(ok=approved).append(verdicts=approved)


@action(reads=[], writes=[])
def read(state):
    return state


@action(**DECLARED)
def review(state, approved: bool):
    return judged(state, approved)


@action(**DECLARED)
async def async_review(state, approved: bool):
    return judged(state, approved)


@action.pydantic(**DECLARED)
def model_review(state: Claim, approved: bool) -> Claim:
    state.ok = approved
    state.verdicts.append(approved)
    return state


@streaming_action(**DECLARED)
def streamed_review(state, approved: bool) -> Iterator:
    yield "thinking"
    yield {}, judged(state, approved)


class TwoParts(Action):
    reads, writes, waits = DECLARED.values()

    def run(self, state, approved: bool):
        return {"approved": approved}

    def update(self, result, state):
        return judged(state, result["approved"])


class OnePart(SingleStepAction):
    reads, writes, waits = DECLARED.values()

    def run_and_update(self, state, approved: bool):
        return {}, judged(state, approved)


@action(reads=["amount"], writes=["paid"])
def pay(state):
    return state.increment(paid=state["amount"])


def graph(reviewer=review, *edges, limit=100, **actions):
    """``edges`` are tried before the usual ones."""
    builder = ApplicationBuilder().with_actions(read, pay, review=reviewer, **actions)
    return builder.with_transitions(
        *edges,
        ("read", "pay", when(amount__lte=limit)),
        ("read", "review"),
        ("review", "pay", when(ok=True)),
    )


def in_memory(reviewer=review, *edges, entrypoint="read", **actions):
    return (
        graph(reviewer, *edges, **actions).with_state(Claim()).with_entrypoint(entrypoint).build()
    )


def stored(store, builder=None, app_id="c", at_next_action=True, **options):
    builder = (builder or graph()).with_identifiers(app_id=app_id).with_state_persister(store)
    builder.initialize_from(store, at_next_action, Claim(), "read", **options)
    return asyncio.run(builder.abuild()) if store.is_async() else builder.build()


def asked(store, builder=None):
    app = stored(store, builder)
    app.run()
    (request,) = app.requests
    return request


def drive(app, method, **options):
    """Call a running method, and take it to its end."""

    async def awaited():
        outcome = getattr(app, method)(**options)
        if method in ("arun", "astep"):
            await outcome
        elif method == "astream_result":
            await (await outcome)[1].get()
        else:
            [each async for each in outcome]

    if method.startswith("a"):
        return asyncio.run(awaited())
    outcome = getattr(app, method)(**options)
    if method == "stream_result":
        outcome[1].get()
    elif method not in ("run", "step"):
        list(outcome)


class OwnPersister(BaseStatePersister):
    """As a user writes one: it keeps the JSON text of what it is handed."""

    def __init__(self):
        self.rows = {}

    def save(self, partition_key, app_id, sequence_id, position, state, status):
        row = {"sequence_id": sequence_id, "position": position, "status": status}
        self.rows.setdefault(app_id, {})[sequence_id] = row, json.dumps(state.serialize())

    def load(self, partition_key, app_id, sequence_id=None):
        if not (rows := self.rows.get(app_id)):
            return None
        row, text = rows[max(rows) if sequence_id is None else sequence_id]
        ids = {"partition_key": partition_key, "app_id": app_id, "created_at": ""}
        return row | ids | {"state": State.deserialize(json.loads(text))}

    def list_app_ids(self, partition_key):
        return list(self.rows)
