"""Writing to a reader that may have gone, as ``head`` does."""

import os
import sys
from typing import TextIO


def emit(output: str | bytes, stream: TextIO | None = None) -> None:
    """Bytes go out as they are. A closed pipe is no error, and leaves the exit status alone."""
    stream = stream or sys.stdout
    try:
        if isinstance(output, bytes):
            stream.buffer.write(output)
        else:
            stream.write(output)
        stream.flush()
    except BrokenPipeError:
        # Python flushes the stream once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
