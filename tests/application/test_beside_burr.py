"""Well-declared applications give the same actions, results and states here as on Apache Burr."""

import asyncio
import random
from types import SimpleNamespace

import burr.core
import pytest
from burr.core.action import Input, SingleStepAction
from burr.integrations.pydantic import PydanticTypingSystem
from pydantic import BaseModel

import typedburr

BURR = SimpleNamespace(
    **{name: getattr(burr.core, name) for name in burr.core.__all__},
    Input=Input,
    SingleStepAction=SingleStepAction,
    PydanticTypingSystem=PydanticTypingSystem,
)


def shown(step):
    if step is None:
        return None
    act, result, state = step
    values = {key: state[key] for key in state if not key.startswith("__")}
    return act and act.name, result, values, state.get("__PRIOR_STEP"), state.get("__SEQUENCE_ID")


async def collected(steps):
    return [step async for step in steps]


def call(app, method, **options):
    """All that a caller sees of one call of a running method."""
    outcome = getattr(app, method)(**options)
    if method == "aiterate":
        outcome = collected(outcome)
    if method.startswith("a"):
        outcome = asyncio.run(outcome)
    steps = list(outcome) if method.endswith("iterate") else [outcome]
    upcoming = app.get_next_action()
    return list(map(shown, steps)), upcoming and upcoming.name, app.sequence_id


def chat(lib):
    @lib.action(reads=["prompt"], writes=["history", "mode"], tags=["routing"])
    def route(state):
        mode = "sum" if state["prompt"][0].isdigit() else "echo"
        return {"mode": mode}, state.append(history={"user": state["prompt"]}).update(mode=mode)

    @lib.action(reads=["prompt"], writes=["reply"], tags=["answer"])
    def echo(state, prefix, suffix="."):
        return state.update(reply=prefix + state["prompt"] + suffix)

    class Sum(lib.Action):
        reads = ["prompt"]
        writes = ["reply"]
        tags = ["answer"]

        def run(self, state):
            return {"reply": str(sum(map(int, state["prompt"].split())))}

        def update(self, result, state):
            return state.update(**result)

    @lib.action(reads=["reply", "history", "turns"], writes=["history", "turns", "prompt"])
    def remember(state):
        state = state.extend(history=[{"bot": state["reply"]}]).increment(turns=1)
        return state.update(prompt="")

    graph = (
        lib.GraphBuilder()
        .with_actions(route, remember, echo=echo.bind(prefix="> "), sum=Sum())
        .with_transitions(
            ("route", "sum", lib.when(mode="sum")),
            ("route", "echo", lib.default),
            (["sum", "echo"], "remember"),
        )
        .build()
    )
    app = (
        lib.ApplicationBuilder()
        .with_graph(graph)
        .with_actions(ask=lib.Input("prompt"), done=lib.Result("history", "turns"))
        .with_transitions(
            ("ask", "route"), ("remember", "ask", lib.expr("turns < 3")), ("remember", "done")
        )
        .with_state(history=[], turns=0)
        .with_entrypoint("ask")
        .build()
    )
    yield call(app, "run", halt_before=["ask"], inputs={"prompt": "Hi", "suffix": "!"})
    yield call(app, "iterate", halt_after=["@tag:answer"], inputs={"prompt": "1 2"})
    app.update_state(app.state.update(reply="three"))
    yield call(app, "step")
    yield call(app, "arun", halt_after=["done"], inputs={"prompt": "Bye"})
    yield call(app, "run", halt_after=["done"])
    app.reset_to_entrypoint()
    yield call(app, "astep", inputs={"prompt": "Again"})


class Note(BaseModel):
    text: str


class Notes(BaseModel):
    notes: list[Note] = []
    total: int = 0


def typed(lib):
    @lib.action.pydantic(reads=["notes"], writes=["notes"])
    def write(state: Notes, text: str) -> Notes:
        state.notes.append(Note(text=text))
        return state

    @lib.action(reads=["notes"], writes=["total"])
    def measure(state):
        return state.update(total=sum(len(note.text) for note in state["notes"]))

    app = (
        lib.ApplicationBuilder()
        .with_typing(lib.PydanticTypingSystem(Notes))
        .with_state(Notes())
        .with_actions(write, measure)
        .with_transitions(("write", "measure"), ("measure", "write", lib.when(total__lt=5)))
        .with_entrypoint("write")
        .with_identifiers(app_id="notes", sequence_id=10)
        .build()
    )
    yield call(app, "run", halt_after=["measure"], inputs={"text": "one"})
    yield call(app, "run", halt_after=["measure"], inputs={"text": "two"})
    yield app.state.data, app.uid


@pytest.mark.parametrize("story", [chat, typed])
def test_written_applications_agree(story):
    assert list(story(typedburr)) == list(story(BURR))


NUMBERS = ["a", "b", "c"]


class Numbers(BaseModel):
    a: int
    b: int
    c: int
    log: list[int]
    clock: int


def random_action(lib, rng, may_be_async):
    source, target = rng.choice(NUMBERS), rng.choice(NUMBERS)
    verb = rng.choice(["update", "increment", "append", "extend"])
    target = "log" if verb in ("append", "extend") else target
    keys = list(dict.fromkeys([source, target, "clock"])), [target, "clock"]
    tags = [rng.choice(["even", "odd"])]

    def compute(state, amount):
        return {"value": (state[source] * 3 + amount) % 7}

    def store(result, state):
        value = [result["value"]] * 2 if verb == "extend" else result["value"]
        return getattr(state, verb)(**{target: value}).increment(clock=1)

    def plain(state, amount):
        return store(compute(state, amount), state)

    def with_result(state, amount, extra=1):
        result = compute(state, amount + extra)
        return result, store(result, state)

    async def awaited(state, amount):
        return with_result(state, amount)

    def model_style(state: Numbers, amount: int) -> Numbers:
        value = getattr(state, source) + amount
        setattr(state, target, [*state.log, value] if target == "log" else value % 7)
        state.clock += 1
        return state

    members = {"reads": keys[0], "writes": keys[1], "tags": tags, "inputs": ["amount"]}
    members["update"] = staticmethod(store)
    in_two = {**members, "run": staticmethod(compute)}
    in_one = {**members, "run_and_update": staticmethod(with_result)}
    choices = [
        lib.action(*keys, tags=tags)(plain),
        lib.action(*keys, tags=tags)(with_result),
        lib.action(*keys, tags=tags)(with_result).bind(extra=3),
        lib.action.pydantic(*keys, tags=tags)(model_style),
        type("InTwo", (lib.Action,), in_two)(),
        type("InOne", (lib.SingleStepAction,), in_one)(),
    ]
    return rng.choice(choices + [lib.action(*keys, tags=tags)(awaited)] * may_be_async)


def random_condition(lib, rng, depth=2):
    key, other, number = rng.choice(NUMBERS), rng.choice(NUMBERS), rng.randrange(7)
    if depth and rng.random() < 0.4:
        left, right = (random_condition(lib, rng, depth - 1) for _ in range(2))
        return rng.choice([left & right, left | right, ~left])
    operator = rng.choice(["eq", "ne", "lt", "lte", "gt", "gte"])
    return rng.choice(
        [
            lib.when(**{f"{key}__{operator}": number}),
            lib.when(**{f"{key}__{rng.choice(['in', 'notin'])}": [number, 1, 2]}),
            lib.when(log__contains=number),
            lib.expr(f"{key} + {other} > {number} or len(log) == 2"),
            lib.Condition.lmda(lambda state: state[key] % 2 == 0, [key]),
        ]
    )


def random_story(lib, seed):
    rng = random.Random(seed)
    is_async = rng.random() < 0.3
    actions = {f"step_{n}": random_action(lib, rng, is_async) for n in range(rng.randint(1, 5))}
    names = list(actions)
    in_time = lib.when(clock__lt=20)  # so that every run ends
    edges = [
        (name, rng.choice(names), in_time & random_condition(lib, rng))
        for name in names
        for _ in range(rng.randint(0, 2))
    ]
    edges += [(name, rng.choice(names), in_time) for name in names if rng.random() < 0.8]
    app = (
        lib.ApplicationBuilder()
        .with_actions(**actions, done=lib.Result(*NUMBERS, "log"))
        .with_transitions(*edges, (names, "done"))
        .with_state(**{key: rng.randrange(7) for key in NUMBERS}, log=[], clock=0)
        .with_entrypoint(names[0])
        .build()
    )
    halts = [
        *names,
        "done",
        *sorted({f"@tag:{t}" for each in app.graph.actions for t in each.tags}),
    ]
    while app.has_next_action():
        method = rng.choice(["step", "iterate", "run"])
        options = {"inputs": {"amount": rng.randrange(5)}}
        if method != "step":
            options["halt_before"] = rng.sample(halts, rng.randint(0, 1))
            options["halt_after"] = rng.sample(halts, rng.randint(0, 1))
        yield call(app, f"a{method}" if is_async or rng.random() < 0.2 else method, **options)


@pytest.mark.parametrize("seed", range(80))
def test_random_applications_agree(seed):
    ours = list(random_story(typedburr, seed))
    assert ours == list(random_story(BURR, seed))
    assert ours[-1][0][-1][0] == "done"
