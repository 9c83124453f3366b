"""Workers that race, die and pause over one store: ``simulation.py STORE TABLE FOLDER SEED``.

Each application goes through rounds of prepare, review (which waits for an answer) and pay. Every
process writes what it does, and what it is told, to one journal. ``check`` reads that afterwards.
"""

import itertools
import json
import multiprocessing
import os
import random
import signal
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from typedburr import ApplicationBuilder, State, action, expr
from typedburr.errors import ConflictError, RequestError, StorageError
from typedburr.persistence import PostgresPersister, SQLitePersister

APPS, ROUNDS, WORKERS, LEASE = ("a", "b", "c"), 8, 4, 0.2
KEYS = ["round", "amount", "trail"]
journal = None


def note(kind, **facts):
    line = json.dumps({"kind": kind, "worker": os.getpid(), "at": time.monotonic(), **facts})
    os.write(journal, line.encode() + b"\n")


def perform(state, context, **facts):
    """The trail gets one entry for each step that completes, with this attempt's own mark."""
    attempt = {"app": context.app_id, "mark": os.urandom(6).hex()}
    visit = f"{context.action_name} {state['round']}"
    note("begin", visit=visit, key=context.step_key, **attempt)
    time.sleep(0.004)
    note("end", **attempt)
    return state.append(trail={"visit": visit, "mark": attempt["mark"], **facts})


@action(reads=KEYS, writes=["amount", "trail"])
def prepare(state: State, *, __context) -> State:
    return perform(state, __context).update(amount=os.urandom(6).hex())


@action(reads=KEYS, writes=["trail"], waits=True)
def review(state: State, verdict: str, shown: str, *, __context) -> State:
    return perform(state, __context, verdict=verdict, fits=shown == state["amount"])


@action(reads=KEYS, writes=["round", "trail"])
def pay(state: State, *, __context) -> State:
    return perform(state, __context).increment(round=1)


@action(reads=[], writes=[])
def close(state: State) -> State:
    return state


def build(persister, app_id):
    again = expr(f"round < {ROUNDS}")
    return (
        ApplicationBuilder()
        .with_actions(prepare, review, pay, close)
        .with_transitions(
            ("prepare", "review"), ("review", "pay"), ("pay", "prepare", again), ("pay", "close")
        )
        .initialize_from(persister, True, {"round": 0, "amount": "", "trail": []}, "prepare")
        .with_state_persister(persister)
        .with_identifiers(app_id=app_id)
        .build()
    )


def serve(persister, app_id, rng, seen):
    app = build(persister, app_id)
    seen += [(app_id, request) for request in app.requests]
    time.sleep(0.005 * rng.random())  # so that it is often stale
    if rng.random() < 0.2 and (old := [request for name, request in seen if name == app_id]):
        answer(app, rng.choice(old))
    elif app.requests and rng.random() < 0.2:
        app.update_state(app.state.update(amount=os.urandom(6).hex()))
    elif app.requests:
        answer(app, app.requests[0])
    elif app.has_next_action():
        note("call")
        for step, _, state in app.iterate(halt_after=["close"]):
            if step.name != "close" and state["trail"]:
                note("reported", app=app_id, mark=state["trail"][-1]["mark"])


def answer(app, request):
    verdict = os.urandom(6).hex()
    app.answer(request.id, {"verdict": verdict, "shown": request.state["amount"]})
    note("answered", app=app.uid, request=request.id, verdict=verdict)


def work(persister, seed):
    rng, seen = random.Random(seed), []
    while True:
        with suppress(ConflictError, RequestError, StorageError):
            crashed = [each.app_id for each in persister.find(status="crashed")]
            serve(persister, rng.choice(crashed or APPS), rng, seen)


def is_over(persister):
    with suppress(StorageError):
        return len(list(persister.find(status="finished"))) == len(APPS)


def disturb(persister, seed):
    rng, seeds = random.Random(seed), itertools.count(seed * 1000)

    def start():
        context = multiprocessing.get_context("fork")
        worker = context.Process(target=work, args=(persister, next(seeds)), daemon=True)
        worker.start()
        return worker

    workers = [start() for _ in range(WORKERS)]
    print("started", flush=True)
    try:
        while not is_over(persister):
            time.sleep(0.04 * rng.random())
            assert all(worker.is_alive() for worker in workers)
            victim = workers[place := rng.randrange(WORKERS)]
            if rng.random() < 0.2:
                note("paused", victim=victim.pid)
                os.kill(victim.pid, signal.SIGSTOP)
                time.sleep(1.5 * LEASE)
                os.kill(victim.pid, signal.SIGCONT)
                note("paused", victim=victim.pid)
            else:
                note("killed", victim=victim.pid)
                victim.kill()
                victim.join()
                workers[place] = start()
    finally:
        for worker in workers:
            note("killed", victim=worker.pid)
            worker.kill()
            worker.join()


def check(persister, events):
    def of(kind, app_id=None):
        return [e for e in events if e["kind"] == kind and e.get("app") == app_id]

    keys = defaultdict(set)
    for app_id in APPS:
        trail = persister.load(None, app_id)["state"]["trail"]
        visits = [f"{name} {n}" for n in range(ROUNDS) for name in ("prepare", "review", "pay")]
        assert [entry["visit"] for entry in trail] == visits, "a step completed twice, or never"
        steps = [r for r in persister.history(None, app_id) if not r.revised]
        assert sum(record.status == "completed" for record in steps) == len(visits) + 1
        marks = {entry["mark"] for entry in trail}
        assert {e["mark"] for e in of("reported", app_id)} <= marks, "a reported step was lost"

        answers = of("answered", app_id)
        assert len({e["request"] for e in answers}) == len(answers), "a request had two answers"
        reviews = [entry for entry in trail if "verdict" in entry]
        assert all(entry["fits"] for entry in reviews), "an answer counted for other values"
        verdicts = {entry["verdict"] for entry in reviews}
        assert len(verdicts) == ROUNDS, "an answer counted twice"
        assert {e["verdict"] for e in answers} <= verdicts, "an accepted answer was lost"

        for each in of("begin", app_id):
            keys[app_id, each["visit"]].add(each["key"])
        spans = sorted(under_a_live_claim(events, of("begin", app_id), of("end", app_id)))
        assert all(a[1] <= b[0] for a, b in itertools.pairwise(spans)), "two workers ran at once"
    assert all(len(found) == 1 for found in keys.values()), "attempts at one step had two keys"
    assert len(set.union(*keys.values())) == len(keys), "two steps had one key"
    assert len(of("killed")) > WORKERS


def under_a_live_claim(events, begins, ends):
    """The span of each attempt, up to its worker's death. A pause may have cost it the claim."""
    ended = {each["mark"]: each["at"] for each in ends}
    for begin in begins:
        worker, start = begin["worker"], begin["at"]
        calls = [e["at"] for e in events if e["kind"] == "call" and e["worker"] == worker]
        claimed = max(at for at in calls if at <= start)
        upsets = [e["at"] for e in events if e.get("victim") == worker and e["at"] >= claimed]
        if (end := min([ended.get(begin["mark"], float("inf")), *upsets])) > start:
            yield start, end


if __name__ == "__main__":
    where, table, folder, seed = sys.argv[1:]
    cls = SQLitePersister if where.endswith(".db") else PostgresPersister
    store, path = cls(where, table, lease=LEASE), Path(folder, "journal")
    store.initialize()
    journal = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    build(store, "warm")  # so that each fork has its imports and its checks behind it
    disturb(store, int(seed))
    check(store, list(map(json.loads, path.read_text().splitlines())))
