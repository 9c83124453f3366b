"""Wrote the folder ``format_1_folder`` with typedburr 0.1, whose tracker had spool files.

From ``tests/``, with that version importable: ``python -m tracking.format_1 FOLDER``. The process
dies in its last step, so the last entries are in a spool, and not in the database.
"""

import os
import sys
from contextlib import suppress

from pydantic import SecretStr

from tracking.kit import Message, loop, resumed, take, tracked
from typedburr import Retry, action
from typedburr.tracking import LocalTrackingClient

WORDS = [f"a word of some length {number}" for number in range(40)]
MANUAL = "a long input " * 20


@action(reads=["history", "window"], writes=["history", "window", "count"])
def talk(state, manual, *, __tracer):
    turn = len(state["history"])
    with __tracer("model") as span:
        span.log_attributes(turn=turn)
    changed = state.append(history=Message(role="user", content=f"turn {turn}")).increment(count=1)
    return {"turn": turn}, changed.update(window=[*state["window"][1:], f"turn {turn}"])


@action(reads=[], writes=[], retry=Retry(attempts=2, on=(OSError,), backoff=0))
def broken(state):
    raise OSError("no route")


@action(reads=[], writes=[])
def spawn(state, *, __context):
    child = loop(app_id="child").with_tracker(__context.tracker).with_spawning_parent("parent", 0)
    child.with_state(count=0).with_entrypoint("work").build().step()
    return state


@action(reads=["count"], writes=["count"])
def crash(state):
    return os._exit(0) if state["count"] == 2 else state.increment(count=1)


def write(tracker):
    chat = tracked(tracker, talk, "chat", history=[], window=WORDS, pair=(1, 2.0))
    take(chat, 3, manual=MANUAL)
    chat.update_state(chat.state.update(count=10))
    take(tracked(tracker, app_id="locked", partition_key="ann", pin=SecretStr("1234")), 1)
    with suppress(OSError):
        tracked(tracker, broken, "broken").step()
    tracked(tracker, spawn, "parent").step()
    take(tracked(tracker, app_id="twice"), 1)
    if os.fork() == 0:
        tracked(tracker, crash, "lost power").run()
    os.wait()
    take(resumed(tracker, app_id="lost power"), 1)
    fork = resumed(tracker, app_id="fork", fork_from_app_id="chat", fork_from_sequence_id=1)
    twins = resumed(tracker, app_id="twice"), resumed(tracker, app_id="twice")
    take(fork, 1)
    for steps, twin in enumerate(twins, 1):
        take(twin, steps)
    take(chat, 2, manual=MANUAL)
    tracked(tracker, crash, "crashed").run()


if __name__ == "__main__":
    write(LocalTrackingClient("demo", sys.argv[1]))
