"""The mypy plugin. Enable it with ``plugins = ["typedburr_mypy"]``."""

from typedburr_mypy.caching import code_digest
from typedburr_mypy.main import TypedBurrPlugin

__version__ = code_digest()
"""mypy drops its cache when this changes; it hashes no module of a plugin but this one."""


def plugin(version: str) -> type[TypedBurrPlugin]:
    return TypedBurrPlugin
