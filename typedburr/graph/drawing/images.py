"""DOT to an image, by the Graphviz in pygraphviz's wheel."""

import threading

from typedburr.errors import InputError, MissingExtraError

_PIXEL_FORMATS = ("png", "jpg")
_GRAPHVIZ = threading.Lock()  # the library keeps its work in globals


def render(dot: str, format: str) -> bytes:
    try:
        from pygraphviz import AGraph
    except ImportError as error:
        raise MissingExtraError(
            f"Drawing {format.upper()} needs pygraphviz, which Mermaid and DOT do not",
            remedy='pip install "typedburr[graphviz]"',
        ) from error
    with _GRAPHVIZ:
        try:
            # AGraph(string=...) would take a label's `charset="` for the encoding.
            graph = AGraph().from_string(dot)
            if format in _PIXEL_FORMATS and not graph.graph_attr.get("dpi"):
                graph.graph_attr["dpi"] = "144"
            return graph.draw(format=format, prog="dot")
        except ValueError as error:
            problem = f"Graphviz could not draw the graph as {format.upper()} ({error})"
            raise InputError(problem, remedy="check the attributes that you passed") from error
