from parts import *

from typedburr import Migration, subgraph
from typedburr.parallelism import (
    MapStates,
    RunnableGraph,
    SubGraphTask,
    TaskBasedParallelAction,
    map_reduce_action,
)


def desk(*edges, first="child"):
    return ApplicationBuilder().with_state(Desk()).with_transitions(*edges).with_entrypoint(first)


def the_child_always_writes_it():
    child = subgraph(always, "look", model=Research, writes=TELL)
    desk(("child", "report")).with_actions(report, child=child).build()


def the_parent_asks():
    child = subgraph(sometimes, "look", model=Research, writes=TELL)
    desk(("child", "report", when(notes__isnot=None))).with_actions(report, child=child).build()


def the_parent_gives_it():
    child = subgraph(graph_of(search=search), "search", model=Research, reads=ASK)
    builder = desk(("ask", "child"), first="ask").with_actions(ask, child=child)
    builder.with_migrations(Migration(actions={"question": "ask"})).build()


def an_unknown_child(graph, keys):
    desk(("child", "report")).with_actions(report, child=subgraph(graph, "a", writes=TELL)).build()
    alone(subgraph(graph, "a")).run(inputs={"anything": 1})
    subgraph(graph_of(measure=measure), "measure", reads=keys)


def types_that_fit():
    alone(subgraph(always, "look", model=Research, reads=ASK, writes={"scores": "hits"}))


async def running(request):
    alone(subgraph(always, "look")).run(inputs={"depth": 2})
    alone(subgraph(graph_of(sign=sign), "sign")).run(inputs={"signer": ""})
    await alone(subgraph(graph_of(fetch=fetch), "fetch")).arun()
    waiting = alone(subgraph(graph_of(approve=approve), "approve"))
    waiting.run()
    waiting.answer(request.id, {"approved": True})


class Lengths(MapStates):
    reads, writes = ["question"], ["rounds"]

    def action(self, state, inputs):
        return measure

    def states(self, state, context, inputs):
        for word in state["question"].split(inputs["separator"]):
            yield state.update(word=word)

    def reduce(self, state, states):
        for each in states:
            print(each["question"], each["word"], each.update(mine=1)["mine"])
            print(each.get("error"), "retries" in each and each["retries"])
            state = state.increment(rounds=each["length"])
        return state


class FromTheInputs(Lengths):
    def states(self, state, context, inputs):
        yield state.update(**inputs)

    def reduce(self, state, states):
        return state.update(rounds=sum(each["anything"] for each in states))


class OfAnyAction(Lengths):
    def action(self, state, inputs):
        return inputs["action"]

    def reduce(self, state, states):
        return state.update(rounds=sum(each["anything"] for each in states))


def parallel():
    alone(Lengths()).run(inputs={"separator": ",", "unit": "cm"})
    alone(FromTheInputs()).run(inputs={"anything": 1})
    alone(OfAnyAction()).run(inputs={"anything": 1})


class Tasks(TaskBasedParallelAction):
    reads, writes = [], ["notes"]

    def tasks(self, state, context, inputs):
        graph = RunnableGraph(always, "look", ["summarize"])
        yield SubGraphTask(graph, inputs, State({"topic": "tea"}))

    def reduce(self, state, states):
        return state.update(notes=[each["summary"] for each in states])


def words(state, context, inputs):
    return [state.update(word=word) for word in inputs["words"]]


def total(state, states):
    return state.update(rounds=sum(each["length"] for each in states))


def without_a_map(other):
    alone(Tasks()).run(inputs={"depth": 1})
    lengths = map_reduce_action(measure, words, total, [], ["rounds"], ["words"])
    alone(lengths).run(inputs={"words": [], "unit": "cm"})
    alone(map_reduce_action(measure, other, total, [], ["rounds"])).run(inputs={"anything": 1})


def what_a_parent_action_requires_is_set_and_readable():
    def count(state, states):
        return state.update(rounds=len(state["question"]))

    child = subgraph(graph_of(search=search), "search", reads=ASK, requires=["question"])
    fan = map_reduce_action(measure, [], count, [], ["rounds"], requires=["question"])
    edges = ("ask", "child"), ("child", "fan")
    desk(*edges, first="ask").with_actions(ask, child=child, fan=fan).build()
