"""What a record holds."""

import asyncio
import inspect
import time
from pathlib import Path

import burr.tracking
import pytest

from tracking.kit import entries, loop, outline, page_of, runs, summaries, take, tracked
from typedburr import ApplicationBuilder, Retry, action, on_error, streaming_action, when
from typedburr.errors import InputError
from typedburr.tracking import LocalTrackingClient


@action(reads=["count"], writes=["count", "log", "spare"])
def note(state, word):
    changed = state.update(count=state["count"] + 1).append(log=word).wipe(delete=["spare"])
    return {"length": len(word)}, changed


def test_a_step_has_its_changes_inputs_result_and_timing(tracker):
    before = time.time()
    tracked(tracker, note, log=["a"], spare=1).step(inputs={"word": "bc"})
    start, step = entries(tracker)
    assert start["changes"] == [["set", "count", 0], ["set", "log", ["a"]], ["set", "spare", 1]]
    assert sorted(step["changes"]) == [
        ["delete", "spare", None],
        ["extend", "log", ["bc"]],
        ["set", "count", 1],
    ]
    assert (step["title"], step["inputs"], step["result"]) == (
        "work",
        {"word": "bc"},
        {"length": 2},
    )
    assert before - 1 < step["started"] < time.time() + 1
    assert step["seconds"] == runs(tracker)[0]["seconds"] > 0


def test_the_graph_is_recorded_and_a_step_has_only_the_inputs_that_it_takes(tracker):
    @action(reads=[], writes=[])
    def rest(state):
        return state

    builder = (
        ApplicationBuilder().with_actions(note, rest).with_state(count=0).with_tracker(tracker)
    )
    builder.with_transitions(("note", "rest", when(count=1)), ("note", "note", on_error(OSError)))
    builder.with_entrypoint("note").build().run(inputs={"word": "a"})
    graph = tracker.archive().graph(entries(tracker)[0]["graph"])
    first = graph["actions"][0]
    assert (first["name"], first["reads"]) == ("note", ["count"])
    assert first["writes"] == ["count", "log", "spare"] and "def note(" in first["source"]
    assert [tuple(each.values())[:4] for each in graph["transitions"]] == [
        ("note", "rest", "count=1", False),
        ("note", "note", "on_error(OSError)", True),
    ]
    assert [each.get("inputs") for each in entries(tracker)] == [None, {"word": "a"}, None]


def test_a_failure_has_its_retries_and_a_traceback_from_the_users_code(tracker):
    @action(reads=[], writes=[], retry=Retry(attempts=3, on=(OSError,), backoff=0))
    def flaky(state):
        raise OSError("no route")

    with pytest.raises(OSError, match="no route"):
        tracked(tracker, flaky).step()
    step = entries(tracker)[-1]
    assert [(each["attempt"], each["error"]["type"]) for each in step["retries"]] == [
        (1, "OSError"),
        (2, "OSError"),
    ]
    assert step["error"]["message"] == "no route"
    assert step["error"]["traceback"].splitlines()[1].endswith("in flaky")
    assert summaries(tracker) == [("app", "failed", 1)]


def test_spans_keep_their_nesting_attributes_and_errors(tracker):
    @action(reads=[], writes=[])
    def traced(state, *, __tracer):
        __tracer.log_attributes(whole=True)
        with __tracer("outer") as span, pytest.raises(KeyError), __tracer("inner"):
            span.log_attributes(size=3)
            raise KeyError
        return state

    tracked(tracker, traced).step()
    step = entries(tracker)[-1]
    outer, inner = step["spans"]
    assert (step["attributes"], outer["attributes"]) == ({"whole": True}, {"size": 3})
    assert (outer["parent"], inner["parent"]) == (None, outer["id"])
    assert (inner["error"]["type"], "error" in outer) == ("KeyError", False)
    assert outer["start"] <= inner["start"] <= inner["end"] <= outer["end"] <= step["seconds"]


@streaming_action(reads=[], writes=["count"])
def spell(state):
    yield from "abc"
    yield {}, state.update(count=3)


def test_a_stream_has_its_timings(tracker):
    tracked(tracker, spell).stream_result(halt_after=["work"])[1].get()
    stream = entries(tracker)[-1]["stream"]
    assert stream["items"] == 3
    assert stream["start"] <= stream["first_item"] <= stream["end"]


def test_an_abandoned_stream_is_unfinished(tracker):
    _, stream = tracked(tracker, spell).stream_result(halt_after=["work"])
    next(stream)
    stream.close()
    assert outline(tracker)[-1] == (0, "unfinished")


def test_a_cancelled_step_is_unfinished_and_async_ones_are_recorded(tracker):
    @action(reads=["count"], writes=["count"])
    async def wait(state):
        if state["count"] == 2:
            asyncio.current_task().cancel()
        await asyncio.sleep(0)
        return state.increment(count=1)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(tracked(tracker, wait).arun())
    assert outline(tracker)[1:] == [(0, "completed"), (1, "completed"), (2, "unfinished")]


def test_update_state_is_an_entry_and_no_step(tracker):
    app = take(tracked(tracker), 1)
    app.update_state(app.state.update(count=10))
    assert outline(tracker) == ["initial state", (0, "completed"), "update_state"]
    assert entries(tracker)[-1]["changes"] == [["set", "count", 10]]
    assert summaries(tracker) == [("app", "halted", 1)]


def test_every_step_of_a_tight_loop_is_there_when_the_call_ends(tracker):
    take(tracked(tracker), 300)
    assert [each["changes"] for each in entries(tracker)] == [
        [["set", "count", n]] for n in range(301)
    ]
    assert tracker.load(None, "app", 77)["state"]["count"] == 78


def test_a_step_is_on_record_while_it_runs(tracker):
    @action(reads=[], writes=[])
    def look(state):
        return {"seen": summaries(tracker)}, state

    assert tracked(tracker, look).step()[1] == {"seen": [("app", "running", 1)]}


def appended(state, text):
    return state.append(items=text)


def returned_whole(state, text):
    result = {"items": [*state["items"], text]}
    return result, state.update(**result)


def keyed(state, text):
    return state.update(table={**state["table"], f"key {len(state['table'])}": text})


def transcript(state, text):
    return state.update(text=state["text"] + text)


@pytest.mark.parametrize("grow", [appended, returned_whole, keyed, transcript])
def test_the_file_and_the_page_grow_with_the_changes(tmp_path, grow):
    def sizes(steps):
        tracker = LocalTrackingClient("demo", tmp_path / str(steps))
        keys = {"items": [], "table": {}, "text": ""}
        work = action(reads=list(keys), writes=list(keys))(grow)
        take(tracked(tracker, work, **keys, constant="x" * 50_000), steps, text="word " * 40)
        page = page_of(tracker).stat().st_size
        tracker.close()
        return page, (tmp_path / str(steps) / "tracking.db").stat().st_size

    for small, large in zip(sizes(40), sizes(400), strict=True):
        assert 0 < large - small < 360 * 2500


def test_an_input_that_every_step_is_given_is_stored_once(tracker):
    @action(reads=[], writes=[])
    def read(state, document):
        return state

    take(tracked(tracker, read), 20, document="a long text " * 100)
    assert str(entries(tracker)).count("a long text " * 100) == 1
    assert page_of(tracker).read_text("utf-8").count("a long text ") <= 200  # shown, searched


def test_by_default_the_record_is_in_the_home_folder(home):
    loop().with_tracker(project="demo").with_state(count=0).with_entrypoint("work").build().step()
    assert (home / ".typedburr" / "tracking.db").exists()
    assert LocalTrackingClient.app_log_exists("demo", "app")
    assert not LocalTrackingClient.app_log_exists("other", "app")
    assert Path(LocalTrackingClient.get_storage_path("demo", "~/.typedburr")) == home / ".typedburr"


def test_the_constructor_is_burrs():
    ours, theirs = map(inspect.signature, (LocalTrackingClient, burr.tracking.LocalTrackingClient))
    assert list(ours.parameters) == list(theirs.parameters)


@pytest.mark.parametrize(
    "settings", [{"project": ""}, {"project": 3}, {"project": "a", "storage_dir": None}]
)
def test_bad_settings_are_refused_at_once(settings):
    with pytest.raises(InputError, match=list(settings)[-1]):
        LocalTrackingClient(**settings)


def test_an_error_of_typedburrs_own_is_recorded_without_its_frames(tracker):
    with pytest.raises(InputError):
        tracked(tracker, note).step()
    recorded = entries(tracker)[-1]["error"]["traceback"]
    assert recorded.startswith("typedburr.errors.InputError") and "File" not in recorded
