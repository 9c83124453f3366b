"""Pictures of a graph: Mermaid and DOT as text, and images through Graphviz."""

from typedburr.graph.drawing.picture import Picture
from typedburr.graph.drawing.showing import visualize

__all__ = ["Picture", "visualize"]
