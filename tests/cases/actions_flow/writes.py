"""Writes through chains, local dicts and the other methods of a State."""

import json
from collections import OrderedDict, defaultdict
from typing import TypedDict

from typedburr import State, action

DEFAULTS = {"answer": "", "sources": []}


class Outcome(TypedDict):
    answer: str
    cost: float


@action(reads=[], writes=["answer"])
def every_method(state: State) -> State:
    return (
        state.update(answer="a")
        .append(log="asked")  # E: undeclared-write
        .extend(sources=[])  # E: undeclared-write
        .increment(turns=1)  # E: undeclared-write
        .wipe(delete=["draft"])  # E: undeclared-write
        .merge(State({"cost": 1}))  # E: undeclared-write
    )


@action(reads=[], writes=["answer"])
def only_the_returned_state_counts(state: State, run_child) -> State:
    child = state.update(depth=1)
    return state.update(answer=run_child(child) + child["depth"])


@action(reads=[], writes=["answer"])
def name_reused(state: State, client) -> tuple[dict, State]:
    result = {"prompt": "hello"}
    result = client.post(json=result)
    result = {"answer": result["text"]}
    return result, state.update(**result)


@action(reads=[], writes=["answer"])
def bound_in_branches(state: State, cached: bool) -> State:
    if cached:
        result = {"answer": "a"}
    else:
        result = dict(answer="b", cost=1)
    return state.update(**result)  # E: undeclared-write


@action(reads=[], writes=["answer"])
def grown(state: State) -> State:
    result = {}
    result["answer"] = "a"
    same = result
    same.setdefault("cost", 0)
    return state.update(**result)  # E: undeclared-write


@action(reads=[], writes=["answer"])
def shrunk(state: State) -> State:
    result = {"answer": "a", "raw": "", "cost": 0, "debug": ""}
    print(result.pop("raw"))
    del result["cost"]
    return state.update(**{key: value for key, value in result.items() if key != "debug"})


@action(reads=[], writes=["answer"])
def shrunk_in_a_loop(state: State, client) -> State:
    for _ in range(3):
        result = {"answer": client.ask(), "score": client.score()}
        if result.pop("score") > 0.5:
            break
    return state.update(**result)


@action(reads=[], writes=["answer"])
def filtered_by_prefix(state: State) -> State:
    result = {"answer": "a", "_raw": ""}
    return state.update(**{k: v for k, v in result.items() if not k.startswith("_")})


@action(reads=[], writes=["answer"])
def removed_if_present(state: State, debug: bool) -> State:
    result = {"answer": "a"}
    if debug:
        result["trace"] = "b"
    print(result)
    if debug:
        del result["trace"]
    return state.update(**result)


@action(reads=[], writes=["answer"])
def error_is_not_written(state: State, client) -> tuple[dict, State]:
    try:
        result, ok = {"answer": client.ask()}, True
    except TimeoutError:
        result, ok = {"error": "timeout"}, False
    if not ok:
        return result, state
    return result, state.update(**result)


@action(reads=[], writes=["answer"])
def error_under_one_condition(state: State, client) -> tuple[dict, State]:
    response = client.ask()
    result = {"answer": response.text} if response.ok else {"error": response.status}
    return result, state.update(**result) if response.ok else state


@action(reads=[], writes=["answer"])
def merged_dicts(state: State, fast: bool) -> State:
    if fast:
        return state.update(**{**DEFAULTS, "answer": "a"})  # E: undeclared-write
    return state.update(**({"answer": "a"} | {"cost": 1}))  # E: undeclared-write


@action(reads=[], writes=["answer"])
def other_dicts(state: State, kind: int) -> State:
    if kind == 1:
        return state.update(**Outcome(answer="a", cost=1))  # E: undeclared-write
    if kind == 2:
        return state.update(**dict.fromkeys(["answer", "cost"]))  # E: undeclared-write
    if kind == 3:
        return state.update(**OrderedDict(answer="a", cost=1))  # E: undeclared-write
    return state.update(**dict(zip(("answer", "cost"), ("a", 1))))  # E: undeclared-write


@action(reads=[], writes=["answer", "cost"])
def unknown_keys(state: State, text: str) -> State:
    return state.update(**json.loads(text))


@action(reads=[], writes=["answer", "cost"])
def filled_elsewhere(state: State, fill) -> State:
    result = {"answer": "a"}
    fill(result)
    return state.update(**result)


@action(reads=[], writes=["answer", "cost"])
def filled_through_an_alias(state: State, first: bool) -> State:
    result, spare = {"answer": "a"}, {}
    target = result if first else spare
    target["cost"] = 1
    return state.update(**result)


@action(reads=[], writes=["answer", "cost"])
def filled_in_a_thread(state: State, pool) -> State:
    result = {"answer": "a"}

    def price():
        result["cost"] = 1

    pool.submit(price).result()
    return state.update(**result)


@action(reads=[], writes=["even", "odd"])
def grouped(state: State, numbers: list[int]) -> State:
    groups = defaultdict(list)
    for number in numbers:
        groups["odd" if number % 2 else "even"].append(number)
    return state.update(**groups)


@action(reads=[], writes=["answer", "error", "tries"])
def conditional_writes(state: State, client) -> State:
    while True:
        try:
            return state.update(answer=client.ask())
        except TimeoutError:
            state = state.increment(tries=1)
        except ValueError as error:
            state = state.update(error=str(error))
            break
    return state


@action(reads=[], writes=["answer", "closed"])
def written_in_finally(state: State, client) -> State:
    try:
        state = state.update(answer=client.ask())
    finally:
        state = state.update(closed=True)
    return state


@action(
    reads=[],
    writes=[
        "answer",
        "cost",  # E: missing-write
    ],
)
def forgets_a_key(state: State) -> tuple[dict, State]:
    result = {"answer": "a"}
    print(json.dumps(result), state)
    return {"cost": 1}, state.update(**result)


@action(reads=[], writes=["answer"])
def not_written_yet(state: State) -> State:
    raise NotImplementedError


@action(reads=[], writes=["answer"])
def placeholder(state: State): ...


@action(reads=[], writes=["draft", "notes"])
def cleans_up(state: State, everything: bool) -> State:
    return state.wipe(keep=["user"]) if everything else state.wipe(delete=["draft"])


@action(reads=["query"], writes=["answer"])
def fresh_state(state: State) -> State:
    return State({"query": state["query"], "answer": "a"})


@action(reads=[], writes=["answer", "log"])
def dropped(state: State, lines: list[str]) -> State:
    state.update(answer="a").append(log="b")  # E: discarded-update
    for line in lines:
        state.append(log=line)  # E: discarded-update
    state.wipe(delete=["log"])  # E: discarded-update
    [state.append(log=line) for line in lines]  # E: discarded-update
    lines and state.extend(log=lines)  # E: discarded-update
    state.update(answer="b") if lines else None  # E: discarded-update
    _ = state.update(answer="on purpose")
    lines.append("a list is changed in place")
    return state.update(answer="a").append(log="b")


@action(reads=[], writes=["answer"])
def previews_under_a_flag(state: State, preview: bool) -> State:
    draft = state.update(answer="a")
    if preview:
        draft = draft.update(marker="shown only")
    if preview:
        print(draft)
        return state.update(answer="")
    return draft


@action(reads=[], writes=["answer"])
def repeats_a_flag_to_no_effect(state: State, verbose: bool) -> State:
    if verbose:
        state = state.update(trace="a")  # E: undeclared-write
    if verbose:
        print("traced")
    return state.update(answer="a")


PRESET = {"answer": "a"}


def configure() -> None:
    settings = PRESET
    settings["log"] = []


@action(reads=[], writes=["answer", "log"])
def writes_a_global_that_is_filled_elsewhere(state: State) -> State:
    return state.update(**PRESET)
