"""``typedburr ui`` as a command, and the UI in another application."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from fastapi import FastAPI, Response

from tracking.kit import Message, all_bytes, command, run_of, take, tracked
from typedburr.ui import create_app
from ui.browsing import serving, settled, texts

COMMAND = Path(sys.executable).with_name("typedburr")
EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "sample_runs.py"


def get(address, **options):
    return httpx.get(address, trust_env=False, **options)


def test_the_command_serves_its_own_address_alone_and_only_reads(tracker, page):
    subprocess.run([sys.executable, EXAMPLE, tracker.storage_dir], check=True)
    before = all_bytes(tracker)
    words = [COMMAND, "ui", "--storage-dir", tracker.storage_dir, "--port", "0", "--no-open"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            bare, _, token = address.partition("?")
            assert bare.startswith("http://127.0.0.1:")
            page.goto(address)
            page.click('a:text-is("help-desk")')
            page.click('a:text-is("ticket-109")')
            assert "We have refunded 24.50." in texts(settled(page), ".added .string")
            page.goto("about:blank")
            for path in ("", "api/projects"):
                assert get(f"{bare}{path}?{token}").status_code == 200
                assert get(f"{bare}{path}").status_code == 403
                assert get(f"{bare}{path}?{token}é").status_code == 403
                foreign = {"Host": "example.invalid"}
                assert get(f"{bare}{path}?{token}", headers=foreign).status_code == 403
            assert httpx.post(f"{bare}api/projects?{token}", trust_env=False).status_code == 405
        finally:
            server.terminate()
    assert all_bytes(tracker) == before


def test_a_port_that_is_taken_gets_a_message(tracker, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit):
        command(tracker, "ui", "--no-open", "--port", str(taken.getsockname()[1]))
    assert "cannot be used" in capsys.readouterr().err


def test_without_the_extra_it_says_what_to_install(tracker, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(SystemExit):
        command(tracker, "ui", "--no-open")
    assert "typedburr[ui]" in capsys.readouterr().err


def test_it_can_be_mounted_behind_a_login(tracker, page):
    take(tracked(tracker, history=[Message(role="user", content="hi")]), 1)
    site = FastAPI()
    site.mount("/admin/runs", create_app(tracker.storage_dir))

    @site.middleware("http")
    async def log_in(request, call_next):
        is_known = request.cookies.get("user") == "ann"
        return await call_next(request) if is_known else Response(status_code=401)

    with serving(site) as address:
        assert get(f"{address}admin/runs/api/projects").status_code == 401
        page.context.add_cookies([{"name": "user", "value": "ann", "url": address}])
        page.goto(f"{address}admin/runs#/run/{run_of(tracker).id}")
        assert texts(settled(page), ".added") == ["1"]
        page.goto("about:blank")


def test_a_question_that_makes_no_sense_is_refused(tracker):
    take(tracked(tracker), 1)
    run = {"run": run_of(tracker).id}
    questions = [
        ("answer", {}),
        ("runs", []),
        ("runs", {"project": 3}),
        ("runs", {"project": "demo", "since": float("nan")}),
        ("entry", run | {"entry": 99}),
        ("entry", run | {"entry": -1}),
        ("parts", run | {"at": [0, "state", 0, 0], "start": 0, "stop": 1}),
        ("parts", run | {"at": ["state"], "start": 0, "stop": 1}),
        ("graph", run | {"graph": "../x"}),
    ]
    with serving(create_app(tracker.storage_dir)) as address:
        for question, about in questions:
            answer = get(f"{address}api/{question}", params={"about": json.dumps(about)})
            assert answer.status_code in (400, 404), (question, about)
