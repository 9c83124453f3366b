"""After ``migrate`` and ``lint --fix``, the examples in Burr's wheel run on typedburr alone."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from textwrap import dedent

import pytest

STAND_INS = Path(__file__).parent / "stand_ins"
ANSWER = "A stand-in's answer"


def python(folder, *arguments, home=None):
    settings = {"PYTHONPATH": str(STAND_INS), "OPENAI_API_KEY": "", "HOME": str(home or folder)}
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env={**os.environ, **settings},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    """The ported examples, and what each of the two commands printed."""
    folder = tmp_path_factory.mktemp("migration")
    installed = distribution("apache-burr").locate_file("burr/examples")
    shutil.copytree(installed, folder / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    migrated = python(folder, "-m", "typedburr", "migrate", "examples")
    return folder, migrated.stdout, python(folder, "-m", "typedburr", "lint", "--fix").stdout


@pytest.fixture
def examples(migration, tmp_path):
    return shutil.copytree(migration[0] / "examples", tmp_path / "examples")


def output(folder, *arguments):
    done = python(folder, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_only_what_typedburr_lacks_is_left_over(migration):
    _, listed, findings = migration
    kinds = set(re.findall(r"^\S+:\d+:\d+: (burr\.examples|burr\.\w+\.\w+|\w+)", listed, re.M))
    assert kinds == {"burr.examples", "burr.integrations.streamlit"}
    assert re.findall(r":\d+: (\S+)", findings) == ["discarded-update"]


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("hello-world-counter/application.py", "counted to 10\n10\n"),
        ("hello-world-counter/application_classbased.py", "\n10\n"),
        ("multi-modal-chatbot/application.py", ANSWER),
        ("deep-researcher/application.py", "* green tea : green tea\n"),
    ],
)
def test_a_script_runs_to_its_answer(script, ending, examples):
    path = examples / script
    assert ending in output(path.parent, path.name)


PROGRAMS = {
    "multi-modal-chatbot": """
        def ask(prompt):
            app = application(app_id="one")
            return app.run(halt_after=["response"], inputs={"prompt": prompt})[2]["chat_history"]

        ask("Why?"), ask("Something unsafe")
        said = [each["content"] for each in ask("A picture")]
        assert (len(said), said[-1]) == (6, "picture.png"), said
        print(said[1])
    """,
    "email-assistant": """
        def go(**inputs):
            halts = ["clarify_instructions", "process_feedback"]
            app = application(app_id="one")
            return app.run(halt_before=halts, halt_after=["final_result"], inputs=inputs)[2]

        go(email_to_respond="Hello", response_instructions="Be kind")
        go(clarification_inputs=["Yes"]), go(feedback="Shorter")
        state = go(feedback="")
        assert len(state["draft_history"]) == 2
        print(state["final_draft"])
    """,
    "streaming-fastapi": """
        async def chat(app):
            for prompt in ("Something unsafe", "Why?"):
                _, stream = await app.astream_result(TERMINAL_ACTIONS, inputs={"prompt": prompt})
                text = "".join([item["delta"] async for item in stream])
            assert len(app.state["chat_history"]) == 4
            print(text)

        asyncio.run(chat(application()))
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_conversation_runs_over_several_turns(name, examples):
    output(examples / name, "application.py")
    program = "from application import *\n" + dedent(PROGRAMS[name])
    assert output(examples / name, "-c", program) == f"{ANSWER}\n"


EMAIL = {"email_to_respond": "Hello", "response_instructions": "Be kind"}


@pytest.mark.parametrize(
    ("name", "route", "body", "expected"),
    [
        ("hello-world-counter", "/count/p/a", None, '"counter":2'),
        ("multi-modal-chatbot", "/response/{p}/{a}?project_id=p&app_id=a&prompt=Why", None, ANSWER),
        ("email-assistant", "/create/p/new-{turn}", EMAIL, ANSWER),
        ("deep-researcher", "/response/p/a?topic=tea", None, ANSWER),
        ("streaming-fastapi", "/response/p/a", {"prompt": "Why?"}, ANSWER),
    ],
)
def test_a_server_answers_once_the_listed_lines_are_mended(name, route, body, expected, examples):
    for path in (examples / name).glob("*.py"):
        text = path.read_text("utf-8").replace('"burr.examples.', '"examples.')
        path.write_text(text, "utf-8")
    program = f"""
        import importlib, fastapi, fastapi.testclient
        app = fastapi.FastAPI()
        app.include_router(importlib.import_module("examples.{name}.server").router)
        for turn in "12":
            route = {route!r}.replace("{{turn}}", turn)
            answer = fastapi.testclient.TestClient(app).post(route, json={body!r})
        print(answer.raise_for_status().text)
    """
    assert expected in output(examples.parent, "-c", dedent(program))
