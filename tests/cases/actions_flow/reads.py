"""Reads through aliases, branches, loops, closures and patterns."""

import contextlib
import sys
from enum import Enum, StrEnum, auto
from typing import Final

from typedburr import State, action
from typedburr.errors import UndeclaredReadError

QUERY: Final = "query"
PROFILE_KEYS = ("name", "email")
VERBOSE = False


class Key(str, Enum):
    QUERY = "query"
    DOCS = "docs"


class Slot(StrEnum):
    DRAFT = auto()


@action(reads=["query"], writes=[])
def every_spelling(state: State) -> State:
    print(state["query"], state.get("query"), "query" in state, state["__PRIOR_STEP"])
    print(state["docs"])  # E: undeclared-read
    print(state.get("docs", []))  # E: undeclared-read
    print("docs" not in state)  # E: undeclared-read
    print(f"{state['docs']!r:>10}")  # E: undeclared-read
    print(state.subset("query", "docs"))  # E: undeclared-read
    print(state.data["docs"])  # E: undeclared-read
    print(state.__getitem__("docs"))  # E: undeclared-read
    print("docs" in state.keys())  # E: undeclared-read
    return state


@action(reads=[QUERY, *PROFILE_KEYS], writes=[])
def keys_from_constants(state: State, field: str) -> State:
    print(state[Key.QUERY], state[Key.QUERY.value], state[field], state[f"{field}_id"])
    print({key: state[key] for key in PROFILE_KEYS})
    print(state[Key.DOCS])  # E: undeclared-read
    print(state[Slot.DRAFT])  # E: undeclared-read
    print(state[f"{QUERY}_id"])  # E: undeclared-read
    print([state[key] for key in (*PROFILE_KEYS, "phone")])  # E: undeclared-read
    if VERBOSE:
        print(state["trace"])  # E: undeclared-read
    return state


@action(reads=["query"], writes=[])
def whole_state(state: State) -> State:
    for key in state:
        print(key, state[key])
    print(state.get_all().get("docs"), dict(state).get("docs"), {**state}.get("docs"))
    print("{query}".format(**state), len(state))
    return state


@action(reads=[], writes=["draft", "log"])
def own_writes(state: State) -> State:
    drafted = state.update(draft="text").append(log="drafted")
    print(drafted["draft"])
    print(state["draft"])  # E: undeclared-read
    print(drafted["log"])  # E: undeclared-read
    return drafted


@action(reads=["query"], writes=[])
def aliases(state: State) -> State:
    current = state
    first, second = current, {"docs": []}
    print(second["docs"])
    print(first["docs"])  # E: undeclared-read
    if (view := state) is not None:
        print(view["docs"])  # E: undeclared-read
    return current


@action(reads=["addresses"], writes=[])
def shadowing(state: State, lookup) -> State:
    print([state["code"] for state in state["addresses"]])
    print(sorted(state["addresses"], key=lambda state: state["code"]))

    def label(state):
        return state["name"]

    print(label(lookup()))
    original = state
    for state in lookup():
        print(state["population"])
    with lookup() as state:
        print(state["population"])
    return original


@action(reads=["docs"], writes=["ranked"])
def closures(state: State) -> State:
    def score(doc):
        return doc.count(state["query"])  # E: undeclared-read

    docs = filter(lambda doc: doc not in state["seen"], state["docs"])  # E: undeclared-read
    return state.update(ranked=sorted(docs, key=score))


@action(reads=[], writes=["note", "size"])
def closure_rebinds(state: State) -> State:
    def note(text):
        nonlocal state
        state = state.update(note=text)

    note("started")
    return state.update(size=len(state["note"]))


@action(reads=[], writes=["draft", "final"])
def set_on_both_paths(state: State, short: bool) -> State:
    if short:
        state = state.update(draft="a")
    else:
        state = state.update(draft="abc")
    return state.update(final=state["draft"])


@action(reads=[], writes=["draft", "final"])
def set_on_one_path(state: State, short: bool) -> State:
    if short:
        state = state.update(draft="a")
    return state.update(final=state["draft"])  # E: undeclared-read


@action(reads=["turns"], writes=["summary", "final"])
def set_if_the_state_says_so(state: State) -> State:
    if state["turns"] > 3:
        state = state.update(summary="a")
    return state.update(final=state["summary"])  # E: undeclared-read


@action(reads=[], writes=["draft", "final"])
def set_and_read_under_one_condition(state: State, short: bool) -> State:
    if short:
        state = state.update(draft="a")
    print("thinking")
    if short:
        state = state.update(final=state["draft"])
    return state


@action(reads=["mode"], writes=["draft", "final"])
def set_for_each_mode(state: State) -> State:
    if state["mode"] == "short":
        state = state.update(draft="a")
    elif state["mode"] == "long":
        state = state.update(draft="abc")
    return state.update(final=state["draft"])


@action(reads=[], writes=["draft", "final"])
def set_or_exit(state: State, ready: bool) -> State:
    if ready:
        state = state.update(draft="a")
    else:
        sys.exit("not ready")
    return state.update(final=state["draft"])


@action(reads=[], writes=["attempt", "final"])
def set_in_a_loop(state: State) -> State:
    for attempt in range(3):
        if attempt:
            print(state["attempt"])
        state = state.update(attempt=attempt)
    return state.update(final=state["attempt"])


@action(reads=["docs"], writes=["total"])
def read_before_the_first_pass_sets_it(state: State) -> State:
    for doc in state["docs"]:
        state = state.update(total=state["total"] + len(doc))  # E: undeclared-read
    return state


@action(reads=[], writes=[])
def key_that_was_tested(state: State, cache: dict) -> State:
    key = "docs"
    if key not in cache:
        cache[key] = state[key]  # E: undeclared-read
    return state


@action(reads=["name"], writes=[])
def filtered_keys(state: State, wanted: set[str]) -> State:
    for key in ("name", "age"):
        if key in wanted:
            print(state[key])
    return state


@action(reads=["query"], writes=[])
def guarded(state: State) -> State:
    try:
        print(state["docs"])  # E: undeclared-read
    except KeyError:
        print(state["fallback"])  # E: undeclared-read
    finally:
        print(state["log"])  # E: undeclared-read
    with contextlib.suppress(UndeclaredReadError):
        print(state["docs"])
    return state


@action(reads=["kind"], writes=[])
def patterns(state: State) -> State:
    match state["kind"]:
        case "search":
            print(state["query"])  # E: undeclared-read
        case {"query": query}:
            print(query)
    match state:
        case {"docs": docs}:  # E: undeclared-read
            print(docs)
    return state


@action(reads=[], writes=[])
async def awaited(state: State, client) -> State:
    async with client.session(state["user"]) as session:  # E: undeclared-read
        async for row in session.rows(await client.embed(state["query"])):  # E: undeclared-read
            print(row["query"])
    return state
