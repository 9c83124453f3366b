"""An application that a process has built, and its forked workers inherit."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork()")

PRELUDE = """
import os, sys
from typedburr import action
from typedburr.errors import ConflictError
from typedburr.persistence import SQLitePersister
from waiting.claims import YES, graph, stored

store = SQLitePersister(sys.argv[1])
"""

EACH_ANSWERS = """
app = stored(store)
app.run()
for _ in range(2):
    if os.fork() == 0:
        try:
            app.answer(app.requests[0].id, YES)
            print("paid", app.run()[2]["paid"], flush=True)
        except ConflictError:
            print("refused", flush=True)
        os._exit(0)
    os.wait()
"""

ONE_EXITS_IN_AN_ACTION = """
@action(reads=[], writes=[])
def review(state):
    if os.fork() == 0:
        sys.exit()
    os.wait()
    print(*[each.status for each in store.find()])
    return state

stored(store, graph(review)).run()
print(*[each.status for each in store.history(None, "c")])
"""


def output_of(program, folder):
    command = [sys.executable, "-c", PRELUDE + program, str(folder / "s.db")]
    tests = Path(__file__).parents[1]
    done = subprocess.run(command, cwd=tests, capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def test_only_one_of_them_answers_and_runs_it(tmp_path):
    assert output_of(EACH_ANSWERS, tmp_path) == ["paid 480", "refused"]


def test_one_that_exits_inside_an_action_leaves_the_claim_and_the_history_alone(tmp_path):
    assert output_of(ONE_EXITS_IN_AN_ACTION, tmp_path) == ["running", "completed completed"]
