"""Recording what applications do, for ``typedburr runs``, ``view`` and ``ui`` to show.

A tracker gives each application a ``Recorder``, which turns its events into the entries of a run.
A ``Journal`` makes each entry's rows: the state's changes go into the persisters' log, and the rest
into the tables of ``schema``. The ``Outbox`` of the folder or database writes them, and never
raises. ``Archive`` reads them back, and only reads. ``version_1`` upgrades an older folder.
"""

from typedburr.tracking.client import LocalTrackingClient

__all__ = ["LocalTrackingClient"]
