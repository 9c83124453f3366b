"""A sketch as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from typedburr.graph.drawing.sketch import ALARM, DIRECTIONS, Arrow, Box, Kind, Lines, Sketch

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


def as_mermaid(sketch: Sketch) -> str:
    turned = sketch.style.graph_attr.get("rankdir")
    head = f"flowchart {turned if turned in DIRECTIONS[1:] else 'TD'}\n"
    return head + "".join(f"    {statement}\n" for statement in _statements(sketch))


def _statements(sketch: Sketch) -> Iterator[str]:
    yield from map(_node, sketch.boxes)
    yield from map(_link, sketch.arrows)
    if sketch.entrypoint is not None:
        yield f'start((" ")) --> {_id(sketch.entrypoint)}'
    errors = [str(index) for index, arrow in enumerate(sketch.arrows) if arrow.kind is Kind.ERROR]
    if errors:
        yield f"linkStyle {','.join(errors)} stroke:{ALARM},color:{ALARM}"


def _node(box: Box) -> str:
    details = f"<br/>{_text(box.details)}" if box.details else ""
    return f'{_id(box.name)}("<b>{_text(box.title)}</b>{details}")'


def _link(arrow: Arrow) -> str:
    label = f'|"{_text(arrow.label)}"|' if arrow.label else ""
    return f"{_id(arrow.source)} {_LINKS[arrow.kind]}{label} {_id(arrow.target)}"


def _id(name: str) -> str:
    """The prefix keeps it from being a keyword, such as ``end``."""
    return "a_" + _NOT_IN_ID.sub(lambda found: f"_{ord(found[0])}_", name)


def _text(lines: Lines) -> str:
    return "<br/>".join(map(_line, lines))


def _line(line: str) -> str:
    return _NOT_PLAIN.sub(_entity, _SEQUENCE_MIDDLE.sub("\N{WORD JOINER}", line))


def _entity(found: re.Match[str]) -> str:
    return f"#{_NAMED.get(found[0], ord(found[0]))};"
