"""Proves that a graph delivers what its actions require, or finds a path on which it does not.

``search`` follows one required key through the graph, with all that a path knows (``knowledge``)
of the keys that steer it. ``decisions`` says which edges can be taken, and ``steps`` how an action
can end. Where a path may well be impossible, it is left out and the graph counts as unresolved.
"""

from typedburr.analysis.proof.search import prove, required_keys

__all__ = ["prove", "required_keys"]
