"""Starting a thread in a process that may be on its way out."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def unless_shutting_down() -> Iterator[None]:
    """Drop the ``RuntimeError`` with which an exiting interpreter refuses a new thread.

    A Ctrl-C within ``Thread.start`` can come out as one too: it leaves a lock unheld, which then
    fails to be released. That Ctrl-C is raised again.
    """
    being_handled = sys.exception()
    try:
        yield
    except RuntimeError as error:
        if (hidden := error.__context__) is not None and hidden is not being_handled:
            raise hidden from None
