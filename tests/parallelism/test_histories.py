"""Random nestings of children, through random failures, stops, answers, updates and restarts."""

import asyncio
import random
import threading
import uuid
from contextlib import aclosing, closing, suppress

import pytest

from parallelism.agents import Team, around, as_subgraph
from parallelism.test_resuming import Shelf
from typedburr import ApplicationBuilder, GraphBuilder, action
from typedburr.persistence import InMemoryPersister

traps, approved = [], []


def stumble():
    with suppress(IndexError):
        if traps.pop():
            raise ConnectionError


@action(reads=["n"], writes=["draft"])
def write(state, client):
    stumble()
    return state.update(draft=(state["n"], uuid.uuid4().hex))


@action(reads=["draft"], writes=["out"], waits=True)
def review(state, shown):
    assert shown == state["draft"], "the answer was for another draft"
    stumble()
    approved.append(shown)
    return state.update(out=shown)


def nested(layers, client):
    graph = GraphBuilder().with_actions(
        review, write=write.bind(client=client), rewrite=write.bind(client=None), recheck=review
    )
    graph.with_transitions(("write", "review"), ("review", "rewrite"), ("rewrite", "recheck"))
    inner = as_subgraph(graph.build())
    for layer in layers:
        inner = layer(inner)
    return inner


def advance(app, is_async, events):
    """Stop after so many events, if that is not ``None``."""

    async def awaited():
        async with aclosing(app.aevents()) as each:
            for _ in range(events):
                await anext(each, None)

    if events is None:
        asyncio.run(app.arun()) if is_async else app.run()
    elif is_async:
        asyncio.run(awaited())
    else:
        with closing(app.events()) as each:
            for _ in range(events):
                next(each, None)


def check(out, n, layers):
    if not layers:
        assert (out[0], approved.count(out)) == (n, 1)
    elif layers[-1] is around:
        check(out, n, layers[:-1])
    else:
        check(out[0], n, layers[:-1])
        check(out[1], n + 1, layers[:-1])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", [None, InMemoryPersister, Shelf])
def test_each_draft_that_comes_out_was_approved_as_it_was_shown(kind, seed):
    def built():
        builder = ApplicationBuilder().with_actions(top=nested(layers, client()))
        if store is None:
            return builder.with_state(n=0).with_entrypoint("top").build()
        builder.with_identifiers("app").with_state_persister(store)
        return builder.initialize_from(store, True, {"n": 0}, "top").build()

    chance = random.Random(seed)
    layers = chance.choices([around, Team], k=chance.randrange(4))
    store, client = kind and kind(), chance.choice([int, threading.Lock])
    app = built()
    for turn in range(60):
        is_calm = turn > 25
        traps[:] = [not is_calm and chance.random() < 0.15 for _ in range(4)]
        stop = None if is_calm else chance.choice([None, chance.randrange(1, 20)])
        with suppress(ConnectionError):
            advance(app, chance.random() < 0.3, stop)
        if not app.has_next_action():
            break
        if store is not None and chance.random() < 0.5:
            app = built()
        for request in app.requests:
            if is_calm or chance.random() < 0.6:
                app.answer(request.id, {"shown": request.state["draft"]})
        if not is_calm and chance.random() < 0.15:
            app.update_state(app.state.update(n=chance.randrange(2)))
    check(app.state["out"], app.state["n"], layers)
