"""A sketch in Graphviz's language."""

import html
import re
from collections.abc import Iterator

from typedburr.graph.drawing.sketch import (
    ALARM,
    BORDER,
    FILL,
    INK,
    MUTED,
    Arrow,
    Attributes,
    Box,
    Kind,
    Lines,
    Sketch,
    printable,
)

_FONT = "Helvetica,Arial,sans-serif"
_GRAPH = {"rankdir": "TB", "ranksep": 0.4, "nodesep": 0.45, "pad": 0.2, "fontname": _FONT}
_NODE = {
    "shape": "box",
    "style": "rounded,filled",
    "margin": "0.18,0.1",
    "color": BORDER,
    "fillcolor": FILL,
    "fontcolor": INK,
    "fontname": _FONT,
    "fontsize": 13,
}
_EDGE = {"color": MUTED, "arrowsize": 0.7, "fontcolor": INK, "fontname": _FONT, "fontsize": 10}
_START = {"shape": "point", "width": 0.16, "color": INK, "fillcolor": INK}
_ARROWS: dict[Kind, Attributes] = {
    Kind.DEFAULT: {},
    Kind.CONDITIONAL: {"style": "dashed"},
    Kind.ERROR: {"style": "dashed", "arrowhead": "empty", "color": ALARM, "fontcolor": ALARM},
}
_ENTITY_START = re.compile(r"&(?=[#\w;])")


def as_dot(sketch: Sketch) -> str:
    return "digraph application {\n" + "".join(f"  {x}\n" for x in _statements(sketch)) + "}\n"


def _statements(sketch: Sketch) -> Iterator[str]:
    style = sketch.style
    yield f"graph{_list({**_GRAPH, **style.graph_attr})}"
    yield f"node{_list({**_NODE, **style.node_attr})}"
    yield f"edge{_list({**_EDGE, **style.edge_attr})}"
    if sketch.entrypoint is not None:
        # No action has this id, since the backslashes of a name are doubled.
        yield rf'"\start"{_list(_START)}'
        yield rf'"\start" -> {_quoted(sketch.entrypoint)}'
    yield from map(_node, sketch.boxes)
    yield from map(_edge, sketch.arrows)


def _node(box: Box) -> str:
    rows = [f"<b>{_markup(box.title)}</b>"] if box.title else [" "]
    if box.details:
        rows.append(f'<font point-size="10" color="{MUTED}">{_markup(box.details)}</font>')
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return f'{_quoted(box.name)} [label=<<table border="0" cellspacing="0">{cells}</table>>]'


def _edge(arrow: Arrow) -> str:
    attributes = dict(_ARROWS[arrow.kind])
    if arrow.label:  # the spaces keep the text off the line
        attributes["label"] = "\n".join(f" {line} " for line in arrow.label)
    return f"{_quoted(arrow.source)} -> {_quoted(arrow.target)}{_list(attributes)}"


def _list(attributes: Attributes) -> str:
    pairs = [
        f"{key if key.isidentifier() else _quoted(key)}={_quoted(str(value))}"
        for key, value in attributes.items()
        if value is not None
    ]
    return f" [{', '.join(pairs)}]" if pairs else ""


def _quoted(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities even in a plain string."""
    escaped = _ENTITY_START.sub("&amp;", text).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{printable(escaped)}"'


def _markup(lines: Lines) -> str:
    return "<br/>".join(html.escape(line).replace("\\", "\\\\") for line in lines)
