"""Keeps the garbage collector from walking the analysis, which lives as long as mypy does."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def spared() -> Iterator[None]:
    """What is made meanwhile goes straight to the oldest generation, as mypy's own trees do."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()
        if was_enabled:
            gc.enable()
