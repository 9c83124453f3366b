"""Requests and events from children, however those run: threads, asyncio, processes and Ray."""

import asyncio
from contextlib import aclosing, closing

import pytest

from parallelism.agents import Desk, Team, around, as_subgraph, researcher, researchers
from parallelism.kit import Fan, slow
from typedburr.errors import InputError, RequestError
from typedburr.events import Item, StepFailed, StepFinished, StepStarted, Waiting


@pytest.fixture(params=["in memory", "saved"])
def store(request):
    return request.getfixturevalue("persister") if request.param == "saved" else None


def nested(**options):
    return around(Team(as_subgraph(researcher(**options))), "team")


def test_siblings_run_on_and_the_draft_that_was_shown_is_the_one_approved(backend, store, diary):
    desk = Desk(backend, researchers, range(4), store)
    stopped_at, result, _ = desk.run(diary=diary, tone="dry")
    assert (stopped_at.name, result) == ("fan", None)
    first, second = desk.app.requests
    assert [(each.action, each.path) for each in (first, second)] == [
        ("review", (("fan", 1),)),
        ("review", (("fan", 3),)),
    ]
    assert (list(first.state), first.schema["required"]) == (["draft"], ["approved"])
    assert {"publish 0", "publish 2"} < diary.events().keys()
    diary.forget()

    desk.app.answer(first.id, {"approved": "yes"})
    desk.run(diary=diary, tone="another")
    assert (desk.app.requests, diary.events()) == ([second], {"publish 1": 1})

    desk.app.answer(second.id, {"approved": "false"})
    outs = desk.run(diary=diary)[2]["outs"]
    assert (outs[1], outs[3], outs[0][:3]) == (first.state["draft"], "discarded", "dry")
    assert (desk.app.requests, diary.events()) == ([], {"publish 1": 1})


def test_an_answer_is_validated_and_counts_once_at_any_depth(backend, store, diary):
    desk = Desk(backend, nested, [0, 2], store)
    desk.run(diary=diary)
    first, second = desk.app.requests
    assert second.path == (("fan", 1), ("SubGraph", 0), ("team", 1), ("SubGraph", 0))
    for wrong in {}, {"approved": "maybe"}, {"approved": True, "verdict": {"stars": 9}}:
        with pytest.raises(InputError):
            desk.app.answer(first.id, wrong)
    diary.forget()
    for request in first, second:
        desk.app.answer(request.id, {"approved": True, "verdict": {"stars": 3}})
    with pytest.raises(RequestError):
        desk.app.answer(first.id, {"approved": False})
    outs = desk.run(diary=diary)[2]["outs"]
    assert [team[1] for team in outs] == [first.state["draft"], second.state["draft"]]
    assert diary.events() == {"publish 1": 1, "publish 3": 1}


def test_an_answer_outlasts_a_failure_after_it(backend, store, diary):
    desk = Desk(backend, nested, [0], store)
    desk.run(diary=diary)
    [request] = desk.app.requests
    desk.app.answer(request.id, {"approved": True})
    diary.set_trap("publish 1")
    with pytest.raises(ConnectionError):
        desk.run(diary=diary)
    diary.forget()
    assert desk.app.requests == []
    assert desk.run(diary=diary)[2]["outs"][0][1] == request.state["draft"]
    assert diary.events() == {"publish 1": 1}


def test_a_change_to_what_the_parent_reads_withdraws_its_childrens_requests(backend, store, diary):
    desk = Desk(backend, researchers, [1], store)
    desk.run(diary=diary)
    [old] = desk.app.requests
    desk.app.answer(old.id, {"approved": True})
    app = desk.app
    app.update_state(app.state.update(ns=[1, 2]))
    desk.run(diary=diary)
    [new] = desk.app.requests
    assert new.id != old.id
    assert "publish 1" not in diary.events()


def story(events, path):
    return [
        each.item if type(each) is Item else (type(each), each.action, each.sequence_id)
        for each in events
        if each.path == path
    ]


def test_each_childs_events_come_in_order_within_the_parents_step(backend, store, diary):
    desk = Desk(backend, nested, [0, 2], store)
    events = desk.events(diary=diary)
    assert events[0] == StepStarted("fan", 0, ())
    for index, member, n in [(0, 0, 0), (0, 1, 1), (1, 0, 2), (1, 1, 3)]:
        path = ("fan", index), ("SubGraph", 0), ("team", member), ("SubGraph", 0)
        ending = [(StepStarted, "publish", 1), (StepFinished, "publish", 1)]
        assert story(events, path) == [
            (StepStarted, "write", 0),
            *(f"{n}{letter}" for letter in "abc"),
            (StepFinished, "write", 0),
            *([(Waiting, "review", 1)] if n % 2 else ending),
        ]
    assert [each.request for each in events[-2:]] == desk.app.requests
    written = next(e for e in events if type(e) is StepFinished and e.action == "write")
    assert (written.result, sorted(written.state)) == ({"tone": "plain"}, ["draft", "n"])

    for request in desk.app.requests:
        desk.app.answer(request.id, {"approved": False})
    *later, last = desk.events(diary=diary)
    assert {each.action for each in later} == {"fan", "SubGraph", "team", "review", "discard"}
    assert (type(last), last.path, last.state["outs"][0][1]) == (StepFinished, (), "discarded")


def test_a_failure_is_an_event_at_each_depth_and_is_then_raised(backend, diary):
    diary.set_trap("publish 0")
    events = []
    with pytest.raises(ConnectionError):
        Desk(backend, lambda **options: as_subgraph(researcher(**options)), [0]).events(
            events, diary=diary
        )
    failures = [each for each in events if type(each) is StepFailed]
    assert [(each.action, len(each.path)) for each in failures] == [
        ("publish", 2),
        ("SubGraph", 1),
        ("fan", 0),
    ]
    assert {type(each.error) for each in failures} == {ConnectionError}


def test_closing_the_events_leaves_nothing_running_and_starts_few_more(backend, diary):
    app = backend.parent(Fan(slow, 2), range(100)).build()

    async def read():
        async with aclosing(app.aevents(inputs={"diary": diary})) as events:
            async for event in events:
                if type(event) is StepFinished:
                    break

    if backend.is_async:
        asyncio.run(read())
    else:
        with closing(app.events(inputs={"diary": diary})) as events:
            next(each for each in events if type(each) is StepFinished)
    begun = {each.split()[1] for each in diary.events() if each.startswith("start")}
    assert len(begun) < 10
    assert all(f"end {n}" in diary.events() for n in begun)
    assert "outs" not in app.state
