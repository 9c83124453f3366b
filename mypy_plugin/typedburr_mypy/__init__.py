"""The mypy plugin. Enable it with ``plugins = ["typedburr_mypy"]``.

``main`` routes mypy's hooks. Once in each module ``trigger`` fires, and ``reporting`` shows the
report that ``sources`` has for it; ``caching`` tells dmypy when to do so again. The other modules
give keys, inputs and actions their types.
"""

from typedburr.analysis.reports.cache import analysis_version
from typedburr.analysis.reports.digests import code_digest
from typedburr_mypy.main import TypedBurrPlugin

__version__ = f"{code_digest(__file__)} {analysis_version()}"
"""mypy drops its cache when this changes; it hashes no module of a plugin but this one."""


def plugin(version: str) -> type[TypedBurrPlugin]:
    return TypedBurrPlugin
