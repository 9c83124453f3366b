"""A sketch as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from typedburr.graph.drawing.sketch import (
    ALARM,
    DIRECTIONS,
    INK,
    WAITING_BORDER,
    WAITING_FILL,
    Arrow,
    Box,
    Kind,
    Lines,
    Sketch,
    Style,
)

_LINKS = {Kind.DEFAULT: "-->", Kind.CONDITIONAL: "-.->", Kind.ERROR: "-.->"}
_NAMED = {'"': "quot", "&": "amp", "<": "lt", ">": "gt"}
_NOT_IN_ID = re.compile(r"[^A-Za-z0-9_]|_(?![A-Za-z])")
_NOT_PLAIN = re.compile(
    r"""
      [^\w ,.:='()!?/+-]          # Mermaid, Markdown or HTML may have a meaning for the rest
    | (?<![^\W_])_ | _(?![^\W_])  # emphasis, which does not start within a word
    | ^[-+=] | (?<=\d)[.)](?!\S)  # a list or a heading
    | :(?=\S) | (?<=www)\.        # an icon, a style or a link
    | (?<=direction)[ ]           # a statement, even between quotes
    """,
    re.VERBOSE,
)
# Mermaid looks for these after it has decoded entities: a line break, a formula, an icon, and
# its own stand-ins for an entity. An invisible word joiner in the middle hides them.
_SEQUENCE_MIDDLE = re.compile(r"(?<=\\)(?=n)|(?<=\$)(?=\$)|(?<=:)(?=fa-)|(?<=ﬂ)(?=°)|(?<=¶)(?=ß)")


def as_mermaid(sketch: Sketch, style: Style) -> str:
    turned = style.graph_attr.get("rankdir")
    head = f"flowchart {turned if turned in DIRECTIONS[1:] else 'TD'}\n"
    links = list(_links(sketch, ""))
    statements = [*_nodes(sketch, ""), *(link for link, _ in links)]
    if errors := [str(index) for index, (_, kind) in enumerate(links) if kind is Kind.ERROR]:
        statements.append(f"linkStyle {','.join(errors)} stroke:{ALARM},color:{ALARM}")
    return head + "".join(f"    {statement}\n" for statement in statements)


def _nodes(sketch: Sketch, scope: str) -> Iterator[str]:
    for box in sketch.boxes:
        node = scope + _id(box.name)
        if box.inner is not None:
            yield f'subgraph {node}["<b>{_text(box.title)}</b>"]'
            # A title of several lines would run into the nodes, so the keys go where it starts.
            yield f'    {_inside(node)}start(["{_text(box.details) or " "}"])'
            yield from (f"    {line}" for line in _nodes(box.inner, _inside(node)))
            yield "end"
        elif box.waits:
            yield f'{node}{{{{"{_label(box)}"}}}}'
            yield f"style {node} fill:{WAITING_FILL},stroke:{WAITING_BORDER},color:{INK}"
        else:
            yield f'{node}("{_label(box)}")'


def _links(sketch: Sketch, scope: str) -> Iterator[tuple[str, Kind]]:
    for arrow in sketch.arrows:
        yield _link(arrow, scope), arrow.kind
    if sketch.entrypoint is not None:
        start = f"{scope}start" if scope else 'start((" "))'
        yield f"{start} --> {scope}{_id(sketch.entrypoint)}", Kind.DEFAULT
    for box in sketch.boxes:
        if box.inner is not None:
            yield from _links(box.inner, _inside(scope + _id(box.name)))


def _label(box: Box) -> str:
    details = f"<br/>{_text(box.details)}" if box.details else ""
    return f"<b>{_text(box.title)}</b>{details}"


def _link(arrow: Arrow, scope: str) -> str:
    label = f'|"{_text(arrow.label)}"|' if arrow.label else ""
    return f"{scope}{_id(arrow.source)} {_LINKS[arrow.kind]}{label} {scope}{_id(arrow.target)}"


def _inside(node: str) -> str:
    """What the ids in a sub-graph start with. ``_id`` never writes this number."""
    return f"{node}_00_"


def _id(name: str) -> str:
    """The prefix keeps it from being a keyword, such as ``end``."""
    return "a_" + _NOT_IN_ID.sub(lambda found: f"_{ord(found[0])}_", name)


def _text(lines: Lines) -> str:
    return "<br/>".join(map(_line, lines))


def _line(line: str) -> str:
    return _NOT_PLAIN.sub(_entity, _SEQUENCE_MIDDLE.sub("\N{WORD JOINER}", line))


def _entity(found: re.Match[str]) -> str:
    return f"#{_NAMED.get(found[0], ord(found[0]))};"
