"""Building an application, and the loop that runs it."""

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
