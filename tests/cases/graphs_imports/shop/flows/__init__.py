from .packing import GRAPH as PACKING
from .packing import builder as builder

__all__ = ["PACKING", "builder"]
