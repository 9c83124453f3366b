"""Transitions, tags, the reuse of graphs, and what ``build()`` refuses."""

import pickle

import pytest

from application.harness import Fields
from typedburr import ApplicationBuilder, GraphBuilder, Result, State, action, default, expr, when
from typedburr.errors import GraphError


@action(reads=[], writes=[], tags=["group"])
def tagged(state: State) -> State:
    return state


def builder(*transitions):
    return (
        ApplicationBuilder()
        .with_actions(first=tagged, second=tagged, last=Result())
        .with_transitions(*transitions)
        .with_entrypoint("first")
    )


def path(app_builder):
    return [taken.name for taken, _, _ in app_builder.build().iterate(max_steps=9)]


@pytest.mark.parametrize(("n", "rest"), [(2, ["second"]), (1, ["last"]), (0, [])])
def test_the_first_true_transition_wins_and_none_means_stop(n, rest):
    edges = ("first", "second", when(n__gt=1)), ("first", "last", when(n__gt=0))
    assert path(builder(*edges).with_state(n=n)) == ["first", *rest]


@pytest.mark.parametrize(
    "sources", [["first", "second"], ("first", "second"), "@tag:group", ["@tag:group", "first"]]
)
def test_a_source_may_be_a_list_or_a_tag(sources):
    app = builder(("first", "second", when(n=1)), (sources, "last"))
    assert path(app.with_state(n=0)) == ["first", "last"]
    assert path(app.with_state(n=1)) == ["first", "second", "last"]


def test_graphs_are_reused_and_joined():
    parts = GraphBuilder().with_actions(a=tagged, b=Result()).with_transitions(("a", "b"))
    head, tail = parts.build(), GraphBuilder().with_actions(c=Result()).build()
    parts.with_transitions(("b", "a"))
    joined = ApplicationBuilder().with_graphs(head, tail).with_transitions(("b", "c"))
    assert path(joined.with_entrypoint("a")) == ["a", "b", "c"]
    assert path(ApplicationBuilder().with_graph(head).with_entrypoint("a")) == ["a", "b"]


def test_a_graph_describes_itself():
    test = when(n=1)
    graph = builder(("first", "second", test), ("@tag:group", "last")).build().graph
    assert [(each.from_.name, each.to.name, each.condition) for each in graph.transitions] == [
        ("first", "second", test),
        ("first", "last", default),
        ("second", "last", default),
    ]
    assert graph.get_actions_by_tag("group") == graph.actions[:2]
    state = State({"n": 1})
    following = [graph.get_next_node(prior, state, "first") for prior in (None, "first", "last")]
    assert following == [graph.entrypoint, graph.get_action("second"), None]
    with pytest.raises(GraphError, match='did you mean "first"'):
        graph.get_action("frist")
    with pytest.raises(GraphError, match='did you mean "group"'):
        graph.get_actions_by_tag("gruop")


def test_a_graph_survives_pickling():
    edges = ("a", "b", expr("n > 1")), ("a", "a")
    graph = GraphBuilder().with_actions(a=tagged, b=Result()).with_transitions(*edges).build()
    app = ApplicationBuilder().with_graph(pickle.loads(pickle.dumps(graph)))
    assert path(app.with_state(n=2).with_entrypoint("a")) == ["a", "b"]


def test_build_lists_every_problem_at_once():
    wrong = (
        ApplicationBuilder()
        .with_actions(tagged, last=Result("cuont"))
        .with_actions(tagged)
        .with_transitions(
            ("tagged", "lsat", when(count=1)),
            ("@tag:gruop", "last"),
            ("last", "tagged"),
            ("last", "last", when(itmes=[])),
        )
        .with_state(Fields(), secert="")
    )
    for _ in range(2):
        with pytest.raises(GraphError, match="8 problems") as caught:
            wrong.build()
        problems = caught.value.problems
        assert all(str(problem) in str(caught.value) for problem in problems)
        assert {(p.action, p.key, p.edge, p.suggestion) for p in problems} == {
            (None, None, None, None),
            ("tagged", None, None, None),
            ("lsat", None, ("tagged", "lsat"), "last"),
            (None, None, ("@tag:gruop", "last"), "@tag:group"),
            ("last", None, ("last", "last"), None),
            ("last", "cuont", None, "count"),
            (None, "itmes", ("last", "last"), "items"),
            (None, "secert", None, "secret"),
        }


def test_a_graph_like_one_that_passed_is_still_checked():
    builder(("first", "last", when(n=1)), ("first", "second")).build()
    with pytest.raises(GraphError, match="never taken"):
        builder(("first", "last"), ("first", "second")).build()
    with pytest.raises(GraphError, match='"n" is not a field'):
        builder(("first", "last", when(n=1)), ("first", "second")).with_state(Fields()).build()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GraphBuilder(), "no actions"),
        (lambda: GraphBuilder().with_actions(tagged).with_transitions(("tagged", "x")), '"x"'),
        (lambda: builder().with_entrypoint("frist"), 'did you mean "first"'),
        (lambda: builder().with_entrypoint(tagged), "as a string"),
        (lambda: builder().with_graph(GraphBuilder()), r"call \.build\(\)"),
        (lambda: builder(("first", "@tag:group")), "not an action"),
        (lambda: builder(("first", "last", lambda state: True)), "not a transition"),
        (lambda: builder((tagged, "last")), "not a transition"),
        (lambda: builder(("first", ["last"])), "not a transition"),
        (lambda: builder("first", "last"), "not a transition"),
    ],
)
def test_mistakes_are_explained(make, message):
    with pytest.raises(GraphError, match=message):
        make().build()


def test_a_failing_condition_names_its_edge_and_can_be_put_right():
    app = builder(("first", "last", expr("1 / n"))).build()
    with pytest.raises(KeyError) as missing:
        app.run()
    assert missing.value.edge == ("first", "last")
    app.update_state(app.state.update(n=0))
    with pytest.raises(ZeroDivisionError) as failed:
        app.step()
    assert failed.value.__notes__ == ['Raised by the condition of the transition "first" -> "last"']
    app.update_state(app.state.update(n=1))
    assert (app.step()[0].name, app.sequence_id) == ("last", 1)
