"""The code that the page gives, pasted into a new file in another folder."""

import subprocess
import sys

from tracking.kit import runs, take, tracked
from ui.browsing import press, section, unfold

SCRIPT = """
import sys
from pydantic import BaseModel
from typedburr import ApplicationBuilder, Result, action, expr, when

class Msg(BaseModel):
    text: str

class Chat(BaseModel):
    history: list[Msg] = []
    turns: int = 0

@action(reads=["turns"], writes=["history", "turns"])
def say(state, word, mark):
    return state.append(history=Msg(text=word + mark)).increment(turns=1)

if __name__ == "__main__":
    app = (
        ApplicationBuilder()
        .with_actions(say=say.bind(mark="!"), end=Result("history"))
        .with_transitions(("say", "end", when(turns__gte=9)), ("say", "say", expr("turns < 9")))
        .with_state(Chat())
        .with_entrypoint("say")
        .with_identifiers(app_id='it\\'s "odd"', partition_key="ann")
        .with_tracker(project="demo", params={"storage_dir": sys.argv[1]})
        .build()
    )
    for _ in range(2):
        app.step(inputs={"word": sys.argv[2]})
    app.update_state(app.state.update(turns=5))
"""


def python(folder, name, code, *arguments):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(code)
    command = [sys.executable, "-B", name, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, code + done.stderr
    return done.stdout


def test_it_forks_from_and_tests_the_step_that_was_shown(tracker, saved, tmp_path):
    name = "my-bot.py"
    python(tmp_path / "project", name, SCRIPT, tracker.storage_dir, "first")
    page = saved(tracker)
    assert press(page, "k") == "say"
    fork, test = (
        unfold(page, title).locator("pre").inner_text()
        for title in ("Fork from here", "Test this step")
    )
    python(tmp_path / "project", name, SCRIPT, tracker.storage_dir, "second")
    going_on = "app.step(inputs={'word': 'x'})\nprint(app.state.data)\n"
    said = python(tmp_path / "elsewhere", "new.py", f"{fork}{going_on}{test}test_step_1()")
    assert said == "history=[Msg(text='first!'), Msg(text='first!'), Msg(text='x!')] turns=3\n"
    assert len(runs(tracker)) == 3


def test_a_state_that_cannot_be_restored_gets_the_reason_and_no_code(tracker, saved):
    take(tracked(tracker, api_key="made-up-0123456789"), 1)
    page = saved(tracker)
    assert "api_key has a masked value" in unfold(page, "Fork from here").inner_text()
    assert section(page, "Fork from here").locator("pre").count() == 0


def test_a_step_that_crashed_can_be_forked_from_and_tested(tracker, saved, tmp_path):
    script = SCRIPT.replace(
        "    return state.", "    os.getenv('DIE') and os._exit(0)\n    return state."
    )
    script = "import os\n" + script.replace("    for _", "    os.environ['DIE'] = '1'\n    for _")
    python(tmp_path / "project", "bot.py", script, tracker.storage_dir, "last")
    page = saved(tracker)
    assert page.inner_text(".heading .pill") == "crashed"
    fork, test = (
        unfold(page, title).locator("pre").inner_text()
        for title in ("Fork from here", "Test this step")
    )
    code = f"{fork}{test}test_step_0()\nprint(app.get_next_action().name, app.state['turns'])"
    assert python(tmp_path / "elsewhere", "new.py", code) == "say 0\n"
