"""How values and their changes are spelt. Python does that, so these tests need no browser."""

import datetime
import enum
import json
import random
import threading
from decimal import Decimal

import numpy
import pandas
import pytest
from pydantic import BaseModel, Field

from tracking.kit import Message, page_of, run_of, take, tracked
from typedburr import action
from typedburr.ui.questions import Questions


def asker(tracker):
    questions, run = Questions(tracker.archive()), run_of(tracker).id
    return lambda question, **about: questions.answer(question, {"run": run, **about})


def rows(ask, *at):
    return ask("parts", at=list(at), start=0, stop=10**6)


class Colour(enum.Enum):
    RED = "red"


class Stock(BaseModel):
    count: int = Field(ge=0)


@pytest.mark.parametrize(
    ("value", "spelling"),
    [
        (1.0, "1.0"),
        (-(2**70), str(-(2**70))),
        (float("nan"), "nan"),
        ((None, True), "(None, True)"),
        ((1,), "(1,)"),
        ({"900": 1, "17": 2}, '{"900": 1, "17": 2}'),
        ({1: "a", "1": {2}}, '{1: "a", "1": {2}}'),
        (b"ab", "b'ab'"),
        (Decimal("1.50"), "Decimal('1.50')"),
        (datetime.date(2020, 1, 2), "datetime.date(2020, 1, 2)"),
        (Colour.RED, 'Colour("red")'),
        (Stock.model_construct(count=-1), "Stock(count=-1)"),
        (numpy.array([1.5, 2]), "array([1.5, 2. ])"),
        (pandas.DataFrame({"a": [7]}), "   a\n0  7"),
        (threading.Lock(), "<lock>"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_value_is_spelt_as_in_python(tracker, value, spelling):
    keep = action(reads=[], writes=["kept"])(lambda state, given: state.update(kept=given))
    take(tracked(tracker, keep), 1, given=value)
    ask = asker(tracker)
    assert rows(ask, 1, "inputs")[0]["text"] == rows(ask, 1, "state")[1]["text"] == spelling


@pytest.mark.parametrize("value", [list(range(99)), [Message(role="user", content="word " * 99)]])
def test_a_preview_that_is_cut_ends_in_an_ellipsis(tracker, value):
    tracked(tracker, long=value)
    assert rows(asker(tracker), 0, "state")[1]["text"].endswith("…")


def differences(tracker, before, after):
    app = tracked(tracker, value=before)
    app.update_state(app.state.update(value=after))
    [change] = asker(tracker)("entry", entry=1)["changes"]
    return [
        (each["path"], each.get("words") or [each[s]["text"] for s in each.keys() - {"path"}])
        for each in change["differences"]
    ]


def test_a_sliding_window_shows_only_what_left_and_what_came(tracker):
    words = [f"word {n}" for n in range(31)]
    assert differences(tracker, words[:30], words[1:]) == [
        ("[0]", ["word 0"]),
        ("[29]", ["word 30"]),
    ]


def test_text_added_to_a_long_string_shows_only_the_addition(tracker):
    text = "A sentence of some length. " * 200
    [(path, words)] = differences(tracker, [{"text": text}], [{"text": text + "The end."}])
    assert (path, words[-1]) == ('[0]["text"]', ("added", "The end."))
    assert sum(len(part) for _, part in words) < 200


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


READ_ALL = """async (entries) => {
  const whole = async (row, at) => {
    if (!row.size) return row.text;
    const parts = await page.ask("parts", { at, start: 0, stop: row.size });
    if (row.kind === "string") return parts.join("");
    return Promise.all(parts.map(async (it, n) => [it.label ?? n, await whole(it, [...at, n])]));
  };
  return Promise.all(entries.map((entry) => whole({ size: 9 }, [entry, "state"])));
}"""


def unfolded(value):
    """As ``READ_ALL`` gives it."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return [[json.dumps(key), unfolded(part)] for key, part in value.items()]
    parts = value if isinstance(value, BaseModel) else enumerate(value)
    is_short = isinstance(value, list) and len(json.dumps(value)) <= 56
    return json.dumps(value) if is_short else [[key, unfolded(part)] for key, part in parts]


def test_a_long_run_makes_a_small_file_that_has_every_step(tracker, saved):
    @action(reads=["log"], writes=["log"])
    def work(state):
        state = state.append(log=f"{len(state['log'])} {'word ' * 180}")
        return {"log": state["log"]} if len(state["log"]) % 100 == 0 else {}, state

    app = take(tracked(tracker, work, log=[]), 800)
    assert page_of(tracker).stat().st_size < 500_000
    page = saved(tracker)
    for entry in (1, 100, 101, 700, 800):
        [[_, log]] = page.evaluate(READ_ALL, [entry])
        assert log == ["log", unfolded(app.state["log"][:entry])]
    about = {"at": [100, "result", 0], "start": 0, "stop": 800}
    assert len(page.evaluate("about => page.ask('parts', about)", about)) == 100


def test_the_state_at_each_step_is_what_the_application_had(tracker, show):
    words = [f"a word of some length {n}" for n in range(60)]
    values = {
        "items": words,
        "table": {word: [word] for word in words},
        "folder": Folder(name="a", files=words),
        "text": " ".join(words),
    }
    dice = random.Random(1)
    work = action(reads=list(values), writes=list(values))(edited).bind(dice=dice)
    app = tracked(tracker, work, **values)
    states = [app.state, *(app.step()[2] for _ in range(40))]
    order = dice.sample(range(len(states)), 15)
    for entry, found in zip(order, show(tracker).evaluate(READ_ALL, order), strict=True):
        assert found[1:] == [[key, unfolded(states[entry][key])] for key in values]
