"""The mypy plugin. Enable it with ``plugins = ["typedburr_mypy"]``.

``main`` routes mypy's hooks. Once in each module ``trigger`` fires, and ``reporting`` shows the
report that ``sources`` has for it; ``daemon`` tells dmypy when to do so again.

The other modules give types: ``keys`` to reads, ``writes`` to writes, ``bind`` to bound
parameters and ``inputs`` to a call's inputs; ``agreement`` compares two models, and ``fitting``
allows for pydantic's conversions. What they need from the source comes with the report. A read is
narrowed by ``narrowing``, which walks the function's ``flow``.
"""

from typedburr.analysis.reports.cache import analysis_version
from typedburr.analysis.reports.digests import code_digest
from typedburr_mypy.main import TypedBurrPlugin

__version__ = f"{code_digest(__file__)} {analysis_version()}"
"""mypy drops its cache when this changes; it hashes no module of a plugin but this one."""


def plugin(version: str) -> type[TypedBurrPlugin]:
    return TypedBurrPlugin
