"""The page, in a real browser."""

import datetime
import enum
import itertools
import json
import pickle
import random
import shutil
import threading
from decimal import Decimal

import pytest
from pydantic import BaseModel

from tracking.kit import Message, count, loop, page_of, resumed, runs, take, tracked
from typedburr import ApplicationBuilder, Condition, Retry, action, on_error, streaming_action, when
from typedburr.tracking import LocalTrackingClient


@pytest.fixture
def show(browser):
    """Opens a run's page, which must raise no error and ask for nothing."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    problems, requests, opened = [], [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def open_run(tracker, *name):
        opened.append(page_of(tracker, *name).as_uri())
        page.goto(opened[-1])
        return page

    yield open_run
    page.close()
    assert (problems, requests) == ([], opened)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def section(page, title):
    return page.locator(f'.section:has(> summary:text-is("{title}")) > div')


def lines(page, title):
    return [
        " ".join(line.split()) for line in section(page, title).locator(".line").all_inner_texts()
    ]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return page.inner_text(".heading h2 span:first-child")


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
def chat(tracker, show):
    builder = ApplicationBuilder().with_actions(listen, search, answer, count).with_tracker(tracker)
    builder.with_state(history=[], usage={"in": 1, "out": 0}, draft="old", count=0)
    builder.with_transitions(
        ("listen", "count", when(count=1)),
        ("listen", "search"),
        ("search", "answer", on_error(OSError)),
    )
    builder.with_entrypoint("listen").build().run(inputs={"question": "Why?"})
    return show(tracker)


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
    chat.click('.node:has(.name:text-is("search"))')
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
    chat.click('.source:text-is("step 0")')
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


def test_the_snippet_forks_from_the_step_even_of_an_earlier_run(tracker, show):
    name = 'it\'s "odd"'
    take(tracked(tracker, app_id=name, partition_key="ann"), 3)
    take(tracked(tracker, app_id=name, partition_key="ann", count=100), 3)
    for run, expected in zip(runs(tracker), (102, 2), strict=True):
        page = show(tracker, run["id"])
        press(page, "ArrowUp")
        scope = {"builder": loop(app_id=f"fork {expected}")}
        exec(page.inner_text(".snippet pre"), scope)
        assert scope["app"].state["count"] == expected
        press(show(tracker, run["id"]), "ArrowUp")
        assert texts(page, ".relative .title") == [f"fork {expected}"]
    assert f"fork of {name} at step 1" in show(tracker, "fork 2").inner_text("header")


def test_the_snippet_keeps_the_model(tracker, show):
    class Tally(BaseModel):
        count: int = 0

    loop().with_tracker(tracker).with_state(Tally()).with_entrypoint("work").build().step()
    scope = {"builder": loop(app_id="fork"), "Tally": Tally}
    exec(show(tracker).inner_text(".snippet pre"), scope)
    assert scope["app"].state.data == Tally(count=1)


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
    assert texts(page, "h1 span")[:2] == [text, text]
    assert texts(page, ".problem") == [f"ValueError: {text}"]
    press(page, "ArrowUp")
    assert texts(page, ".added .label") == [text, "__proto__", "__kind__"]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


class Colour(enum.Enum):
    RED = "red"


def test_values_are_spelt_as_in_python_without_their_classes(tracker, show):
    spellings = [
        (1.0, "1.0"),
        (-(2**70), str(-(2**70))),
        (float("nan"), "nan"),
        ((None, True), "(None, True)"),
        ({1: "a", "1": {2}}, '{1: "a", "1": set(2)}'),
        (b"ab", 'bytes("ab")'),
        (Decimal("1.50"), 'Decimal("1.50")'),
        (datetime.datetime(2020, 1, 2), "datetime(2020-01-02T00:00:00)"),
        (Colour.RED, 'Colour("red")'),
        (threading.Lock(), "<lock>"),
    ]
    take(tracked(tracker, **{f"k{n}": value for n, (value, _) in enumerate(spellings)}), 1)
    page = show(tracker)
    expected = [f"k{n} {text} initial state" for n, (_, text) in enumerate(spellings)]
    assert lines(page, "State")[1:] == expected
    assert "cannot restore" in section(page, "Fork from here").inner_text()


class Folder(BaseModel):
    name: str
    files: list[str]


def edited(state, dice):
    """One random edit of the kinds that the store keeps as a patch."""
    word, values = f"word {dice.random()}", state.get_all()
    items, table, folder = values["items"], values["table"], values["folder"]
    dice.choice(
        [
            lambda: items.append(word),
            lambda: items.pop(dice.randrange(len(items))),
            lambda: values.update(items=[*state["items"][2:], word, word + "!"]),
            lambda: items.__setitem__(dice.randrange(len(items)), word),
            lambda: table.update({word: [word]}),
            lambda: table.pop(dice.choice(list(table))),
            lambda: table[dice.choice(list(table))].append(word),
            lambda: folder.files.append(word),
            lambda: setattr(folder, "name", word),
            lambda: values.update(text=values["text"] + word),
        ]
    )()
    return state.update(**values)


def test_the_state_at_each_step_is_what_the_application_had(tracker, show):
    words = [f"a word of some length {n}" for n in range(60)]
    values = {
        "items": words,
        "table": {word: [word] * 2 for word in words},
        "folder": Folder(name="a", files=words),
        "text": " ".join(words),
    }
    work = action(reads=list(values), writes=list(values))(edited).bind(dice=random.Random(1))
    app = tracked(tracker, work, **values)
    states = [app.state, *(app.step()[2] for _ in range(80))]
    spell = (
        "keys => entries.map((_, i) => keys.map(k => inline(details.states.valueAt(k, i), 1e9)))"
    )
    page = show(tracker)
    assert page.evaluate("entries.some(e => e.changes.some(([kind]) => kind === 'patch'))")
    for state, (items, table, folder, text) in zip(
        states, page.evaluate(spell, list(values)), strict=True
    ):
        assert [items, table, text] == [
            json.dumps(state[key]) for key in ("items", "table", "text")
        ]
        name, files = map(json.dumps, dict(state["folder"]).values())
        assert folder == f"Folder(name={name}, files={files})"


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


@pytest.mark.parametrize("seed", range(1, 6, 2))
def test_nothing_in_a_graph_covers_anything_else(tracker, show, seed):
    dice = random.Random(seed)
    names = [f"action {'long ' * dice.randrange(4)}{n}" for n in range(2 + 2 * seed)]
    pairs = dice.sample(list(itertools.product(names, names)), 2 * len(names))
    builder = ApplicationBuilder().with_actions(**dict.fromkeys(names, count)).with_tracker(tracker)
    for n, pair in enumerate(pairs):
        test = when(count=f"{n} " + "word " * dice.randrange(30))
        builder.with_transitions((*pair, on_error(OSError) & test if n % 5 == 0 else test))
    builder.with_state(count=0).with_entrypoint(names[0]).build().step()
    page = show(tracker)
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
    page.click("#fit")
    assert page.eval_on_selector("#graph", "pane => pane.scrollHeight <= pane.clientHeight")


def test_each_step_is_shown_on_the_graph_that_it_ran_under(tracker, show):
    take(tracked(tracker), 1)
    resumed(tracker).step()
    builder = loop().with_actions(listen).with_tracker(tracker)
    builder.initialize_from(tracker, True, {}, "work").build().step()
    page = show(tracker)
    assert texts(page, ".node .name") == ["work", "listen"]
    press(page, "k", "k")
    assert (texts(page, ".node .name"), texts(page, ".node .tally")) == (["work"], ["2 runs"])


def test_what_was_stored_once_is_shown_at_each_step(tracker, show):
    @action(reads=[], writes=["size"])
    def measure(state, text):
        return {"size": len(text)}, state.update(size=len(text))

    take(tracked(tracker, measure), 2, text="x" * 200)
    page = show(tracker)
    assert lines(page, "Inputs") + lines(page, "Result") == [f"text {'x' * 200}", "size 200"]


def test_a_step_under_way_is_shown_even_if_the_graph_was_never_recorded(tracker, show):
    app = pickle.loads(pickle.dumps(tracked(tracker, answer, usage={})))
    shutil.rmtree(tracker.storage_dir)
    _, stream = app.stream_result(halt_after=["work"])
    next(stream)
    page = show(tracker.copy())
    stream.close()
    assert texts(page, ".pill") == ["unfinished", "unfinished"]
    assert texts(page, '.node[data-status="unfinished"] .name') == ["work"]


def test_ten_thousand_steps_make_no_more_elements_than_a_screenful(tracker, show):
    grow = action(reads=[], writes=["log"])(lambda state: state.append(log="a line"))
    take(tracked(tracker, grow, log=[]), 10_000)
    page = show(tracker)
    section(page, "State").locator("summary").click()
    assert "9,950 more…" in texts(page, ".more")
    press(page, "ArrowUp")
    assert texts(page, ".added .label") == ["[9998]"]
    assert page.locator("*").count() < 1500
    press(page, "Home", "j")
    assert texts(page, '.entry[aria-selected="true"] .number') == ["0"]
