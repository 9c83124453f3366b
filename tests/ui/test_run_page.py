"""Finding one's way in a run, in a real browser."""

import itertools
import json
import random

import pytest
from playwright.sync_api import expect

from tracking.kit import Message, count, loop, resumed, take, tracked
from typedburr import (
    ApplicationBuilder,
    Condition,
    GraphBuilder,
    Retry,
    State,
    action,
    on_error,
    streaming_action,
    subgraph,
    when,
)
from typedburr.parallelism import MapStates
from typedburr.tracking import LocalTrackingClient
from ui.browsing import click, lines, press, section, settled, texts, unfold


@action(reads=[], writes=["history"])
def listen(state, question):
    return state.append(history=Message(role="user", content=question))


@action(reads=["history"], writes=[], retry=Retry(attempts=2, on=(OSError,), backoff=0))
def search(state):
    raise OSError("no route")


@streaming_action(reads=["usage"], writes=["usage", "draft"])
def answer(state, *, __tracer):
    with __tracer("outer"), __tracer("inner") as span:
        span.log_attributes(model="small")
        yield from "abc"
    yield (
        {"reason": "stop"},
        state.update(usage={**state["usage"], "out": 3}).wipe(delete=["draft"]),
    )


@pytest.fixture
def chat(tracker, saved):
    builder = ApplicationBuilder().with_actions(listen, search, answer, count).with_tracker(tracker)
    builder.with_state(history=[], usage={"in": 1, "out": 0}, draft="old", count=0)
    builder.with_transitions(
        ("listen", "count", when(count=1)),
        ("listen", "search"),
        ("search", "answer", on_error(OSError)),
    )
    builder.with_entrypoint("listen").build().run(inputs={"question": "Why?"})
    return saved(tracker)


def test_the_keyboard_walks_the_timeline(chat):
    assert texts(chat, ".entry .title") == ["initial state", "listen", "search", "answer"]
    assert press(chat) == press(chat, "ArrowDown") == "answer"
    assert [press(chat, key) for key in ("ArrowUp", "k", "Home", "j", "e", "End", "PageUp")] == [
        "search", "listen", "initial state", "listen", "search", "answer", "initial state",
    ]  # fmt: skip
    assert texts(chat, '.entry[aria-selected="true"] .title') == ["initial state"]


def test_the_graph_shows_the_path_up_to_the_current_step(chat):
    assert texts(chat, ".node.taken .name") == ["listen", "search", "answer"]
    assert texts(chat, ".edge.current.error text") == ["on_error(OSError)"]
    assert texts(chat, ".edge:not(.taken) text") == ["count=1"]
    click(chat, '.node:has(.name:text-is("search"))')
    assert texts(chat, '.node.current[data-status="failed"] .name') == ["search"]
    assert texts(chat, ".node.taken .name") == ["listen", "search"]


def test_a_step_shows_its_diff_reads_state_inputs_and_result(chat):
    assert texts(chat, ".change h4") == ["usagechanged", "draftdeleted"]
    assert (texts(chat, ".removed"), texts(chat, ".added")) == (['["out"]0', "old"], ['["out"]3'])
    assert lines(chat, "Reads") == ['usage {"in": 1, "out": 0} initial state']
    assert lines(chat, "Result") == ["reason stop"]
    assert lines(chat, "State") == [
        'history [Message(role="user", content="Why?")] step 0',
        'usage {"in": 1, "out": 3} step 2',
        "count 0 initial state",
    ]
    click(chat, '.source:text-is("step 0")')
    assert (lines(chat, "Inputs"), texts(chat, ".change h4")) == (
        ["question Why?"],
        ["history1 item added"],
    )


def test_a_step_shows_where_its_time_went_and_why_it_failed(chat):
    assert texts(chat, ".bar .name") == [
        "until the first item",
        "3 items streamed",
        "outer",
        "inner",
    ]
    assert "First token" in texts(chat, ".heading dt")
    chat.click('.bar .name:text-is("inner")')
    section(chat, "Time").locator(".line").wait_for()
    assert lines(chat, "Time") == ["model small"]
    press(chat, "e")
    assert texts(chat, ".bar .name") == ["attempt 1", "attempt 2"]
    assert 'raise OSError("no route")' in section(chat, "Error").inner_text()


def test_the_page_follows_the_systems_theme_and_can_be_switched(chat):
    def is_dark():
        colour = chat.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0]) < 128

    assert not is_dark()
    chat.emulate_media(color_scheme="dark")
    assert is_dark()
    chat.click("#theme")
    assert not is_dark()


def test_the_keyboard_works_in_the_details_and_the_graph(chat):
    chat.focus("#details")
    assert press(chat, "ArrowUp", "Home") == "answer"
    chat.focus(".node >> nth=0")
    chat.keyboard.press("ArrowDown")
    name = chat.text_content(".node:focus .name")
    assert name != "listen" and press(chat) == "answer"
    assert press(chat, "ArrowUp", "Enter") == "listen"


def test_an_action_shows_its_source(chat):
    assert "test_run_page.py, line" in unfold(chat, "Source").inner_text()
    assert section(chat, "Source").locator("pre").inner_text().startswith("@streaming_action(")


def test_nothing_is_lost_in_a_narrow_window(chat):
    chat.set_viewport_size({"width": 390, "height": 800})
    unfold(chat, "Fork from here")
    assert chat.evaluate("document.documentElement.scrollWidth") <= 390
    for selector in ("h1 > span >> nth=1", "#theme", "#search", ".entry .title >> nth=1", ".copy"):
        box = chat.locator(selector).bounding_box()
        assert box["width"] > 20 and 0 <= box["x"] <= 390 - box["width"], selector


@action(reads=["count"], writes=["count", "log"])
def log(state, topic):
    number = state["count"]
    return {"echo": f"result {number}!"}, state.increment(count=1).append(log=f"Line {number}.")


def test_search_finds_names_inputs_results_and_changes_and_goes_to_a_step(tracker, show):
    app = take(tracked(tracker, log, log=[]), 119, topic="cats")
    app.step(inputs={"topic": {"about": "Zoë's dogs"}})
    page = show(tracker)
    cases = {"line 17.": ["17"], "result 5!": ["5"], "ZOË": ["119"], "step 40": ["40"], "bird": []}
    for text, steps in cases.items():
        page.fill("#search", text)
        page.keyboard.press("Enter")
        expect(page.locator(".hit .number")).to_have_text(steps)
        for step in steps:
            expect(page.locator(".heading dd").first).to_have_text(step)
    page.fill("#search", "work")
    expect(page.locator(".hit")).to_have_count(50)
    page.click("#hits .more")
    expect(page.locator(".hit")).to_have_count(100)


def test_a_reload_keeps_the_place_and_a_long_list_opens_at_its_newest(tracker, show):
    take(tracked(tracker, log, log=[f"old {n}" for n in range(2000)]), 9, topic="cats")
    page = show(tracker)
    section(page, "State").locator("summary").click()
    expect(section(page, "State")).to_contain_text("Line 8.")
    press(page, "k", "k")
    assert "Line 6." in section(page, "State").inner_text()
    page.reload()
    assert texts(settled(page), ".heading dd")[0] == "6"
    assert "Line 6." in section(page, "State").inner_text()
    assert page.locator("*").count() < 800
    page.goto(page.url.replace("entry/7", "step/2"))
    expect(page.locator(".heading dd").first).to_have_text("2")


class Fan(MapStates):
    reads, writes = [], ["count"]

    def action(self, state, inputs):
        return count

    def states(self, state, context, inputs):
        return (State({"count": 10 * number}) for number in range(12))

    def reduce(self, state, states):
        return state.update(count=sum(each["count"] for each in states))


def test_links_lead_to_the_right_step_of_children_parents_and_forks(tracker, show):
    take(loop(Fan()).with_tracker(tracker).with_entrypoint("work").build(), 2)
    resumed(tracker, app_id="twig", fork_from_app_id="app", fork_from_sequence_id=0).step()
    page = show(tracker, "app")
    press(page, "k")
    assert texts(page, ".relative .title") == [*(f"child {n}" for n in range(12)), "fork twig"]
    assert texts(page, ".relative .preview")[3].endswith("count=30")
    assert texts(click(page, ".relative a >> nth=3"), ".added") == ["31"]
    assert page.title() == "work[3] · demo"
    assert texts(click(page, 'a:text-is("child 3 of app at step 0")'), ".heading dd")[0] == "0"
    click(page, 'a:text-is("fork twig")')
    assert texts(click(page, 'a:text-is("fork of app at step 0")'), ".heading dd")[0] == "0"


def test_a_step_that_goes_on_with_a_child_that_waited_links_to_it(tracker, show):
    ask = action(reads=[], writes=[], waits=True)(lambda state, approved: state)
    inner = subgraph(GraphBuilder().with_actions(ask=ask).build(), "ask", reads=[], writes=[])
    app = tracked(tracker, inner)
    app.run()
    app.answer(app.requests[0].id, {"approved": True})
    app.step()
    assert texts(click(show(tracker), ".relative a"), ".heading h2 span")[:2] == [
        "ask",
        "completed",
    ]


def test_a_long_traceback_is_whole_with_the_raising_frame_first_for_each_attempt(tracker, saved):
    def descend(depth):
        if not depth:
            raise OSError("deep " * 600 + "end")
        relay(depth - 1)

    def relay(depth):
        descend(depth)

    @action(reads=[], writes=[], retry=Retry(attempts=3, on=(OSError,), backoff=0))
    def work(state):
        descend(20)

    with pytest.raises(OSError):
        tracked(tracker, work).step()
    page = saved(tracker)
    frames = section(page, "Error").locator(".frame").all_inner_texts()
    assert "raise OSError" in frames[0] and "in work" in frames[-1] and len(frames) > 30
    assert lines(page, "Error")[0].endswith("deep end")
    assert page.eval_on_selector("#details", "pane => pane.scrollWidth <= pane.clientWidth")
    for attempt in page.locator(".attempt").all():
        attempt.locator("summary").click()
        expect(attempt.locator(".frame").first).to_contain_text("raise OSError")
    assert page.locator(".attempt").count() == 2


def test_users_text_stays_text(tmp_path, show):
    text = "</script><!--<script><img src=x onerror=alert(1)>$style \u2028"

    @action(reads=[text], writes=[text])
    def work(state, given, *, __tracer):
        with __tracer(text) as span:
            span.log_attribute(text, text)
        if state[text] != text:
            raise ValueError(text)
        return {text: 1}, state.update(**{text: {text: text, "__proto__": 1, "__kind__": "part"}})

    tracker = LocalTrackingClient(text, tmp_path / "runs")
    builder = ApplicationBuilder().with_actions(**{text: work}).with_state(**{text: text})
    builder.with_transitions((text, text, Condition([], lambda state: True, name=text)))
    builder.with_entrypoint(text).with_identifiers(text, text).with_tracker(tracker)
    with pytest.raises(ValueError, match="script"):
        builder.build().run(inputs={"given": text})
    page = show(tracker)
    assert texts(page, "h1 > *")[:2] == [text, text]
    assert texts(page, ".problem") == [f"ValueError: {text}"]
    press(page, "ArrowUp")
    assert texts(page, ".added .label") == [
        json.dumps(key, ensure_ascii=False) for key in (text, "__proto__", "__kind__")
    ]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


BOXES = (
    """() => [...document.querySelectorAll("#graph rect")].map(r => r.getBoundingClientRect())"""
)
TRESPASSES = """() => [...document.querySelectorAll(".edge")].filter(edge => {
  const path = edge.querySelector("path");
  const boxes = [...document.querySelectorAll("#graph rect")]
    .filter(rect => !edge.contains(rect)).map(rect => rect.getBoundingClientRect());
  for (let at = 0; at < path.getTotalLength(); at += 5) {
    const { x, y } = path.getPointAtLength(at).matrixTransform(path.getScreenCTM());
    const inside = b => Math.min(x - b.left, b.right - x, y - b.top, b.bottom - y) > 5;
    if (boxes.some(inside)) return true;
  }
}).length"""
LOOSE_ENDS = """() => [...document.querySelectorAll(".edge path")].filter(path => {
  const boxes = [...document.querySelectorAll(".node rect, .start")]
    .map(shape => shape.getBoundingClientRect());
  return [0, path.getTotalLength()].some(at => {
    const { x, y } = path.getPointAtLength(at).matrixTransform(path.getScreenCTM());
    return boxes.every(b => Math.min(x - b.left, b.right - x, y - b.top, b.bottom - y) < -2);
  });
}).length"""


@pytest.mark.parametrize("seed", [1, 3])
def test_nothing_in_a_graph_covers_anything_else(tracker, saved, seed):
    dice = random.Random(seed)
    names = [f"action {'long ' * dice.randrange(4)}{n}" for n in range(2 + 2 * seed)]
    pairs = dice.sample(list(itertools.product(names, names)), 2 * len(names))
    pairs = [*dict.fromkeys([(names[1], names[1]), *pairs])]
    builder = ApplicationBuilder().with_actions(**dict.fromkeys(names, count)).with_tracker(tracker)
    for n, pair in enumerate(pairs):
        test = when(count=f"{n} " + "word " * dice.randrange(30))
        builder.with_transitions((*pair, on_error(OSError) & test if n % 5 == 0 else test))
    builder.with_state(count=0).with_entrypoint(names[0]).build().step()
    page = saved(tracker)
    boxes = page.evaluate(BOXES)
    assert len(boxes) == len(names) + len(pairs)
    for a, b in itertools.combinations(boxes, 2):
        assert (
            a["right"] < b["left"]
            or b["right"] < a["left"]
            or a["bottom"] < b["top"]
            or b["bottom"] < a["top"]
        )
    assert page.evaluate(TRESPASSES) == 0
    picture = page.locator("#graph > svg").bounding_box()
    for edge in page.locator(".edge").all():
        box = edge.bounding_box()
        assert picture["x"] <= box["x"] <= picture["x"] + picture["width"] - box["width"]
    assert page.evaluate(LOOSE_ENDS) == 0
    page.click("#fit")
    assert page.eval_on_selector("#graph", "pane => pane.scrollHeight <= pane.clientHeight")


def test_each_step_is_shown_on_the_graph_that_it_ran_under(tracker, saved):
    take(tracked(tracker), 1)
    resumed(tracker).step()
    builder = loop().with_actions(listen).with_tracker(tracker)
    builder.initialize_from(tracker, True, {}, "work").build().step()
    page = saved(tracker)
    assert sorted(texts(page, ".node .name")) == ["listen", "work"]
    press(page, "k", "k")
    assert (texts(page, ".node .name"), texts(page, ".node .tally")) == (["work"], ["2 of 3 runs"])
