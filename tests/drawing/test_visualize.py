"""What a picture shows, and where it goes."""

import sys
import tempfile
import webbrowser
from concurrent.futures import ThreadPoolExecutor

import pytest

from pygraphviz import AGraph
from typedburr import ApplicationBuilder, GraphBuilder, action, expr, on_error
from typedburr.errors import InputError, MissingExtraError

PNG = b"\x89PNG"


@action(reads=[], writes=["history"], tags=["talks"])
def ask(state, prompt, client, tone="calm", *, __context):
    return state.append(history=prompt)


@action(reads=["history", "tries"], writes=["reply"], tags=["talks"])
def answer(state):
    return state.update(reply="")


@action(reads=[], writes=[])
def end(state):
    return state


@pytest.fixture
def graph():
    builder = GraphBuilder().with_actions(ask.bind(client="a-secret"), answer, end)
    return builder.with_transitions(
        ("ask", "answer"),
        ("answer", "ask", expr("tries < 3")),
        ("answer", "end"),
        ("@tag:talks", "end", on_error(TimeoutError)),
    ).build()


@pytest.fixture
def app(graph):
    builder = ApplicationBuilder().with_graph(graph).with_entrypoint("ask")
    return builder.with_state(history=["a-secret"]).build()


@pytest.fixture
def no_graphviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)


def edges_in(picture, attributes=("label", "style")):
    read = AGraph(string=picture.dot)  # its edges are freed with it
    return sorted((*map(str, x), *(x.attr[a].strip() for a in attributes)) for x in read.edges())


def files_in(folder):
    return sorted(x.relative_to(folder).as_posix() for x in folder.rglob("*") if x.is_file())


def test_mermaid_shows_contracts_conditions_error_edges_and_the_entrypoint(app, no_graphviz):
    assert [line.strip() for line in app.visualize().mermaid.splitlines()] == [
        "flowchart TD",
        'a_ask("<b>ask</b><br/>inputs: prompt, tone<br/>writes: history")',
        'a_answer("<b>answer</b><br/>reads: history, tries<br/>writes: reply")',
        'a_end("<b>end</b>")',
        "a_ask --> a_answer",
        'a_answer -.->|"tries #lt; 3"| a_ask',
        "a_answer --> a_end",
        'a_ask -.->|"on_error(TimeoutError)"| a_end',
        'a_answer -.->|"on_error(TimeoutError)"| a_end',
        'start((" ")) --> a_ask',
        "linkStyle 3,4 stroke:#c4372f,color:#c4372f",
    ]


def test_dot_has_each_transition_also_two_between_the_same_actions(graph):
    assert edges_in(graph.visualize()) == [
        ("answer", "ask", "tries < 3", "dashed"),
        ("answer", "end", "", ""),
        ("answer", "end", "on_error(TimeoutError)", "dashed"),
        ("ask", "answer", "", ""),
        ("ask", "end", "on_error(TimeoutError)", "dashed"),
    ]


def test_only_an_applications_graph_has_a_start(app, graph):
    (start,) = set(edges_in(app.visualize())) - set(edges_in(graph.visualize()))
    assert start[1] == "ask"
    assert "start" not in graph.visualize().mermaid


def test_error_edges_stand_out_even_without_their_conditions(graph):
    edges = edges_in(graph.visualize(include_conditions=False), ["arrowhead"])
    hollow = {(source, target) for source, target, head in edges if head == "empty"}
    assert hollow == {("ask", "end"), ("answer", "end")}


@pytest.mark.parametrize("format", ["mermaid", "dot", "svg"])
def test_conditions_and_contracts_can_be_left_out_and_values_never_show(app, format):
    def shown(**options):
        text = app.visualize(**options).pipe(format).decode()
        return [x for x in ("TimeoutError", "writes: reply", "a-secret") if x in text]

    assert shown() == ["TimeoutError", "writes: reply"]
    assert shown(include_conditions=False) == ["writes: reply"]
    assert shown(include_state=False) == ["TimeoutError"]


@pytest.mark.parametrize(
    ("path", "options", "file", "start"),
    [
        ("app", {}, "app.png", PNG),
        ("app", {"format": "png"}, "app.png", PNG),
        ("app", {"format": "svg"}, "app.svg", b"<?xml"),
        ("app", {"engine": "mermaid"}, "app.mmd", b"flowchart"),
        ("app.v2", {"format": "dot"}, "app.v2.dot", b"digraph"),
        ("app.v2.SVG", {"format": "png"}, "app.v2.SVG", b"<?xml"),
        ("new folder/größe.gv", {}, "new folder/größe.gv", b"digraph"),
        ("app.mermaid", {}, "app.mermaid", b"flowchart"),
        ("app.pdf", {}, "app.pdf", b"%PDF"),
        ("app.jpeg", {}, "app.jpeg", b"\xff\xd8"),
    ],
)
def test_the_suffix_or_else_the_format_decides_the_file(app, tmp_path, path, options, file, start):
    app.visualize(output_file_path=str(tmp_path / path), **options)
    assert files_in(tmp_path) == [file]
    assert (tmp_path / file).read_bytes().startswith(start)


def test_without_a_path_nothing_is_written(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert app.visualize(format="png", write_dot=True).png.startswith(PNG)
    assert files_in(tmp_path) == []


def test_write_dot_puts_the_source_beside_the_image(app, tmp_path):
    picture = app.visualize(tmp_path / "app.png", True, True, False, "graphviz", True)
    assert files_in(tmp_path) == ["app", "app.png"]
    assert (tmp_path / "app").read_text("utf-8") == picture.dot == picture.source == str(picture)


@pytest.mark.parametrize("named", [True, False])
def test_view_opens_the_file(app, tmp_path, monkeypatch, named):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    app.visualize(tmp_path / "my app" if named else None, view=True)
    (file,) = tmp_path.rglob("*.png")
    assert opened == [file.as_uri()]


def test_graphviz_attributes_override_ours(app):
    picture = app.visualize(graph_attr={"rankdir": "LR"}, node_attr={"fillcolor": "#abcdef"})
    assert 'fill="#abcdef"' in picture.svg
    assert 'rankdir="LR"' in picture.dot
    assert picture.mermaid.startswith("flowchart LR\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "mermiad"}, 'did you mean "mermaid"'),
        ({"output_file_path": "app.xyz"}, 'no format "xyz"; the formats are'),
        ({"engine": "neato"}, "the engines are"),
        ({"include_condition": True}, 'did you mean "include_conditions"'),
        ({"graph_attr": "LR"}, "graph_attr is not a dict"),
    ],
)
def test_a_wrong_argument_is_refused_before_any_file(app, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        app.visualize(**{"output_file_path": "app", **options})
    assert files_in(tmp_path) == []


def test_an_image_names_the_missing_extra_and_keeps_the_old_file(app, tmp_path, no_graphviz):
    (tmp_path / "app.png").write_bytes(b"old")
    with pytest.raises(MissingExtraError, match=r"typedburr\[graphviz\]"):
        app.visualize(tmp_path / "app.png")
    assert (tmp_path / "app.png").read_bytes() == b"old"


def test_notebooks_show_svg(app, graph):
    for shown in (app, graph, app.visualize()):
        assert "writes: reply" in shown._repr_mimebundle_(None, None)["image/svg+xml"]
        assert shown._repr_mimebundle_(exclude=["image/svg+xml"]) == {}
        assert shown._repr_mimebundle_(include=["text/plain"]) == {}


def test_notebooks_get_mermaid_without_the_extra(app, no_graphviz):
    mermaid = app.visualize().mermaid
    assert app._repr_mimebundle_() == {
        "text/vnd.mermaid": mermaid,
        "text/markdown": f"```mermaid\n{mermaid}```\n",
    }


def test_threads_can_draw_at_once(app):
    picture = app.visualize()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: picture.svg, range(16))) == {picture.svg}
