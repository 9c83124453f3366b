"""The output formats."""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

from typedburr_lint.diagnostics import Diagnostic
from typedburr_lint.files import absolute
from typedburr_lint.git import checkout_root
from typedburr_lint.sarif import sarif

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ":": "%3A", ",": "%2C"}
_WIDEST = 160


def _printable(text: str) -> str:
    """A name in the user's code cannot start a line of its own, or steer the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _concise(found: Sequence[Diagnostic]) -> str:
    return "".join(f"{_printable(str(each))}\n" for each in found)


def _full(found: Sequence[Diagnostic]) -> str:
    return "".join(f"{line}\n" for each in found for line in _explained(each))


def _explained(each: Diagnostic) -> list[str]:
    margin = " " * len(str(each.line))
    lines = [str(each._replace(advice=""))]
    if each.source_line:
        text, carets = _excerpt(each)
        lines += [f"{margin} |", f"{each.line} | {text}", f"{margin} | {carets}"]
    if each.advice:
        lines.append(f"{margin} = help: {each.advice.removeprefix('; ')}")
    if each.fix:
        flags = "--fix" if each.fix.safe else "--fix --unsafe-fixes"
        lines.append(f"{margin} = {flags}: {each.fix.title}")
    return [*map(_printable, lines), ""]


def _excerpt(each: Diagnostic) -> tuple[str, str]:
    """The source line, cut around the finding if it is long, and the carets that go under it."""
    text, start = each.source_line, each.column - 1
    end = each.end.column - 1 if each.end.line == each.line else len(text)
    left = max(0, start - _WIDEST // 2) if len(text) > _WIDEST else 0
    right = left + _WIDEST
    parts = "..." * bool(left) + text[left:start], text[start : min(end, right)], text[end:right]
    before, marked, after = (_printable(part.replace("\t", "    ")) for part in parts)
    shown = before + marked + after + "..." * (len(text) > right)
    return shown, " " * _width(before) + "^" * max(1, _width(marked))


def _width(text: str) -> int:
    """In a terminal's cells."""
    spacing = (each for each in text if not unicodedata.combining(each))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in spacing)


def _json(found: Sequence[Diagnostic]) -> str:
    """With the names that ruff uses, so that what reads its output reads this."""
    records = [
        {
            "code": each.rule,
            "message": each.message,
            **({"cell": each.cell} if each.cell else {}),
            "filename": str(absolute(each.path)),
            "location": {"row": each.line, "column": each.column},
            "end_location": {"row": each.end.line, "column": each.end.column},
            "fix": each.fix
            and {"applicability": "safe" if each.fix.safe else "unsafe", "message": each.fix.title},
        }
        for each in found
    ]
    return json.dumps(records, indent=2) + "\n"


def _github(found: Sequence[Diagnostic]) -> str:
    return "".join(map(_annotation, found))


def _annotation(each: Diagnostic) -> str:
    place: dict[str, object] = {"line": each.line, "endLine": each.end.line}
    if each.cell:  # its lines are not the file's, so only the message has them
        place = {}
    elif each.end.line == each.line:  # GitHub takes columns for one line only
        place |= {"col": each.column, "endColumn": each.end.column}
    path, root = absolute(each.path), checkout_root()
    file = path.relative_to(root) if path.is_relative_to(root) else path
    properties = {"title": f"typedburr ({each.rule})", "file": file.as_posix(), **place}
    escapes = str.maketrans(_IN_PROPERTY)
    listed = ",".join(f"{name}={str(v).translate(escapes)}" for name, v in properties.items())
    return _printable(f"::error {listed}::{str(each).translate(str.maketrans(_IN_MESSAGE))}") + "\n"


FORMATS: Mapping[str, Callable[[Sequence[Diagnostic]], str]] = {
    "concise": _concise,
    "full": _full,
    "json": _json,
    "github": _github,
    "sarif": sarif,
}
