"""Pictures of a graph: Mermaid and DOT as text, and images through Graphviz.

Every application loads this package, so what does the work is imported on use.
"""

from typedburr.graph.drawing.picture import Picture
from typedburr.graph.drawing.showing import visualize

__all__ = ["Picture", "visualize"]
