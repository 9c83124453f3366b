"""Scenarios that fork, run as a program of their own: ``processes.py SCENARIO STORE TABLE``."""

import itertools
import multiprocessing
import os
import random
import resource
import signal
import sys
import time

from persistence.apps import builder, place
from typedburr.errors import ConflictError, StorageError
from typedburr.persistence import PostgresPersister, SQLitePersister

Process = multiprocessing.get_context("fork").Process


def unbroken(persister):
    """The log, once it is seen that no step is missing, repeated or stored by half."""
    state = builder(persister).build().state
    log = state.get("log", [])
    numbers = [record.sequence_id for record in persister.history(None, "a")]
    assert numbers == list(range(state["count"])) == [number for number, _ in log]
    return log


def step(app, who):
    return app.step({"who": (app.state["count"], who)})


def report_steps(persister, pipe):
    os.write(pipe, b"started ")
    app = builder(persister).build()
    while True:
        step(app, "x" * 300)
        os.write(pipe, b"%d " % app.state["count"])


def kill(persister):
    rng, with_steps = random.Random(0), 0
    rounds = 100 if isinstance(persister, SQLitePersister) else 30  # each has to connect anew
    for _ in range(rounds):
        persister.delete(None, "a") if rng.random() < 0.1 else None
        reading, writing = os.pipe()
        child = Process(target=report_steps, args=(persister, writing))
        child.start()
        os.close(writing)
        with open(reading, "rb", buffering=0) as pipe:
            said = pipe.read(8 + rng.choice([0, 1, 1]))
            said += pipe.read(1) if rng.random() < 0.7 else b""
            time.sleep(rng.random() * 0.003)
            os.kill(child.pid, signal.SIGKILL)
            reported = (said + pipe.read()).split()[1:]
        child.join()
        assert child.exitcode == -signal.SIGKILL
        persister.prune(None, "a", keep_last=10**6)  # waits for a commit that a server has got
        stored = len(unbroken(persister))
        if reported:
            with_steps += 1
            assert stored - int(reported[-1]) in (0, 1)
    assert with_steps > rounds / 2


def take_steps(persister, who, barrier):
    app, taken = builder(persister).build(), 0
    barrier.wait()  # all eight now believe that they are at the start
    while taken < 10:
        try:
            step(app, who)
            taken += 1
        except ConflictError:
            app = builder(persister).build()


def race(persister):
    barrier = multiprocessing.get_context("fork").Barrier(8, timeout=60)
    racers = [Process(target=take_steps, args=(persister, who, barrier)) for who in range(8)]
    for racer in racers:
        racer.start()
    for racer in racers:
        racer.join()
    assert [racer.exitcode for racer in racers] == [0] * 8
    assert sorted(who for _, who in unbroken(persister)) == sorted([*range(8)] * 10)


def outlive(persister):
    """A child goes on writing while its parent, whose connections it inherited, comes and goes."""
    step(builder(persister).build(), 0)
    barrier = multiprocessing.get_context("fork").Barrier(2, timeout=60)
    child = Process(target=take_steps, args=(persister, 1, barrier))
    child.start()
    barrier.wait()
    while child.is_alive():
        persister.history(None, "a")
        persister.cleanup()
    assert len(unbroken(persister)) == 11


def fill(persister):
    """The system refuses to let a file grow."""
    app = builder(persister).build()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    for done in itertools.count():
        try:
            app.step({"who": "x" * 5000})
        except StorageError:
            break
        assert done < 100
    assert app.state["count"] == done > 0
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert builder(persister).build().state == app.state
    app.step()
    assert place(builder(persister).build()) == place(app)


if __name__ == "__main__":
    scenario, where, table = sys.argv[1:]
    cls = SQLitePersister if where.endswith(".db") else PostgresPersister
    globals()[scenario](cls(where, table))
