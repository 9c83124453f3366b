"""Digests of text, and of our own code."""

import os
from functools import cache
from hashlib import sha256


def digest(data: str | bytes) -> str:
    encoded = data if isinstance(data, bytes) else data.encode(errors="surrogatepass")
    return sha256(encoded).hexdigest()[:32]


@cache
def code_digest(file: str) -> str:
    """Of the Python files in the folder of ``file``, and below it.

    A version number would not tell two commits apart, and pre-commit installs commits.
    """
    contents = []
    for folder, inner, names in os.walk(os.path.dirname(file)):
        inner[:] = sorted(name for name in inner if name.isidentifier() and name != "__pycache__")
        for name in sorted(name for name in names if name.endswith(".py")):
            with open(os.path.join(folder, name), "rb", buffering=0) as opened:
                contents.append(opened.read())
    return digest(b"\0".join(contents))
