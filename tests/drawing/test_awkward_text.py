"""Names and conditions stay text, as Graphviz and Mermaid read them."""

import html
import re
from xml.etree import ElementTree

import pytest

from drawing.awkward import TEXTS, graph_with, mixtures
from typedburr import GraphBuilder, Result, when
from typedburr.graph.drawing import visualize

ALL = list(dict.fromkeys([*TEXTS, *mixtures(200)]))
BATCHES = [ALL[start : start + 60] for start in range(0, len(ALL), 60)]


def squeezed(text):
    return "".join(text.split())


def drawn(picture, kind):
    """The text of each node or edge in the SVG, which has to be well-formed."""
    groups = ElementTree.fromstring(picture.svg).iterfind(f".//{{*}}g[@class='{kind}']")
    return sorted(squeezed("".join(x.text or "" for x in g.iterfind("{*}text"))) for g in groups)


@pytest.mark.parametrize("texts", BATCHES)
def test_graphviz_draws_the_text_as_it_is(texts):
    picture = visualize(graph_with(texts))
    assert drawn(picture, "node") == sorted(squeezed(f"{text}reads:{text}") for text in texts)
    assert drawn(picture, "edge") == sorted(map(squeezed, texts))


def test_control_characters_are_drawn_as_escapes():
    picture = visualize(graph_with(["a\0b", "\x1b[0m", "a\tb\r", "\ud800", "\uffff"]))
    assert drawn(picture, "edge") == sorted(
        [r"a\x00b", r"\x1b[0m", r"a\tb\r", r"\ud800", r"\uffff"]
    )
    assert picture.pipe("mermaid").isascii()


def test_blank_names_are_drawn():
    picture = visualize(graph_with([" ", "\n", "a\n\n\nb"]), include_state=False)
    assert drawn(picture, "node") == ["", "", "ab"]


def test_a_very_long_condition_is_wrapped_and_cut_short():
    builder = GraphBuilder().with_actions(a=Result())
    graph = builder.with_transitions(("a", "a", when(n__in=list(range(20_000))))).build()
    (label,) = drawn(visualize(graph), "edge")
    assert label.startswith("nin[0,1,2,")
    assert label.endswith("…")
    assert len(label) < 1000


def test_no_key_is_left_out_of_a_long_contract():
    keys = [f"key_{number}" for number in range(300)]
    graph = GraphBuilder().with_actions(a=Result(*keys)).build()
    assert drawn(visualize(graph), "node") == ["areads:" + ",".join(keys)]


def test_mermaid_gets_one_id_for_each_name_and_only_inert_text():
    text = r"""((?:[\w ,.:='()!?/+-]|#\w+;|<br/>)+)"""
    lines = visualize(graph_with(ALL), include_state=False).mermaid.splitlines()[1:]
    nodes = [re.fullmatch(rf' +(a_\w+)\("<b>{text}</b>"\)', x) for x in lines[: len(ALL)]]
    links = [re.fullmatch(rf' +(a_\w+) -\.->\|"{text}"\| \1', x) for x in lines[len(ALL) :]]
    assert [x.groups() for x in nodes] == [x.groups() for x in links]
    assert len({x[1] for x in nodes}) == len(ALL)

    def decoded(label):
        label = re.sub(r"#(\w+);", lambda x: f"&{'#' * x[1].isdigit()}{x[1]};", label)
        return html.unescape(label.replace("<br/>", "\n")).replace("\N{WORD JOINER}", "")

    assert [squeezed(decoded(x[2])) for x in nodes] == list(map(squeezed, ALL))


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("len(open_items) != 0", "len(open_items) != 0"),
        ("größe", "größe"),
        ("_a_", "#95;a#95;"),
        ("1. first", "1#46; first"),
        ("direction LR", "direction#32;LR"),
        ("\\n", "#92;#8288;n"),
        ("$$", "#36;#8288;#36;"),
        ("fa:fa-car", "fa#58;#8288;fa-car"),
    ],
)
def test_mermaid_escapes_what_its_later_passes_would_take_up(text, written):
    assert f'|"{written}"|' in visualize(graph_with([text])).mermaid
