"""Parallel actions, written for Apache Burr. The children have keys of their own."""

from burr.core import State, action
from burr.core.parallelism import MapActions, MapStates, map_reduce_action


@action(reads=["topic"], writes=["poem"])
def write_poem(state: State) -> State:
    return state.update(poem=state["topic"])


class Poems(MapStates):
    reads = ["topics"]
    writes = ["poems"]

    def action(self, state, inputs):
        return write_poem

    def states(self, state, context, inputs):
        for topic in state["topics"]:
            yield state.update(topic=topic).wipe(delete=["topics"])

    def reduce(self, state, states):
        for child in states:
            state = state.append(poems=child["poem"])
        return state


class Drafts(MapActions):
    @property
    def reads(self):
        return ["topic"]

    @property
    def writes(self):
        return ["poems", "best"]  # E: missing-write

    def actions(self, state, context, inputs):
        for _ in range(state["copies"]):  # E: undeclared-read
            yield write_poem

    def state(self, state, inputs):
        return state.update(best=None)

    async def reduce(self, state, states):
        poems = [state["poem"] async for state in states]
        return state.update(poems=poems, count=len(poems))  # E: undeclared-write


def each_topic(state, context, inputs):
    for topic in state["topics"]:
        yield state.update(topic=topic, style=state["style"])  # E: undeclared-read


def collect(state, states):
    return state.extend(poems=[child["poem"] for child in states])


by_keyword = map_reduce_action(
    action=write_poem,
    state=each_topic,
    reducer=collect,
    reads=["topics"],
    writes=["poems"],
    inputs=[],
)
by_position = map_reduce_action(write_poem, each_topic, collect, ["topics"], ["poems"], [])
