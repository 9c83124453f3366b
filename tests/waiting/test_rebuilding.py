"""An application that is built anew for each call does what one that stays in memory does."""

import random

import pytest

from typedburr import ApplicationBuilder, GraphBuilder, action, on_error, subgraph, when
from typedburr.errors import InputError, StepLimitError
from typedburr.persistence import InMemoryPersister
from waiting.claims import OwnPersister

NAMES = ["start", "review", "pay", "handler"]
CALLS = {
    "run": lambda app, name: app.run(max_steps=5),
    "halt": lambda app, name: app.run(halt_before=[name], max_steps=5),
    "step": lambda app, name: app.step(),
    "answer": lambda app, name: [app.answer(r.id, {"ok": name != "start"}) for r in app.requests],
    "change what is shown": lambda app, name: app.update_state(app.state.increment(amount=1)),
    "change another key": lambda app, name: app.update_state(app.state.increment(note=1)),
    "reset": lambda app, name: app.reset_to_entrypoint(),
}


class Subclass(InMemoryPersister):
    def save(self, *record):
        super().save(*record)


class World:
    """A graph on a store. Step keys and request ids are noted by the order they first appear in."""

    def __init__(self, seed):
        rng, self.ran, self.failing, self._numbers = random.Random(seed), [], [], {}
        self.store = rng.choice([InMemoryPersister, Subclass, OwnPersister])()

        def work(state, *, __context):
            self._note(__context)
            return state.increment(count=1)

        def ask(state, ok: bool, *, __context):
            self._note(__context)
            return state.update(ok=ok)

        plain = action([], ["count"])(work)
        asks = action(["amount"], ["ok"], waits=True)(ask)
        overdue = action(["amount"], ["ok"], waits=True, timeout=1e-9)(ask)
        inner = GraphBuilder().with_actions(inner=plain, review=asks)
        inner = inner.with_transitions(("inner", "review")).build()
        nested = subgraph(inner, entrypoint="inner", reads=["amount"], writes=["ok"])
        review, handler = rng.choice([asks, asks, overdue, nested]), rng.choice([plain, asks])
        edges = [("start", "review"), ("review", "pay", when(ok=True)), ("review", "review")]
        edges += [("pay", "start"), ("handler", "pay"), ("review", "handler", on_error())]
        graph = GraphBuilder().with_actions(start=plain, review=review, pay=plain, handler=handler)
        self.graph = graph.with_transitions(*edges[: rng.choice([5, 6, 6])]).build()

    def _note(self, context):
        self.ran.append((context.action_name, self.number(context.step_key)))
        if context.action_name in self.failing:
            raise OSError

    def number(self, name):
        return self._numbers.setdefault(name, len(self._numbers))

    def build(self):
        builder = ApplicationBuilder().with_graph(self.graph).with_identifiers("a")
        builder.initialize_from(self.store, True, {"amount": 1}, "start")
        return builder.with_state_persister(self.store).build()

    def call(self, app, call, name, failing):
        self.failing = failing
        try:
            CALLS[call](app, name)
        except (OSError, InputError, StepLimitError) as error:
            self.ran.append(type(error))

    def seen(self, app):
        requests = [self.number(request.id) for request in app.requests]
        return app.state, app.get_next_action().name, app.sequence_id, requests, self.ran


@pytest.mark.parametrize("seed", range(40))
def test_building_anew_before_each_call_changes_nothing(seed):
    rng, kept, rebuilt = random.Random(seed), World(seed), World(seed)
    app, again = kept.build(), rebuilt.build()
    for call in rng.choices(list(CALLS), [3, 2, 1, 4, 1, 2, 1], k=16):
        arguments = call, rng.choice(NAMES), rng.sample(NAMES, rng.randrange(3))
        kept.call(app, *arguments)
        rebuilt.call(again, *arguments)
        again = rebuilt.build()
        assert rebuilt.seen(again) == kept.seen(app)
