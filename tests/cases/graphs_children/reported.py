from parts import *

from typedburr import subgraph
from typedburr.parallelism import (
    MapActions,
    MapStates,
    RunnableGraph,
    SubGraphTask,
    TaskBasedParallelAction,
    map_reduce_action,
)


def desk(*edges, first="child"):
    return ApplicationBuilder().with_state(Desk()).with_transitions(*edges).with_entrypoint(first)


def the_child_may_not_write_it():
    child = subgraph(sometimes, "look", model=Research, writes=TELL)
    desk(("child", "report")).with_actions(report, child=child).build()  # E: unmet-requirement


def the_child_halts_before_it_writes():
    child = subgraph(always, "look", model=Research, writes=TELL, halt_after=["look"])
    desk(("child", "report")).with_actions(report, child=child).build()  # E: unmet-requirement


def the_child_is_not_given_it():
    graph = GraphBuilder().with_actions(search).build()  # E: unmet-requirement
    return subgraph(graph, "search", model=Research)


def the_parent_has_none_to_give():
    graph = GraphBuilder().with_actions(search).build()  # E: unmet-requirement
    desk().with_actions(child=subgraph(graph, "search", model=Research, reads=ASK)).build()


def through_two_levels():
    inner = GraphBuilder().with_actions(search).build()  # E: unmet-requirement
    middle = graph_of(inner=subgraph(inner, "search", reads=["topic"]))
    desk().with_actions(child=subgraph(middle, "inner", reads=ASK)).build()


def wrong_names():
    subgraph(always, "look", halt_after=["sumarize"])  # E: unknown-action
    one = subgraph(always, "look", model=Research, writes={"notes": "sumary"})  # E: unknown-key
    graph = graph_of(measure=measure)
    two = subgraph(graph, "measure", reads={"notes": "word"}, writes=["rounds"])  # E: unknown-key
    desk(("child", "two")).with_actions(child=one, two=two).build()


def wrong_types():
    child = subgraph(always, "look", model=Research, writes={"scores": "words"})  # E: state-type
    desk().with_actions(child=child).build()


def a_key_that_the_child_is_not_given():
    graph = GraphBuilder().with_actions(measure).build()  # E: read-before-write
    return subgraph(graph, "measure", reads={"notes": "text"})


def running(request):
    alone(subgraph(always, "look")).run(inputs={"dpeth": 2})  # E: unknown-input
    alone(subgraph(always, "look")).run(inputs={"depth": "deep"})  # E: input-type
    alone(subgraph(graph_of(sign=sign), "sign")).run()  # E: missing-input
    alone(subgraph(graph_of(fetch=fetch), "fetch")).run()  # E: sync-call
    waiting = alone(subgraph(graph_of(approve=approve), "approve"))
    waiting.answer(request.id, {"aproved": True})  # E: unknown-input


class Lengths(MapStates):
    reads, writes = ["question"], ["rounds"]

    def action(self, state, inputs):
        return measure

    def states(self, state, context, inputs):
        for word in state["question"].split(inputs.get("separator")):
            yield state.update(word=word)

    def reduce(self, state, states):
        print([each.get("lenth") for each in states])  # E: unknown-key
        return state.update(rounds=sum(each["lenght"] for each in states))  # E: unknown-key


class Both(MapActions):
    reads, writes = [], ["notes"]

    def actions(self, state, context, inputs):
        return [measure.bind(unit=""), RunnableGraph(always, "look", ["summarize"])]

    def state(self, state, inputs):
        return {"word": "tea"}

    def reduce(self, state, states):
        for each in states:
            state = state.update(notes=each["question"])  # E: unknown-key
        return state


def parallel():
    alone(Lengths()).run(inputs={"seperator": ","})  # E: unknown-input
    alone(Both()).run(inputs={"unit": "cm"})  # E: unknown-input


class Tasks(TaskBasedParallelAction):
    reads, writes = [], ["notes"]

    def tasks(self, state, context, inputs):
        graph = RunnableGraph(always, "look", ["summarize"])
        yield SubGraphTask(graph, inputs, State({"topic": "tea"}))

    def reduce(self, state, states):
        return state.update(notes=[each["sumary"] for each in states])  # E: unknown-key


def words(state, context, inputs):
    return [state.update(word=word) for word in inputs["words"]]


def total(state, states):
    return state.update(rounds=sum(each["size"] for each in states))  # E: unknown-key


def without_a_map():
    alone(Tasks()).run(inputs={"dpeth": 1})  # E: unknown-input
    lengths = map_reduce_action(measure, words, total, [], ["rounds"], ["words"])
    alone(lengths).run(inputs={"words": [], "units": "cm"})  # E: unknown-input
    alone(lengths).run()  # E: missing-input


def the_parent_action_itself_requires_it():
    child = subgraph(always, "look", model=Research, reads=ASK, requires=["question"])
    desk().with_actions(child=child).build()  # E: unmet-requirement
    child = map_reduce_action(measure, [], lambda state, _: state, [], [], requires=["notes"])
    desk().with_actions(child=child).build()  # E: unmet-requirement
