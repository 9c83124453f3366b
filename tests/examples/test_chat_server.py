"""The FastAPI example, as two uvicorn processes on one database, over real HTTP."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


@contextmanager
def serving(folder):
    with socket.create_server(("127.0.0.1", 0)) as listener, open(folder / "log", "a") as log:
        command = [sys.executable, "-m", "uvicorn", "--app-dir", EXAMPLES, "chat_server:api"]
        command += ["--fd", str(listener.fileno()), "--log-level", "warning"]
        server = subprocess.Popen(command, cwd=folder, pass_fds=[listener.fileno()], stderr=log)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/chats"
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                client.server = server
                yield client
        finally:
            server.terminate()
            server.wait(30)
    assert (folder / "log").read_text() == ""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def workers(folder):
    with serving(folder) as one, serving(folder) as other:
        yield one, other


def events(response):
    lines = filter(None, response.iter_lines())
    for name, data in zip(lines, lines, strict=True):
        yield name.removeprefix("event: "), json.loads(data.removeprefix("data: "))


def say(worker, chat, text):
    return list(events(worker.post(f"/{chat}/messages", json={"text": text})))


def history(worker, chat):
    return [message["content"] for message in worker.get(f"/{chat}").json()["history"]]


def text_of(heard, kind, **fields):
    return "".join(d["token"] for k, d in heard if k == kind and fields.items() <= d.items())


def stopped_reply(worker, chat):
    deadline = time.monotonic() + 30
    while not (last := worker.get(f"/{chat}").json()["history"][-1])["stopped"]:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return last["content"]


def test_the_researchers_notes_come_side_by_side_and_then_the_reply(workers):
    first, second = "the tides " * 10 + "today", "the winds " * 10 + "today"
    heard = say(workers[0], "plain", f"{first} and {second}")
    assert text_of(heard, "note", researcher=1) == f"Notes on {second}."
    assert {data["researcher"] for _, data in heard[:20]} == {0, 1}
    assert text_of(heard, "reply") == f"Notes on {first}. Notes on {second}."
    assert heard[-1] == ("done", {})
    assert history(workers[1], "plain")[1] == text_of(heard, "reply")


def test_one_researcher_asks_and_another_worker_takes_the_answer(workers):
    one, other = workers
    *_, (kind, request), _ = heard = say(one, "asks", "tides and wind prices")
    assert (kind, request["about"]) == ("request", {"topic": "wind prices", "price": 40})
    assert (text_of(heard, "note", researcher=0), text_of(heard, "reply")) == (
        "Notes on tides.",
        "",
    )
    assert other.get("/asks").json()["requests"] == [request]
    assert other.post("/asks/messages", json={"text": "Well?"}).status_code == 409
    address = f"/asks/requests/{request['id']}"
    assert other.post(address, json={"approved": "perhaps"}).status_code == 422

    heard = list(events(other.post(address, json={"approved": True})))
    assert text_of(heard, "note") == "", "no researcher starts again"
    assert history(one, "asks")[1] == "Notes on tides. Notes on wind prices. The $40 report agrees."
    assert one.post(address, json={"approved": False}).status_code == 409


def test_of_answers_that_race_to_both_workers_one_counts(workers):
    _, request = say(workers[0], "race", "prices")[-2]

    def deliver(worker):
        return worker.post(f"/race/requests/{request['id']}", json={"approved": True}).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(deliver, workers * 2)) == [200, 409, 409, 409]
    assert history(workers[1], "race") == ["prices", "Notes on prices. The $40 report agrees."]


def test_stop_keeps_the_partial_reply(workers):
    one, other = workers
    text = " and ".join(["a b c d e f g h"] * 20)
    with one.stream("POST", "/stop/messages", json={"text": text}) as response:
        tokens = (data["token"] for kind, data in events(response) if kind == "reply")
        seen = "".join(next(tokens) for _ in range(3))
    kept = stopped_reply(other, "stop")
    assert kept.startswith(seen)
    assert len(kept) < len(text)
    say(other, "stop", "tides")
    assert history(one, "stop") == [text, kept, "tides", "Notes on tides."]


LONG = {"text": "word " * 5_000 + "and more"}
"""The stand-in takes 100 seconds over it."""


def test_a_running_chat_refuses_another_worker_until_it_is_stopped(workers):
    one, other = workers
    with one.stream("POST", "/busy/messages", json=LONG) as response:
        heard = events(response)
        next(heard)
        assert other.post("/busy/messages", json={"text": "me too"}).status_code == 409
    assert stopped_reply(other, "busy") == ""
    assert text_of(say(other, "busy", "tides"), "reply") == "Notes on tides."


def test_a_chat_goes_on_after_its_worker_is_killed(workers, folder):
    with serving(folder) as doomed, doomed.stream("POST", "/kill/messages", json=LONG) as response:
        heard = events(response)
        next(heard)
        doomed.server.kill()
        doomed.server.wait(30)
    assert text_of(say(workers[0], "kill", "tides"), "reply") == "Notes on tides."
