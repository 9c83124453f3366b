"""The page that shows a run: one file, which loads nothing."""

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

_SCRIPTS = (
    "dom layout routes graph timeline decode states values diff changes waterfall details main"
)


def render(run: Mapping[str, Any]) -> str:
    """The page for a run's data, as ``report`` gives it."""
    script = "\n".join(['"use strict";', *(_text(f"{name}.js") for name in _SCRIPTS.split())])
    style = _text("style.css")
    policy = f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}"
    # With no "<" in it, nothing in the data can end the element that holds it.
    data = json.dumps(run, separators=(",", ":")).replace("<", "\\u003c")
    page = Template(_text("page.html"))
    return page.substitute(policy=policy, style=style, script=script, run=data)


def _text(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
