"""The page as one text, which loads nothing but the answers to its questions."""

import base64
import hashlib
import zlib
from importlib.resources import files
from string import Template

from typedburr.storage.records import to_json

_SCRIPTS = "vendor/dagre.min dom sources values waterfall details timeline graph run lists main"
_STYLES = "frame lists timeline graph details"
_LARGEST_PLAIN = 2_000_000


def render(record: str | None = None) -> str:
    """With the answers in it if ``record`` has them as JSON, and else for a server."""
    licence = _text("vendor/dagre.min.js.LEGAL.txt")
    script = "\n".join(['"use strict";', licence, *(_text(f"{n}.js") for n in _SCRIPTS.split())])
    style = "\n".join(_text(f"{name}.css") for name in _STYLES.split())
    policy = f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}"
    policy += "; img-src data:; base-uri 'none'" + ("" if record else "; connect-src 'self'")
    # With no "<" in it, nothing in the data can end the element that holds it.
    data = _packed(record or "null").replace("<", "\\u003c")
    page = Template(_text("page.html"))
    return page.substitute(policy=policy, style=style, script=script, record=data)


def _packed(data: str) -> str:
    """A small file stays plain, for grep. A large one has a string of its compressed data."""
    if len(data) <= _LARGEST_PLAIN:
        return data
    return to_json(base64.b64encode(zlib.compress(data.encode())).decode())


def _text(name: str) -> str:
    return files(__package__).joinpath("static", *name.split("/")).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
