"""Each ordinary edit of each frozen kind is stored at about its own size, and loads exactly."""

import copy
import datetime as dt
import json
import random
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from uuid import UUID

import numpy
import pytest
from pydantic import BaseModel, PrivateAttr

from codec.chain import Chain, frozen
from state.kit import doubled
from typedburr.codec import alignment, chains, diffs
from typedburr.codec.coding import EXACT, Coding
from typedburr.codec.stored import Placeholder
from typedburr.values.comparing import same


def text(n):
    return f"{n:05}" + random.Random(n).randbytes(150).hex()


def message(n):
    return {"role": "user", "content": text(n)}


@dataclass
class Task:
    title: Any = ""
    notes: Any = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Slotted:
    items: Any


class Pair(NamedTuple):
    left: Any
    right: Any


class Note(BaseModel, extra="allow"):
    body: Any = ""
    replies: Any = None
    _drafts: Any = PrivateAttr(default_factory=list)


ITEMS = {
    "dicts": message,
    "strings": text,
    "models": lambda n: Note(body=text(n)),
    "dataclasses": lambda n: Task(text(n)),
}
LIST_EDITS = {
    "append": lambda h, new: [*h, new],
    "window": lambda h, new: [*h[1:], new],
    "pinned window": lambda h, new: [h[0], *h[2:], new],
    "prepend": lambda h, new: [new, *h],
    "newest first": lambda h, new: [new, *h[:-1]],
    "insertion": lambda h, new: [*h[:30], new, *h[30:]],
    "insertion and removal": lambda h, new: [*h[:10], new, *h[10:40], *h[41:]],
    "move": lambda h, new: [*h[:5], *h[6:], h[5]],
    "replacement": lambda h, new: [*h[:20], new, *h[21:]],
}


def assert_follows_the_change(start, edit, steps=90, most=1400):
    chain = Chain(start)
    for n in range(100, 100 + steps):
        chain.save(edit(chain.value, n))
        if n % 15 == 0:  # as a server does, which loads for each request
            chain.check()
            chain.link = chain.load()
    chain.check()
    assert chain.written / steps < most
    assert chain.link.size < 3 * len(json.dumps(EXACT.encode("k", chain.value)))


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("item", ITEMS)
@pytest.mark.parametrize("edit", LIST_EDITS)
def test_a_history(edit, item, copied):
    def step(history, n):
        return LIST_EDITS[edit](copy.deepcopy(history) if copied else history, ITEMS[item](n))

    assert_follows_the_change([ITEMS[item](n) for n in range(50)], step, steps=15)


def in_a_copy(change):
    def edit(value, n):
        change(value := copy.deepcopy(value), n)
        return value

    return edit


TEXTS = [text(n) for n in range(60)]
KEYS = {
    "str": str,
    "int": int,
    "float": lambda n: n / 2,
    "tuple": lambda n: ("a", n),
    "date": lambda n: dt.date.fromordinal(n + 1),
    "uuid": lambda n: UUID(int=n),
    "record": Slotted,
}
OTHER_EDITS = {
    "long window": (TEXTS, lambda h, n: [*h[1:], text(n)]),
    "text added to the last message": (
        [message(0), message(1)],
        lambda h, n: [h[0], {**h[1], "content": h[1]["content"] + text(n)}],
    ),
    "window and added text": (
        [message(n) for n in range(50)],
        lambda h, n: [*h[1:-1], {**h[-1], "content": h[-1]["content"] + "!"}, message(n)],
    ),
    "text before a text": ("".join(TEXTS), lambda old, n: text(n) + old),
    "text inside a text": ("".join(TEXTS), lambda old, n: old[:5000] + text(n) + old[5010:]),
    "window on a text": ("".join(TEXTS), lambda old, n: old[305:] + text(n)),
    "window on digits": (
        random.Random(0).choices(range(3), k=5000),
        lambda old, n: [*old[1:], n % 3],
    ),
    "sorting": (TEXTS, lambda h, n: sorted([*h[1:], text(n)], key=lambda each: each[5:])),
    "tuple": (tuple(TEXTS), lambda old, n: (*old[1:], text(n))),
    "deque": (deque(TEXTS, 60), in_a_copy(lambda queue, n: queue.append(text(n)))),
    "bytes": (b"x" * 20000, lambda old, n: old + text(n).encode()),
    "bytearray": (bytearray(20000), in_a_copy(lambda data, n: data.insert(n, 1))),
    "set": (set(TEXTS), lambda old, n: (old - {min(old)}) | {text(n)}),
    "frozenset": (frozenset(TEXTS), lambda old, n: old | {(n, text(n))}),
    "Counter": (Counter(TEXTS), in_a_copy(lambda counts, n: counts.update([TEXTS[n % 60]]))),
    "defaultdict": (defaultdict(list), in_a_copy(lambda d, n: d[n % 3].append(text(n)))),
    "least recently used": (
        OrderedDict(enumerate(TEXTS)),
        in_a_copy(lambda cache, n: cache.move_to_end(n * 7 % 60)),
    ),
    "entry at the front": (dict(enumerate(TEXTS)), lambda old, n: {n: text(n), **old}),
    "nine lists in a dict": (
        dict.fromkeys("abcdefghi", TEXTS[:9]),
        lambda old, n: {key: [*items, n] for key, items in old.items()},
    ),
    "deep inside": (
        {"a": [{"b": {"c": [{"d": {"e": TEXTS}}]}}]},
        in_a_copy(lambda value, n: value["a"][0]["b"]["c"][0]["d"]["e"].append(text(n))),
    ),
    "dataclass": (Task("t", TEXTS), lambda old, n: Task(n, [*old.notes, text(n)])),
    "slots": (Slotted(TEXTS), lambda old, n: replace(old, items=[text(n), *old.items])),
    "named tuple": (Pair(TEXTS, 0), lambda old, n: Pair([*old.left, text(n)], n)),
    "extra field": (Note(more=TEXTS), in_a_copy(lambda note, n: note.more.append(text(n)))),
    "many extra fields": (
        Note(**{f"field {-n}": n for n in range(600)}),
        lambda note, n: note.model_copy(update={f"new {n}": text(n)}),
    ),
    "private attribute": (Note(body=TEXTS), in_a_copy(lambda note, n: note._drafts.append(n))),
    "beside arrays": (
        [{"vector": numpy.arange(40)} for _ in range(50)],
        lambda old, n: [*old, text(n)],
    ),
    **{
        f"{name} keys": (
            {key(n): text(n) for n in range(60)},
            lambda old, n, key=key: {**dict(list(old.items())[1:]), key(n): text(n)},
        )
        for name, key in KEYS.items()
    },
}


@pytest.mark.parametrize("name", OTHER_EDITS)
def test_other_edits(name, monkeypatch):
    if "arrays" in name:  # which are the same only as themselves
        monkeypatch.setattr("codec.chain.same", lambda a, b: repr(a) == repr(b))
    assert_follows_the_change(*OTHER_EDITS[name])


def test_a_value_that_shrinks_does_not_keep_its_long_chain():
    assert_follows_the_change([text(n) for n in range(95)], lambda queue, n: queue[1:])


@pytest.mark.parametrize("edit", LIST_EDITS)
def test_the_items_that_stay_are_not_looked_into(edit, monkeypatch):
    chain, compared = Chain([message(n) for n in range(2000)]), []
    monkeypatch.setattr(diffs, "_unchanged", lambda *pair: compared.append(1) or same(*pair))
    monkeypatch.setattr(alignment.Alignment, "_add", counted(alignment.Alignment._add, compared))
    chain.save(LIST_EDITS[edit](chain.value, message(-1)))
    assert len(compared) < 12
    chain.check()


def counted(function, calls):
    return lambda *arguments: calls.append(1) or function(*arguments)


def test_an_array_that_was_changed_in_place_is_saved_when_its_holder_is_written():
    array = numpy.zeros(3)
    chain = Chain({"texts": TEXTS, "array": array})
    assert chain.save(chain.value) is None
    array[0] = 1
    chain.save(chain.value | {"n": 1})
    assert chain.load().value["array"][0] == 1
    chain.link = chain.load()
    chain.value["array"][1] = 2
    chain.save(chain.value)
    assert chain.load().value["array"].tolist() == [1, 2, 0]


def test_no_edit_leads_into_a_placeholder():
    class Local(BaseModel):
        texts: list[str]

    chain = Chain([*TEXTS, Local(texts=TEXTS), threading.Lock()], Coding(lenient=True))
    chain.save([*TEXTS, Local(texts=[*TEXTS, "more"]), chain.value[-1]])
    assert chain.load().value == [*TEXTS, Placeholder("Local"), Placeholder("lock")]


def test_parts_that_occur_many_times_are_edited_once():
    def pair(a, b):
        return [a, b]

    chain = Chain([text(0), doubled(pair)])
    chain.save([text(0), doubled(pair, 41)])
    large = list(range(1500))
    chain.save({"a": large, "b": large})
    large = chain.value["a"]
    chain.save({"a": large, "b": [*large, 1], "c": (more := list(range(1200))), "d": more})
    chain.save(chain.value | {"d": [0, *chain.value["d"]]})
    chain.check()


def test_reading_on_from_an_earlier_result_leaves_that_as_it_was():
    chain = Chain([message(n) for n in range(20)])
    base, before = chain.link, chains.data_of([("set", chain.changes[0].data)])
    kept = copy.deepcopy(before)
    chain.save([*chain.value, message(20)])
    chain.save([*chain.value[1:-1], {**chain.value[-1], "role": "tool"}])
    rows = [(change.operation, change.data) for change in chain.changes[1:]]
    after = chains.data_of(rows, before)
    assert (after, before) == (chain.value, kept) and after[0] is before[1]
    for end in (1, 2):
        link = chains.end_of(rows[:end], chain.changes[end], EXACT, base)
        assert link[:5] == chains.follow(chain.changes[: end + 1], EXACT)[:5]


def leaf(rng):
    texts = ["", "x" * 200, text(rng.randrange(9)), text(rng.randrange(9)).encode()]
    return rng.choice([0, 1, 1.0, True, -0.0, None, float("nan"), *texts, *texts])


def key(rng):
    return rng.choice([0, 1, True, 1.0, "a", "b", "__kind__", None, (1,), (True,), frozenset("ab")])


def grow(rng, depth):
    if depth == 0:
        return leaf(rng)
    items = [grow(rng, rng.randrange(depth)) for _ in range(rng.randrange(2, 7))]
    entries = {key(rng): item for item in items}
    return rng.choice(
        [
            *(items, items, entries, entries, tuple(items), deque(items, 8), OrderedDict(entries)),
            *(defaultdict(list, entries), {key(rng), text(0), text(1)}, bytearray(400)),
            *(Note(body=items, more=items[0]), Task(items), Slotted(entries), Pair(*items[:2])),
        ]
    )


def disturbed(rng, value):
    """A new value with one edit somewhere inside, which shares the rest with ``value``."""
    if rng.random() < 0.02:
        return grow(rng, 2)
    match value:
        case str() | bytes() | bytearray():
            start, stop = sorted(rng.randrange(len(value) + 1) for _ in range(2))
            return rng.choice([value + value[:9], value[:start] + value[:9] + value[stop:]])
        case Note():
            name = rng.choice(["body", "replies", "more"])
            return value.model_copy(update={name: disturbed(rng, getattr(value, name))})
        case Task():
            return replace(value, title=disturbed(rng, value.title))
        case Slotted():
            return Slotted(disturbed(rng, value.items))
        case Pair():
            return Pair(value.left, disturbed(rng, value.right))
        case set():
            return (value - {key(rng)}) | {key(rng)}
        case dict():
            keys = rearranged(rng, list(value), key(rng))
            entries = {each: value.get(each, 0) for each in keys}
            for each in rng.sample(keys, min(len(keys), rng.randrange(3))):
                entries[each] = disturbed(rng, entries[each])
            factory = [list] if isinstance(value, defaultdict) else []
            return type(value)(*factory, entries)
        case list() | tuple() | deque():
            items = rearranged(rng, list(value), grow(rng, 1))
            for at in rng.sample(range(len(items)), min(len(items), rng.randrange(3))):
                items[at] = disturbed(rng, items[at])
            return deque(items, 8) if isinstance(value, deque) else type(value)(items)
    return grow(rng, rng.randrange(2))


def rearranged(rng, items, new):
    at, action = rng.randrange(len(items) + 1), rng.randrange(8)
    if action < 2:
        items.insert(at, new if action or not items else items[0])
    elif action == 2:
        del items[at : at + 1]
    elif action == 3:
        rng.shuffle(items)
    return items


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_of_random_values_load_exactly(seed):
    rng, operations = random.Random(seed), []
    for _ in range(8):
        chain = Chain({"padding": "x" * 9000, "value": grow(rng, 3)})
        for _ in range(15):
            value = chain.value["value"]
            value = disturbed(rng, copy.deepcopy(value) if rng.random() < 0.2 else value)
            chain.save(chain.value | {"value": value})
            chain.check()
            if rng.random() < 0.2:
                chain.link = chain.load()
        operations += chain.operations
    assert operations.count("patch") > len(operations) / 2


def test_what_format_1_wrote_inside_the_default_of_a_new_field_loads():
    stored = {"__kind__": f"{__name__}:Note", "value": [{"body": "a"}, [], {"_drafts": []}, {}]}
    edits = [[[], "fields", {}, ["body"]], [["replies"], "update", {"k": 1}, []]]
    rows = [("set", json.dumps(stored).encode()), ("patch", json.dumps(edits).encode())]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Note.model_fields["replies"], "default", {"j": 0})
        note = EXACT.decode("k", chains.data_of(rows))
    assert frozen(note).replies == {"j": 0, "k": 1}
