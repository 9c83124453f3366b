"""Where the cursor is, from the text before it alone, since the line is usually not finished."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
    (?P<comment>\#[^\n]*)
    | (?P<prefix>[rRbBuUfFtT]{0,2})(?P<quote>'''|\"\"\"|'|")
    | (?P<name>\w+)
    | (?P<mark>[=!<>:]=|[^\s\\])
    | (?P<newline>(?<!\\)\n)
    """,
    re.VERBOSE,
)
_STRING_REST = {
    quote: re.compile(rf"(?:\\.|(?!{quote})[^\\{end}])*+(?P<close>{quote})?", re.DOTALL)
    for quote, end in (("'", "\n"), ('"', "\n"), ("'''", ""), ('"""', ""))
}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_KEYWORDS = frozenset("and assert await else for if in is not or return while yield".split())


@dataclass
class Bracket:
    """One that is open at the cursor. The statement itself counts as the outermost."""

    mark: str
    owner: list[str]
    """The dotted name before it, as in ``["state", "update"]``. A call in it stands as ``()``."""
    index: int = 0
    """How many commas have gone by."""
    tokens: list[str] = field(default_factory=list)
    """Since the last comma."""
    earlier: list[list[str]] = field(default_factory=list)
    """The tokens of the items before that."""

    @property
    def callee(self) -> str:
        return self.owner[-1] if self.owner and self.mark == "(" else ""

    @property
    def keyword(self) -> str:
        """The ``reads`` of ``reads=``, or of the statement ``reads: list[str] =``."""
        return self.tokens[0] if "=" in self.tokens else ""

    @property
    def is_display(self) -> bool:
        return bool(self.mark) and not self.owner


class Cursor(NamedTuple):
    brackets: list[Bracket]
    quote: str
    """That of the string which the cursor is in, if it is in one."""
    typed: str
    """The start of that string, or else of the name that is being typed."""
    closed: list[Bracket]
    """The brackets that were closed before it."""

    @property
    def closers(self) -> str:
        """What would close all that is open."""
        marks = (each.mark for each in reversed(self.brackets))
        return self.quote + "".join(_CLOSERS[mark] for mark in marks if mark)


def cursor_after(text: str) -> Cursor | None:
    """``None`` in a comment."""
    brackets, closed, at = [Bracket("", [])], list[Bracket](), 0
    while token := _TOKEN.search(text, at):
        at, inner = token.end(), brackets[-1]
        if quote := token["quote"]:
            rest = _STRING_REST[quote].match(text, at)
            assert rest is not None
            if rest.end() == len(text) and not rest["close"]:
                is_formatted = "f" in token["prefix"].lower()
                field = _in_field(text[at:]) if is_formatted else None
                return field or Cursor(brackets, quote, text[at:], closed)
            inner.tokens.append(text[token.start("quote") : rest.end()])
            at = rest.end()
        elif token["comment"]:
            if at == len(text):
                return None
        elif token["name"] and at == len(text):
            return Cursor(brackets, "", token["name"], closed)
        elif token["newline"] is None:
            _take(brackets, closed, token[0])
        elif len(brackets) == 1:
            brackets = [Bracket("", [])]
    return Cursor(brackets, "", "", closed)


def _in_field(text: str) -> Cursor | None:
    """In the ``{...}`` of an f-string, the code there is all that counts."""
    start = text.replace("{{", "  ").rfind("{")
    return cursor_after(text[start + 1 :]) if start > text.rfind("}") else None


def _take(brackets: list[Bracket], closed: list[Bracket], token: str) -> None:
    inner = brackets[-1]
    if token in _CLOSERS:
        brackets.append(Bracket(token, _dotted_name(inner.tokens)))
    elif token in _CLOSERS.values() and len(brackets) > 1:
        inner.earlier.append(inner.tokens)
        closed.append(brackets.pop())
        brackets[-1].tokens.append(inner.mark + token)
    elif token == "," and inner.mark:
        inner.earlier.append(inner.tokens)
        inner.index, inner.tokens = inner.index + 1, []
    elif token in ("def", "class") and len(brackets) > 1:  # a bracket above was left open
        brackets[:] = [Bracket("", [], tokens=[token])]
    else:
        inner.tokens.append(token)


def _dotted_name(tokens: list[str]) -> list[str]:
    """The one that ``tokens`` end with."""
    parts: list[str] = []
    wants_part = True
    for token in reversed(tokens):
        is_group = token in ("()", "[]")
        if wants_part and (is_group or (token.isidentifier() and token not in _KEYWORDS)):
            parts.append(token)
            wants_part = is_group
        elif token == "." and not wants_part:
            wants_part = True
        else:
            break
    return parts[::-1]
