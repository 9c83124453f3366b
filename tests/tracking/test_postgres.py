"""One record for many machines."""

import asyncio
import gc
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from urllib.parse import quote

import psycopg
import pytest

from support import postgres
from tracking.kit import outline, page_of, resumed, run_of, summaries, take, tracked
from tracking.test_usage import Fan, spend, totals
from typedburr import action, streaming_action
from typedburr.tracking import LocalTrackingClient
from typedburr.ui.questions import Questions

PASSWORD = quote(postgres.PASSWORD, safe="")


@pytest.fixture(scope="module")
def server():
    with postgres.server() as running:
        yield running


@pytest.fixture
def tracker(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = psycopg.conninfo.conninfo_to_dict(server.new_database())["dbname"]
    url = f"postgresql://{postgres.USER}:{PASSWORD}@{server.host}:{server.port}/{name}"
    with LocalTrackingClient("demo", url) as tracker:
        yield tracker


def run_twenty(tracker, app_id):
    take(tracked(tracker, app_id=app_id), 20)


def test_processes_share_a_record_and_resume_each_others_runs(tracker, caplog):
    assert summaries(tracker) == []
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(run_twenty, [tracker] * 2, "ab"))
    assert take(resumed(tracker, app_id="a"), 1).state["count"] == 21
    fork = resumed(tracker, app_id="c", fork_from_app_id="b", fork_from_sequence_id=3)
    assert (fork.state["count"], caplog.text) == (4, "")
    assert sorted(summaries(tracker)) == [
        ("a", "halted", 21),
        ("b", "halted", 20),
        ("c", "halted", 0),
    ]


def test_the_pages_get_their_answers_and_no_password(tracker):
    take(tracked(tracker, Fan(spend), "Ann's", log=["a\0b"]), 1)
    assert totals(tracker) == [(20, 2, 0)] * 3
    ask, run = Questions(tracker.archive()).answer, run_of(tracker)
    wanted = {"project": "demo", "status": "halted", "ran": "work", "at": "work", "name": "ann'"}
    found = ask("runs", wanted | {"since": 0, "older": (run.updated + 1, 9), "keep": [run.id]})
    assert [each["id"] for each in found["runs"] + found["kept"]] == [run.id] * 2
    assert ask("search", {"run": run.id, "text": "a\0", "start": 0, "limit": 9})["hits"]
    assert ask("runs", {"project": "\0", "name": "\0"})["runs"] == []
    shown = page_of(tracker).read_text("utf-8") + str(ask("projects", {}))
    assert "postgresql://" in shown and PASSWORD not in shown


def test_a_run_goes_on_while_the_server_is_away_and_its_record_catches_up(tracker, server, caplog):
    app = take(tracked(tracker), 1)
    server.stop()
    take(app, 5)
    server.start()
    tracker.close()
    assert outline(tracker)[1:] == [(number, "completed") for number in range(6)]
    assert "The run goes on" in caplog.text and PASSWORD not in caplog.text


def test_an_async_call_waits_for_the_database_without_blocking_the_loop(tracker, caplog):
    app = take(tracked(tracker), 1)

    async def step_while_locked():
        with psycopg.connect(tracker.storage_dir) as other:
            other.execute("LOCK TABLE typedburr_tracking_runs")
            step = asyncio.create_task(app.astep())
            await asyncio.sleep(0.1)
            assert not step.done()
        await step
        app.step()  # as in a notebook

    asyncio.run(step_while_locked())
    assert outline(tracker)[1:] == [(number, "completed") for number in range(3)]
    assert (summaries(tracker), caplog.text) == ([("app", "halted", 3)], "")


def test_a_cancelled_call_is_recorded_in_order(tracker):
    @action(reads=[], writes=[])
    async def stall(state, *, __context):
        __context.record_usage("small", input_tokens=5)
        asyncio.current_task().cancel()
        await asyncio.Event().wait()

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(tracked(tracker, stall).astep())
    assert outline(tracker)[1:] == [(0, "unfinished")]
    assert run_of(tracker).status != "running" and totals(tracker)[0] == (5, 0, 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["aiterate", "aevents", "astream_result"])
def test_an_async_call_that_is_dropped_does_not_stay_running(tracker, method, caplog):
    @streaming_action(reads=[], writes=[])
    async def talk(state):
        yield {"word": "a"}, None
        yield {}, state

    async def take_one():
        call = getattr(tracked(tracker, talk), method)(halt_after=["work"])
        await anext(aiter((await call)[1] if method == "astream_result" else call))

    asyncio.run(take_one())
    gc.collect()
    tracker.close()
    assert (run_of(tracker).status != "running", caplog.text) == (True, "")
