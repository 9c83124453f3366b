"""Building an application, and the loop that runs it.

``builder`` checks the parts, ``resuming`` loads what is stored, and ``starting`` makes the
``Engine``. A running method of ``core`` is a ``Call`` and a driver for ``Engine.run``. For each
step, ``outcomes`` publishes the events and records the ending, ``retries`` makes the attempts, and
``attempt`` runs the action under its contract. The ``Cursor`` stores each move before it replaces
the application's ``Standing``, which holds the state, the next action and its ``Waits``.
"""

from typedburr.application.builder import ApplicationBuilder
from typedburr.application.containers import AsyncStreamingResultContainer, StreamingResultContainer
from typedburr.application.context import ApplicationContext
from typedburr.application.core import Application
from typedburr.identity import ParentPointer

__all__ = [
    "Application",
    "ApplicationBuilder",
    "ApplicationContext",
    "AsyncStreamingResultContainer",
    "ParentPointer",
    "StreamingResultContainer",
]
