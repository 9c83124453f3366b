"""Credentials inside a text: in URLs, headers, settings, commands, reprs and pieces of JSON.

Any text may be a model's answer, which is full of examples such as ``password="abc"``. So there a
value has to be hard to guess. In a log, or in a text that is data as a whole, its name is enough.
"""

import re
import string
from collections.abc import Callable, Iterator

from typedburr.masking.credentials import (
    MASKED_TEXT,
    is_credential,
    looks_generated,
    looks_random,
    suspicion,
)

Found = Callable[[str], object]
"""Is told of each credential that is taken out of a text."""
Span = tuple[int, int]

_IN_A_NAME = string.ascii_letters + string.digits + "_.-"
_NAME_END = re.compile(
    # With first letters that are spelt out, the search skips ahead several times as fast.
    r"""(?:key|K(?i:ey)|token|T(?i:oken)|s(?:ecret|ig|tring)|S(?i:ecret|ig|tring)
    |p(?:ass|wd)|P(?i:ass|wd)|auth|A(?i:uth)|c(?:ookie|red)|C(?i:ookie|red)|jwt|JWT)
    [\w.-]{0,40}""",
    re.VERBOSE,
)
_QUOTED_VALUE = re.compile(
    r"""(?P<closing>\\*+["'])? \]? [ ]* (?P<sign>=>|[:=,]) [ ]* b? (?P<quote>\\*+["'])
    (?P<value>(?: \\*+[^"'\\\n] | (?!(?P=quote))\\*+["'] )++)""",
    re.VERBOSE,
)
"""Backslashes go with the quote, so that it reads JSON inside JSON at any depth."""
_BARE_VALUE = re.compile(
    r"""(?P<closing>) (?P<sign>=|:[ ]?|[ ]|>) (?P<quote>) (?:(?:Basic|Bearer|Token)[ ])?
    (?P<value>[^\s"'<>;&,()\[\]{}\\]{1,4096}+) (?![(\[])""",
    re.VERBOSE,
)
_COOKIES = re.compile(r""": ?(?P<value>[\w.-]{1,64}=[^\r\n'\\]{1,4096})""")
_URL_KEYS = ("key", "sig", "signature", "x-amz-signature", "x-goog-signature")
_USER_INFO = re.compile(r"://(?:([^\s/:@]{0,256}):(?!\1@)([^\s/]{1,256})|([\w-]{32,256}))(?=@)")
_BEARER = re.compile(r"Bearer ([\w.~+/=-]{16,})")
_ISSUED = re.compile(
    r"(?:sk-|sk_live_|rk_live_|gh[pousr]_|github_pat_|glpat-|xox[abps]-|AIza|hf_|gsk_)[\w-]{20,}"
)
"""Keys whose issuers mark them, so that they need no name."""
_JWT = re.compile(r"(?<![\w-])eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{16,}")
_IN_A_PATH = re.compile(
    r"(?:hooks\.slack\.com/services/\w+/\w+/|/api/webhooks/\d+/|telegram\.org/bot\d+:)([\w-]{20,})"
)
"""The keys of Slack's and Discord's webhooks, and of Telegram's bots."""
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----(?:\s|\\n)*+([\w+/=\s\\]{40,})")
_STAND_IN = re.compile(
    r"""<.*|\[.*\]|\$?\{.*|\$[A-Z_]+|%(\(\w+\))?s|\W+|.*(\.\.\.|…|\*\*\*|xxxx).*|x+
    |(.*[_ -])?your[_ -].*
    |(your|my)?[_-]?(pass(word)?|pw|secret|(api[_-]?)?key|token)([_-]here)?""",
    re.IGNORECASE | re.VERBOSE,
)
"""What a manual or a model writes where the reader's own credential goes."""
_VARIABLE = re.compile(r"[A-Za-z]*+[_.][A-Za-z_.]*|([A-Z][a-z]+){2,}")
_DATA = re.compile(
    r"""[\[{(\s]*\{\s*\\*["']|\w+\(\w+=|([\w-]{1,64}:[ ])?(Bearer|Basic)[ ]\S+$
    |\w+([ ]\w+)?=[^\s;&]+[ ;&]+\w+([ ]\w+)?=""",
    re.VERBOSE,
)
"""How a text begins that is a repr, a header, a form or a connection string, and no prose."""


def may_have_credentials(text: str) -> bool:
    """Quick, and false for most texts."""
    return bool(_NAME_END.search(text)) or any(_unnamed(text)) or ":\\/\\/" in text


def without_credentials(text: str, found: Found, *, is_log: bool = False) -> str:
    """Returns ``text`` itself if it has none. A log is an error, source code or an attribute."""
    pieces, end = [], 0
    for start, stop in sorted([*_named(text, is_log), *_unnamed(text)]):
        if stop > end and not _STAND_IN.fullmatch(text, start, stop):
            found(text[start:stop])
            pieces += [text[end:start], MASKED_TEXT] if start >= end else []
            end = stop
    return "".join([*pieces, text[end:]]) if pieces else text


def _unnamed(text: str) -> Iterator[Span]:
    if "@" in text:
        yield from (each.span(each.lastindex or 0) for each in _USER_INFO.finditer(text))
    if "eyJ" in text:
        yield from (each.span() for each in _JWT.finditer(text))
    if "hooks" in text or "/bot" in text:
        yield from (each.span(1) for each in _IN_A_PATH.finditer(text))
    if "Bearer " in text:
        yield from (e.span(1) for e in _BEARER.finditer(text) if not _VARIABLE.fullmatch(e[1]))
    if "-" in text or "_" in text or "AIza" in text:
        for each in _ISSUED.finditer(text):
            begins_a_word = not text[each.start() - 1 : each.start()].isalnum()
            if begins_a_word and looks_random(each[0][3:]):
                yield each.span()
        yield from (each.span(1) for each in _PRIVATE_KEY.finditer(text))


def _named(text: str, is_log: bool) -> Iterator[Span]:
    at, is_data = 0, None
    while hint := _NAME_END.search(text, at):
        at = hint.end()
        if text[at : at + 1] == " " and "--" not in text[max(0, at - 64) : at]:
            if text[at + 1 : at + 2] not in ("=", ":"):
                continue  # a word in a sentence
        nearby = text[max(0, hint.start() - 40) : hint.start()]
        before = nearby.rstrip(_IN_A_NAME)
        name = nearby[len(before) :] + hint[0]
        if before.endswith("\\"):  # the n of an escaped line break
            name = name[1:]
        is_in_query = before.endswith(("?", "&", "#", "&amp;"))
        if is_in_query and name.lower() in _URL_KEYS:
            name = "token"
        if suspicion(name) is None:
            continue
        if name.lower().endswith("cookie") and (match := _COOKIES.match(text, at)):
            yield match.span("value")
            at = match.end()
        elif match := _QUOTED_VALUE.match(text, at) or _BARE_VALUE.match(text, at):
            if is_data is None:
                is_data = is_log or _DATA.match(text, 0, 1000) is not None
            if _counts(name, match, is_data or is_in_query):
                yield match.span("value")
                at = match.end()
            else:  # another name may be inside it
                at = max(at, match.end() - 200)


def _counts(name: str, match: re.Match[str], is_data: bool) -> bool:
    value, sign, is_flag = match["value"], match["sign"].strip(), name.startswith("--")
    if not is_credential(name, value) or not (sign or is_flag):
        return False
    if not match["quote"] and (_VARIABLE.fullmatch(value) or value.lower() in name.lower()):
        return False  # code, as in connect(password=settings.password)
    if sign == ",":  # a pair, or just two items of a list
        return bool(match["closing"]) and (is_flag or looks_generated(value))
    if is_data:
        is_argument = match.string.startswith((",", ")"), match.end()) and value.isalpha()
        is_assigned = (sign == "=" and not is_argument) or (is_flag and value[0] != "-")
        return bool(match["quote"]) or is_assigned or looks_generated(value)
    if match["closing"]:
        is_no_word = len(value) > 5 and " " not in value and not value.isalpha()
        return is_no_word or looks_generated(value)
    return looks_random(value) or (len(value) >= 16 and looks_generated(value))
