"""``Picture``: a graph as ``visualize`` returns it."""

from collections.abc import Collection
from os import PathLike
from typing import TYPE_CHECKING

from typedburr.errors import MissingExtraError
from typedburr.graph.drawing.formats import format_named, format_of, suffix_of
from typedburr.graph.drawing.images import render

if TYPE_CHECKING:
    from pathlib import Path

    from typedburr.graph.drawing.sketch import Sketch, Style


class Picture:
    """A graph in any format. Mermaid and DOT need nothing; images need ``typedburr[graphviz]``."""

    def __init__(self, sketch: "Sketch", style: "Style", format: str | None = None) -> None:
        self._sketch = sketch
        self._style = style
        self._format = None if format is None else format_named(format)

    @property
    def mermaid(self) -> str:
        from typedburr.graph.drawing.mermaid import as_mermaid

        return as_mermaid(self._sketch, self._style)

    @property
    def dot(self) -> str:
        from typedburr.graph.drawing.dot import as_dot

        return as_dot(self._sketch, self._style)

    @property
    def svg(self) -> str:
        return self.pipe("svg").decode()

    @property
    def png(self) -> bytes:
        return self.pipe("png")

    @property
    def source(self) -> str:
        """The DOT, or the Mermaid if that is what ``visualize`` was asked for."""
        return self.mermaid if self._format == "mermaid" else self.dot

    def pipe(self, format: str | None = None) -> bytes:
        """The content of a file in ``format``: by default the one asked for, or else PNG."""
        format = format_named(format or self._format or "png")
        text = self.mermaid if format == "mermaid" else self.dot
        return text.encode() if format in ("mermaid", "dot") else render(text, format)

    def save(self, path: str | PathLike[str]) -> "Path":
        """Write the format that the suffix names, and return the file's path.

        A path without such a suffix gets that of the format asked for, or else ``.png``.
        """
        from pathlib import Path

        file = Path(path)
        if format_of(file) is None:
            format = self._format or format_named(file.suffix[1:] or "png")
            file = file.parent / (file.name + suffix_of(format))
        write(file, self.pipe(format_of(file)))
        return file

    def _repr_mimebundle_(
        self,
        include: Collection[str] | None = None,
        exclude: Collection[str] | None = None,
        **_: object,
    ) -> dict[str, str]:
        """For notebooks: SVG, or else Mermaid, which the notebook has to draw."""
        bundle = self._as_image() or {
            "text/vnd.mermaid": self.mermaid,
            "text/markdown": f"```mermaid\n{self.mermaid}```\n",
        }
        wanted = set(include or bundle).difference(exclude or ())
        return {kind: content for kind, content in bundle.items() if kind in wanted}

    def _as_image(self) -> dict[str, str] | None:
        try:
            return None if self._format == "mermaid" else {"image/svg+xml": self.svg}
        except MissingExtraError:
            return None

    def __str__(self) -> str:
        return self.source

    def __repr__(self) -> str:
        return f"Picture(actions={len(self._sketch.boxes)}, transitions={len(self._sketch.arrows)})"


def write(file: "Path", content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
