"""A recorded traceback as frames, with the one that raised first."""

import re
from typing import Any

from typedburr.tracking.schema import Note

_LINKS = {
    "The above exception was the direct cause of the following exception:": "Caused by",
    "During handling of the above exception, another exception occurred:": "While handling",
}
_BETWEEN = re.compile(f"^({'|'.join(_LINKS)})$", re.MULTILINE)
_MEMBER = re.compile(r"^ *(?:\+-)?\+-+(?: \S+ -+)?$", re.MULTILINE)
"""The line before each member of an exception group, and after the last."""
_MARGIN = re.compile(r"^ *[|+] ?", re.MULTILINE)
_FRAME = re.compile(r"^  File (.*)\n((?:    .*\n|  \[Previous line .*\n)*)", re.MULTILINE)


def shown_error(error: Note) -> dict[str, Any]:
    whole, *members = _MEMBER.split(error.get("traceback", ""))
    found = _chain(_MARGIN.sub("", whole) if members else whole, None)
    for member in filter(str.strip, members):
        found += _chain(_MARGIN.sub("", member), "In the group:")
    tracebacks = [each for each in found if each["frames"] or each["link"]]
    return {"type": error["type"], "message": error["message"], "tracebacks": tracebacks}


def _chain(text: str, first_link: str | None) -> list[dict[str, Any]]:
    """Python prints a cause before what it caused."""
    pieces = _BETWEEN.split(text)[::-1]
    links = [first_link, *map(_LINKS.get, pieces[1::2])]
    return [_traceback(link, piece) for link, piece in zip(links, pieces[::2], strict=True)]


def _traceback(link: str | None, text: str) -> dict[str, Any]:
    frames = [*_FRAME.finditer(text)]
    exception = text[frames[-1].end() if frames else 0 :].strip() if link else None
    shown = [(each[1], re.sub(r"(?m)^    ", "", each[2]).rstrip()) for each in reversed(frames)]
    return {"link": link, "exception": exception, "frames": shown}
