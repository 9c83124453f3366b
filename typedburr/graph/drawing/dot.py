"""A sketch in Graphviz's language."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from typedburr.graph.drawing.sketch import (
    ALARM,
    BORDER,
    FILL,
    INK,
    MUTED,
    WAITING_BORDER,
    WAITING_FILL,
    Arrow,
    Attributes,
    Box,
    Kind,
    Lines,
    Sketch,
    Style,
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
_WAITING = {"shape": "note", "style": "filled", "color": WAITING_BORDER, "fillcolor": WAITING_FILL}
_FRAME = {"style": "rounded", "color": BORDER, "fontcolor": INK, "fontsize": 13, "margin": 12}
_ARROWS: dict[Kind, Attributes] = {
    Kind.DEFAULT: {},
    Kind.CONDITIONAL: {"style": "dashed"},
    Kind.ERROR: {"style": "dashed", "arrowhead": "empty", "color": ALARM, "fontcolor": ALARM},
}
_ENTITY_START = re.compile(r"&(?=[#\w;])")


def as_dot(sketch: Sketch, style: Style) -> str:
    framed = {"compound": "true"} if any(box.inner for box in sketch.boxes) else {}
    statements = [
        f"graph{_list({**_GRAPH, **framed, **style.graph_attr})}",
        f"node{_list({**_NODE, **style.node_attr})}",
        f"edge{_list({**_EDGE, **style.edge_attr})}",
        *_statements(sketch, ""),
    ]
    return "digraph application {\n" + "".join(f"  {x}\n" for x in statements) + "}\n"


def _statements(sketch: Sketch, scope: str) -> Iterator[str]:
    """``scope`` starts each id. A name's backslashes are doubled, so a single one sets it off."""
    ends = {box.name: _ends(box, scope) for box in sketch.boxes}
    if sketch.entrypoint is not None:
        first = ends[sketch.entrypoint]
        yield f"{_start(scope)}{_list(_START)}"
        yield f"{_start(scope)} -> {first.head}{_clipped(None, first)}"
    for box in sketch.boxes:
        if box.inner is None:
            look = _list(_WAITING if box.waits else {})
            yield f"{ends[box.name].head} [label={_label(box)}]{look}"
        else:
            yield f"subgraph {ends[box.name].frame} {{"
            yield f"  graph [label={_label(box)}]{_list(_FRAME)}"
            yield from (f"  {x}" for x in _statements(box.inner, _inside(box, scope)))
            yield "}"
    for arrow in sketch.arrows:
        source, target = ends[arrow.source], ends[arrow.target]
        clipped = "" if source == target else _clipped(source, target)
        yield f"{source.tail} -> {target.head}{_list(_edge_attributes(arrow))}{clipped}"


class _Ends(NamedTuple):
    """Graphviz joins only nodes. An arrow to a frame goes to a node inside it, and is clipped."""

    head: str
    tail: str
    frame: str | None = None


def _ends(box: Box, scope: str) -> _Ends:
    node = f'"{scope}{_escaped(box.name)}"'
    if box.inner is None:
        return _Ends(node, node)
    inside = _inside(box, scope)
    return _Ends(_start(inside), _ends(box.inner.boxes[-1], inside).tail, f'"cluster {inside}"')


def _inside(box: Box, scope: str) -> str:
    return rf"{scope}{_escaped(box.name)}\/"


def _start(scope: str) -> str:
    return rf'"{scope}\start"'


def _clipped(source: _Ends | None, target: _Ends) -> str:
    frames = {"ltail": source and source.frame, "lhead": target.frame}
    return "".join(f" [{end}={frame}]" for end, frame in frames.items() if frame)


def _label(box: Box) -> str:
    rows = [f"<b>{_markup(box.title)}</b>"] if box.title else [" "]
    if box.details:
        rows.append(f'<font point-size="10" color="{MUTED}">{_markup(box.details)}</font>')
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return f'<<table border="0" cellspacing="0">{cells}</table>>'


def _edge_attributes(arrow: Arrow) -> Attributes:
    attributes = dict(_ARROWS[arrow.kind])
    if arrow.label:  # the spaces keep the text off the line
        attributes["label"] = "\n".join(f" {line} " for line in arrow.label)
    return attributes


def _list(attributes: Attributes) -> str:
    pairs = [
        f"{key if key.isidentifier() else _quoted(key)}={_quoted(str(value))}"
        for key, value in attributes.items()
        if value is not None
    ]
    return f" [{', '.join(pairs)}]" if pairs else ""


def _quoted(text: str) -> str:
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities even in a plain string."""
    escaped = _ENTITY_START.sub("&amp;", text).replace("\\", "\\\\").replace('"', '\\"')
    return printable(escaped)


def _markup(lines: Lines) -> str:
    return "<br/>".join(html.escape(line).replace("\\", "\\\\") for line in lines)
