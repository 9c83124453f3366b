"""``visualize``: makes the picture, and saves or opens it."""

from collections.abc import Mapping
from os import PathLike, path
from typing import TYPE_CHECKING, Any, Literal

from typedburr.errors import InputError
from typedburr.graph.drawing.drawable import Drawable
from typedburr.graph.drawing.picture import Picture
from typedburr.wording import listed, near_match, quoted

if TYPE_CHECKING:
    from typedburr.graph.drawing.sketch import Style

_ENGINES = {"graphviz": None, "mermaid": "mermaid"}


def visualize(
    graph: Drawable,
    output_file_path: str | PathLike[str] | None = None,
    include_conditions: bool = True,
    include_state: bool = True,
    view: bool = False,
    engine: Literal["graphviz", "mermaid"] = "graphviz",
    write_dot: bool = False,
    **engine_kwargs: Any,
) -> Picture:
    """Draw ``graph``, and write it to ``output_file_path`` if there is one.

    ``include_state`` shows each action's reads and writes. ``view`` opens the file, and
    ``write_dot`` puts the DOT beside it, under its name without the suffix. The keywords are
    ``format``, and Graphviz's attributes as ``graph_attr``, ``node_attr`` and ``edge_attr``.
    """
    from typedburr.graph.drawing.sketch import Sketcher

    if engine not in _ENGINES:
        remedy = f"the engines are {listed(_ENGINES)}"
        raise InputError(f"There is no engine {quoted(engine)}", key="engine", remedy=remedy)
    format = engine_kwargs.pop("format", None) or _ENGINES[engine]
    first = getattr(graph, "entrypoint", None)  # an application's graph has one
    sketch = Sketcher(include_conditions, include_state).sketch(graph, first and first.name)
    picture = Picture(sketch, _style(engine_kwargs), format)
    if output_file_path or view:
        file = picture.save(output_file_path or _temporary_path())
        if write_dot:
            file.with_suffix("").write_bytes(picture.pipe("dot"))
        if view:
            import webbrowser

            webbrowser.open(file.resolve().as_uri())
    return picture


def _style(keywords: Mapping[str, Any]) -> "Style":
    from typedburr.graph.drawing.sketch import Style

    known = ("format", *Style._fields)
    for name, attributes in keywords.items():
        if name not in known:
            raise InputError(
                f"visualize() has no keyword {quoted(name)}",
                key=name,
                suggestion=near_match(name, (*known, "include_conditions", "include_state")),
                remedy=f"the engine's keywords are {listed(known)}",
            )
        if not isinstance(attributes, Mapping | None):
            remedy = f'write {name}={{"fontname": "Times"}}'
            raise InputError(f"{name} is not a dict of attributes", key=name, remedy=remedy)
    return Style(**{name: dict(attributes or {}) for name, attributes in keywords.items()})


def _temporary_path() -> str:
    """In a folder that stays, since the viewer may start after this process has ended."""
    import tempfile

    return path.join(tempfile.mkdtemp(prefix="typedburr-"), "graph")
