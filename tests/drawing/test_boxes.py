"""Sub-graphs are boxes that hold their own graphs, and actions that wait stand out."""

from xml.etree import ElementTree

import pytest

from drawing.awkward import TEXTS, graph_with
from pygraphviz import AGraph
from typedburr import ApplicationBuilder, GraphBuilder, action, subgraph, when


@action(reads=["topic"], writes=["summary"])
def search(state, depth=1):
    return state.update(summary="")


@action(reads=["summary"], writes=[], waits=True)
def review(state, approved: bool):
    return state


@pytest.fixture
def picture():
    inner = GraphBuilder().with_actions(search, review).with_transitions(("search", "review"))
    research = subgraph(
        inner.build(), "search", reads={"question": "topic"}, writes={"notes": "summary"}
    )
    team = GraphBuilder().with_actions(research=research).build()
    builder = ApplicationBuilder().with_entrypoint("research")
    builder.with_actions(
        review, research=research, team=subgraph(team, "research", reads=["question"])
    )
    builder.with_transitions(("research", "review"), ("review", "team", when(notes="")))
    return builder.build().visualize()


def test_graphviz_draws_each_sub_graph_as_a_frame_around_its_own_nodes(picture):
    read = AGraph(string=picture.dot)
    research, team = sorted(read.subgraphs(), key=lambda frame: len(frame.subgraphs()))
    (nested,) = team.subgraphs()
    assert "question as topic" in research.graph_attr["label"]
    assert "notes from summary" in research.graph_attr["label"]
    assert len(research.nodes()) == len(nested.nodes()) == 3
    assert set(research.nodes()).isdisjoint(nested.nodes())
    assert "review" not in research.nodes()
    leaving = next(edge for edge in read.edges() if edge[1] == "review")
    assert leaving.attr["ltail"] == research.name
    svg = ElementTree.fromstring(picture.svg)
    assert len(svg.findall(".//{*}g[@class='cluster']")) == 3


def test_an_action_that_waits_says_so(picture):
    read = AGraph(string=picture.dot)
    assert read.get_node("review").attr["shape"] == "note"
    assert (
        'a_review{{"<b>review</b><br/>waits for an answer<br/>answer: approved' in picture.mermaid
    )


def test_mermaid_nests_sub_graphs_and_keeps_their_names_apart(picture):
    lines = [line.strip() for line in picture.mermaid.splitlines()]
    frames = [line.split("[")[0] for line in lines if line.startswith("subgraph") or line == "end"]
    assert frames == [
        "subgraph a_research",
        "end",
        "subgraph a_team",
        "subgraph a_team_00_a_research",
        "end",
        "end",
    ]
    assert {"a_research --> a_review", "a_research_00_a_search --> a_research_00_a_review"} < set(
        lines
    )


def test_awkward_names_stay_text_inside_and_on_a_frame():
    inner = graph_with(TEXTS[:20])
    boxes = {text: subgraph(inner, TEXTS[0]) for text in TEXTS[:6]}
    svg = ElementTree.fromstring(GraphBuilder().with_actions(**boxes).build().visualize().svg)
    assert len(svg.findall(".//{*}g[@class='cluster']")) == 6
    assert len(svg.findall(".//{*}g[@class='node']")) == 6 * 21
