"""Values from the state that are changed in place, and copies that may be."""

import copy
import heapq
import random

from typedburr import State, action


@action(reads=["log", "profile", "seen"], writes=[])
def directly(state: State) -> State:
    state["log"].append("a")  # E: state-mutation
    state["log"].sort(key=len)  # E: state-mutation
    state["profile"]["name"] = "a"  # E: state-mutation
    state["profile"]["visits"] += 1  # E: state-mutation
    del state["profile"]["name"]  # E: state-mutation
    state["profile"].setdefault("tags", [])  # E: state-mutation
    state.get("seen", set()).add("a")  # E: state-mutation
    print(state["log"].pop())  # E: state-mutation
    heapq.heappush(state["log"], "a")  # E: state-mutation
    random.shuffle(state["log"])  # E: state-mutation
    return state


@action(reads=["log", "profile"], writes=[])
def through_aliases(state: State) -> State:
    log = state.get("log") or []
    log += ["a"]  # E: state-mutation
    for entry in state["log"]:
        entry["seen"] = True  # E: state-mutation
    for index, entry in enumerate(reversed(state["log"])):
        entry.update(index=index)  # E: state-mutation
    for name, values in state["profile"].items():
        values.append(name)  # E: state-mutation
    return state


@action(reads=["log", "profile"], writes=[])
def through_shallow_copies(state: State) -> State:
    list(state["log"])[0]["seen"] = True  # E: state-mutation
    state["log"][-3:][0]["seen"] = True  # E: state-mutation
    dict(state["profile"])["tags"].append("a")  # E: state-mutation
    {**state["profile"]}["tags"].append("a")  # E: state-mutation
    copy.copy(state["profile"])["tags"].append("a")  # E: state-mutation
    [entry for entry in state["log"] if entry][0].clear()  # E: state-mutation
    max(state["log"], key=len)["best"] = True  # E: state-mutation
    profile = state["profile"].copy()
    profile["name"] = "a"
    profile["tags"].append("a")  # E: state-mutation
    return state


@action(reads=["log", "profile"], writes=["log", "profile"])
def copies_are_free(state: State) -> State:
    log = state["log"][:]
    log.append({})
    log[-1]["seen"] = True
    log.sort(key=len)
    profile = dict(state["profile"])
    profile["tags"] = list(profile["tags"])
    profile["tags"].append("a")
    copy.deepcopy(state["profile"])["tags"].append("a")
    state.get_all()["log"].append("a")
    for entry in [dict(entry) for entry in state["log"]]:
        entry["seen"] = True
    return state.update(log=log, profile=profile)


@action(reads=["log", "profile"], writes=[])
def replaces_an_item_first(state: State, index: int, name: str) -> State:
    log = list(state["log"])
    log[index] = dict(log[index])
    log[index]["seen"] = True
    profile = state["profile"].copy()
    profile[name] = []
    profile[name].append("a")
    other = state["profile"].copy()
    other.update(tags=[])
    other["tags"].append("a")
    return state


@action(reads=["log"], writes=[])
def edits_only_the_new_item(state: State) -> State:
    log = state["log"] + [{"role": "user"}]
    log[-1]["content"] = "a"
    prompt = [{"role": "system"}, *state["log"]]
    prompt[0]["content"] = "a"
    return state


@action(reads=["log"], writes=[])
def copies_when_it_will_edit(state: State, trim: bool) -> State:
    log = state["log"]
    if trim:
        log = list(log)
    if trim:
        log.pop()
    return state


@action(reads=["log"], writes=[])
def fills_only_the_default(state: State) -> State:
    log = state.get("log")
    is_new = log is None
    if is_new:
        log = []
    if is_new:
        log.append("started")
    return state


@action(reads=["count", "text", "when", "table", "path"], writes=["count", "text"])
def not_in_place(state: State) -> State:
    count, text = state["count"], state["text"]
    count += 1
    text += "!"
    words = state["text"].split()
    words.append("a")
    later = state["when"].add(days=1)
    columns = state["table"][["a", "b"]]
    columns["c"] = later
    rows = state["table"].loc[words]
    rows["c"] = 1
    return state.update(count=count, text=text)


@action(reads=[], writes=["log"])
def edits_before_writing(state: State) -> State:
    log = []
    log.append("a")
    return state.update(log=log)
