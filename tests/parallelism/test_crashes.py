"""A worker is killed before or after each of its saves in turn, and another takes over."""

import multiprocessing
import os
import threading
import warnings
from collections import Counter
from itertools import count

import pytest

from parallelism.agents import Team, around, as_subgraph
from parallelism.kit import Diary, Fan, outs, polish, two_steps
from parallelism.test_resuming import Shelf
from typedburr import ApplicationBuilder, GraphBuilder, action, expr
from typedburr.persistence import SQLitePersister
from typedburr.storage.log import workers

KILLED = 9


def step_of(name, **options):
    def run(state, diary, client, *, __context):
        diary.note(f"{name} {state['n']} {__context.step_key}")
        return state.append(out=f"{name} {os.getpid()}")

    return action(reads=["n", "out"], writes=["out"], **options)(run)


@action(reads=["out"], writes=["out"], waits=True)
def review(state, shown: list):
    assert shown == state["out"], "the answer was for another draft"
    return state.append(out="approved")


def application(persister):
    graph = GraphBuilder().with_actions(
        review, plan=step_of("plan"), draft=step_of("draft"), send=step_of("send")
    )
    graph.with_transitions(
        ("plan", "draft"), ("draft", "review", expr("n == 1")), (["draft", "review"], "send")
    )
    fan = Fan(around(Team(as_subgraph(graph.build(), "plan"), 1)))
    builder = ApplicationBuilder().with_actions(fan=fan).with_identifiers("app")
    builder.with_state_persister(persister).initialize_from(persister, True, {"ns": [0]}, "fan")
    return builder.build()


def work(folder, client, fatal=None):
    moments = count()

    class Doomed(SQLitePersister):
        def save(self, *record, **kwargs):
            if next(moments) == fatal:
                os._exit(KILLED)
            super().save(*record, **kwargs)
            if next(moments) == fatal:
                os._exit(KILLED)

    diary = Diary(folder)
    with Doomed(folder / "db") as persister:
        app = application(persister)
        while app.has_next_action():
            for request in app.requests:
                diary.note(f"asked 1 {request.id}")
                app.answer(request.id, {"shown": request.state["out"]})
            app.run(inputs={"diary": diary, "client": client})
        return app.state["outs"]


@pytest.mark.parametrize("client", [None, threading.Lock], ids=["comparable", "new client"])
def test_after_a_crash_at_any_point_an_approval_is_asked_once_and_keys_repeat(client, tmp_path):
    for fatal in count(step=3 if client else 1):
        (folder := tmp_path / str(fatal)).mkdir()
        arguments = folder, client and client(), fatal
        worker = multiprocessing.get_context("fork").Process(target=work, args=arguments)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            worker.start()
        worker.join()
        [[plain, approved]] = work(folder, client and client())
        assert [each.split()[0] for each in plain] == ["plan", "draft", "send"]
        assert [each.split()[0] for each in approved] == ["plan", "draft", "approved", "send"]
        effects = {e: times for e, times in Diary(folder).events().items() if " " in e}
        keys = Counter(effect.rpartition(" ")[0] for effect in effects)
        assert set(keys.values()) == {1}, "each step has one key, and there is one request"
        assert len(keys) == 7
        if client is None:
            assert sum(effects.values()) <= 8, "only the step that was under way is repeated"
        if worker.exitcode != KILLED:
            break
    assert (worker.exitcode, fatal > 20) == (0, True)


def test_a_child_waits_out_the_claim_of_a_worker_that_died_on_another_machine(diary, monkeypatch):
    @action(reads=["n", "draft"], writes=["out"])
    def die_elsewhere(state, diary):
        if os.getpid() != here:
            os._exit(KILLED)
        return polish(state, diary)

    def run(machine=None):
        if machine:
            monkeypatch.setattr(workers, "_machine", lambda: machine)
        with SQLitePersister(diary.folder / "db", lease=1) as persister:

            class Saved(Fan):
                state_persister = staticmethod(lambda: persister)

            builder = ApplicationBuilder().with_actions(fan=Saved(two_steps(die_elsewhere)))
            builder.with_identifiers("app").initialize_from(Shelf(), True, {"ns": [1]}, "fan")
            return outs(builder, diary=diary)

    here = os.getpid()
    worker = multiprocessing.get_context("fork").Process(target=run, args=["another"])
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        worker.start()
    worker.join()
    assert (worker.exitcode, run()) == (KILLED, [11])
    assert diary.events()["draft 1"] == 1
