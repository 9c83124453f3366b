"""What is known of each module, on disk: a JSON file for each key.

A file starts with a seal: the digest of the rest, of the analysis's code and of Python's version.
One that is damaged, or that another version wrote, does not match its seal and counts as missing.
Nothing here fails for a folder that cannot be written.
"""

import json
import os
import sys
from contextlib import suppress
from functools import cache

import typedburr.wording
from typedburr.analysis import api
from typedburr.analysis.reports.data import Json
from typedburr.analysis.reports.digests import code_digest, digest

FOLDER_NAME = ".typedburr_cache"

_MARKERS = {
    ".gitignore": "# Made by typedburr, and safe to delete.\n*\n",
    # Backup programs skip a folder that has this.
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",
}


@cache
def analysis_version() -> str:
    """It changes with any of the code that has a part in a report."""
    with open(typedburr.wording.__file__, "rb") as messages:
        return digest(code_digest(api.__file__).encode() + messages.read())


def load(folder: str, key: str) -> Json:
    """What was last stored under ``key``, which may be out of date, or else ``None``."""
    try:
        with open(_entry(folder, key), "rb", buffering=0) as file:
            seal, _, body = file.read().partition(b"\n")
    except (OSError, ValueError):
        return None
    return json.loads(body) if seal == _seal(body) else None


def store(folder: str, key: str, record: Json) -> None:
    body = json.dumps(record, separators=(",", ":")).encode()
    with suppress(OSError):
        if not os.path.isdir(folder):
            _create(folder)
        replace_file(_entry(folder, key), _seal(body) + b"\n" + body)


def replace_file(path: str, data: bytes) -> None:
    """Other processes may be reading or writing it, and a link in its place is not followed."""
    draft = f"{path}.{os.urandom(4).hex()}"
    try:
        with open(draft, "xb") as file:
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def _create(folder: str) -> None:
    os.makedirs(folder, exist_ok=True)
    for name, text in _MARKERS.items():
        replace_file(os.path.join(folder, name), text.encode())


def _entry(folder: str, key: str) -> str:
    """A new record replaces the key's last one, so the cache does not grow with each edit."""
    return os.path.join(folder, digest(f"{key} {sys.version_info[:2]}"))


def _seal(body: bytes) -> bytes:
    return digest(f"{analysis_version()} {sys.version_info[:2]}".encode() + body).encode()
