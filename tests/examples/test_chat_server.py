"""The FastAPI example, under uvicorn and over real HTTP."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from typedburr.persistence import SQLitePersister

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
LONG = {"text": "word " * 5_000}
"""The stand-in takes 100 seconds to say it back."""


@contextmanager
def serving(folder):
    with socket.create_server(("127.0.0.1", 0)) as listener, open(folder / "log", "a") as log:
        command = [sys.executable, "-m", "uvicorn", "--app-dir", EXAMPLES, "chat_server:api"]
        command += ["--fd", str(listener.fileno()), "--log-level", "warning"]
        server = subprocess.Popen(command, cwd=folder, pass_fds=[listener.fileno()], stderr=log)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/chats"
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.terminate()
            server.wait(30)
    assert (folder / "log").read_text() == ""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder) as client:
        yield client


def events(response):
    return (json.loads(line.removeprefix("data: ")) for line in response.iter_lines() if line)


def say(client, chat, text):
    return list(events(client.post(f"/{chat}/messages", json={"text": text})))


def history(client, chat):
    return [message["content"] for message in client.get(f"/{chat}").json()["history"]]


def wait_for_a_failed_step(folder, chat):
    with SQLitePersister(folder / "chats.db") as stored:
        deadline = time.monotonic() + 30
        while "failed" not in [record.status for record in stored.history(None, chat)]:
            assert time.monotonic() < deadline
            time.sleep(0.02)


def test_a_reply_comes_token_by_token_and_is_kept(client):
    tokens = [{"token": "You"}, {"token": " said:"}, {"token": " hi"}]
    assert say(client, "plain", "hi") == [*tokens, {"needs_approval": False}]
    assert history(client, "plain") == ["hi", "You said: hi"]
    assert client.post("/plain/approval", json={"approved": True}).status_code == 409


def test_a_refund_waits_for_approval_even_across_a_restart(tmp_path):
    with serving(tmp_path) as client:
        assert say(client, "refund", "A refund, please")[-1] == {"needs_approval": True}
    with serving(tmp_path) as client:
        assert client.post("/refund/messages", json={"text": "Well?"}).status_code == 409
        decided = client.post("/refund/approval", json={"approved": True}).json()
        assert decided["history"][-1]["content"] == "Your refund is on its way."
        assert say(client, "refund", "Thanks")[-1] == {"needs_approval": False}


def test_a_client_that_disconnects_midway_stops_the_model_and_commits_nothing(client, folder):
    say(client, "gone", "first")
    with client.stream("POST", "/gone/messages", json=LONG) as response:
        assert next(events(response)) == {"token": "You"}
    wait_for_a_failed_step(folder, "gone")
    say(client, "gone", "second")
    assert history(client, "gone") == ["first", "You said: first", "second", "You said: second"]


def test_of_two_messages_at_once_the_later_to_finish_is_refused(client):
    with client.stream("POST", "/race/messages", json={"text": "slow " * 100}) as response:
        slow = events(response)
        next(slow)
        say(client, "race", "quick")
        assert "error" in list(slow)[-1]
    assert history(client, "race") == ["quick", "You said: quick"]


@pytest.mark.parametrize("earlier", [[], ["hi"]])
def test_a_message_is_kept_though_an_earlier_one_is_abandoned_meanwhile(client, folder, earlier):
    chat, text = f"resent-{len(earlier)}", " ".join(["again"] * 60)
    for each in earlier:
        say(client, chat, each)
    with (
        client.stream("POST", f"/{chat}/messages", json=LONG) as abandoned,
        client.stream("POST", f"/{chat}/messages", json={"text": text}) as response,
    ):
        kept = events(response)
        next(kept)
        abandoned.close()
        wait_for_a_failed_step(folder, chat)
        assert list(kept)[-1] == {"needs_approval": False}
    assert history(client, chat)[::2] == [*earlier, text]
