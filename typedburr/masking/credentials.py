"""What counts as a credential: by its name, and inside a text.

A false alarm has a price, since a record with a masked value cannot be resumed from. So a name that
only may mean a credential, such as ``token``, counts only if its value looks like one too.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Literal

MASKED_TEXT = "<masked>"

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ALWAYS = r"""
    pass\ ?(word|wd|phrase|code)s? | \b(secrets?|credentials?|creds|authorization|bearer|jwt)
    | (api|\baccess|\bauth|\brefresh|\bsecret|\bprivate)\ ?(key|token)s?
    | \b(signing|encryption|license|subscription)\ keys?
"""
_SURE = re.compile(rf"({_ALWAYS}|\b(cookies?|conninfo|connection\ string))$", re.VERBOSE)
_LIKELY = re.compile(
    rf"""
    ({_ALWAYS})\b | token$ | \ key$
    | \b(auth|pass|pwd|dsn|(database|db)\ ur[il])$
    """,
    re.VERBOSE,
)
_ORDINARY = re.compile(
    r"""
    \b(first|last|next|prev|previous|current|page|continuation|cursor|sync|max|min|per
      |stop|start|end|eos|bos|pad|unk|sep|cls|mask|special|cancel|cancellation)\ token$
    | \b(partition|cache|sort|primary|foreign|state|step|idempotency|public|object|s|file|row|hash
      |lookup|group|routing|dedupe?|unique|answer|input|output|memory|issue|project|thread)\ key$
    | \ (at|id|name|path|file|dir|env|var|type|status|state|policy|hint|prompt|url|uri|arn)$
      (?<!database\ ur.)(?<!db\ ur.)
    """,
    re.VERBOSE,
)
_NO_WORD = re.compile(r"\S{8,}|(?=.*[\d_-])\S{6,}")
"""Enough under a name that ends in ``token`` or ``pwd``, where a short word is a model's token."""
_GENERATED = re.compile(r"\S{16}|(?<!\S)(?=\S*\d)(?=\S*[a-z])\S{8}")
_JSON_TYPES = ("string", "object", "array", "integer")

_URL_KEYS = ("key", "sig", "signature", "x-amz-signature", "x-goog-signature")
_USER_INFO = re.compile(r"://(?:[^\s/:@]{0,256}:([^\s/]{1,256})|([\w-]{32,256}))(?=@)")
_QUERY = re.compile(r"[?&#](?:amp;)?([\w.-]{1,64})=([^\s&#\"'<>)\]]+)")
_STAND_IN = re.compile(
    r"[<{$%\[*.].*|x+|(your|my)?[_-]?(pass(word)?|pw|secret|(api[_-]?)?key|token)([_-]here)?",
    re.IGNORECASE,
)
"""What a manual or a model writes where the reader's own credential goes."""
_QUOTED = re.compile(r"""(?<![\w.-])([\w.-]{1,64})["']? ?[:=,] ?b?["']([^"'\n]+)(?=["'])""")
_ASSIGNED = re.compile(r"(?:^|(?<=[\s;]))([\w.-]{1,64})=([^\s;&\"'(),\[]+)(?![^\s;&])")
_BEARER = re.compile(r"\bBearer ([\w.~+/=-]{16,})")
_HEADER_OR_SETTINGS = re.compile(r"([\w-]{1,64}: )?Bearer \S+$|\w+( \w+)?=[^\s;]+[ ;]+\w+( \w+)?=")
"""How a text begins that is a header's value or a connection string, and no prose about one."""

Found = Callable[[str], object]
"""Is told of each credential that is taken out of a text."""


@lru_cache(maxsize=4096)
def suspicion(name: str) -> Literal["sure", "likely"] | None:
    words = " ".join(_WORD.findall(name[-100:])).lower()
    if _SURE.search(words):
        return "sure"
    return "likely" if _LIKELY.search(words) and not _ORDINARY.search(words) else None


def is_credential(name: object, value: object) -> bool:
    """Whether ``value``, under a key, field or parameter called ``name``, is to be masked."""
    if isinstance(name, bytes):
        name = name.decode("latin-1")
    if not isinstance(name, str) or (level := suspicion(name)) is None:
        return False
    if value is None or isinstance(value, (bool, float)):
        return False
    if isinstance(value, int):
        return name.lower().endswith(("password", "passcode"))
    if isinstance(value, (str, bytes)):
        text = value if isinstance(value, str) else value.decode("latin-1")
        return bool(text) if level == "sure" else _looks_generated(name, text)
    if isinstance(value, Mapping) and value.get("type") in _JSON_TYPES:
        return False  # a tool's schema, which describes a parameter of that name
    if isinstance(value, (Mapping, list, tuple, set)) and not value:
        return False
    return level == "sure" or name.lower().endswith("auth")


def _looks_generated(name: str, text: str) -> bool:
    """Not a word or a sentence. Nor a path, or a URL, which has rules of its own."""
    is_place = "://" in text or (text.startswith(("/", "~/")) and text.count("/") > 1)
    is_token = name.lower().endswith(("token", "pwd")) and _NO_WORD.fullmatch(text)
    return not is_place and bool(is_token or _GENERATED.search(text))


def without_url_credentials(text: str, found: Found) -> str:
    """For any text. Returns ``text`` itself if it has none."""
    if len(text) < 1000 and ("=" in text or "Bearer " in text) and _HEADER_OR_SETTINGS.match(text):
        text = _replace(_ASSIGNED, _replace(_BEARER, text, found), found, is_credential)
    if "://" in text and "@" in text:
        text = _replace(_USER_INFO, text, found)
    if "=" in text:
        text = _replace(_QUERY, text, found, _is_url_key)
    return text


def without_credentials(text: str, found: Found) -> str:
    """For errors, source code and what libraries log, which also quote headers and settings."""
    text = _replace(_BEARER, without_url_credentials(text, found), found)
    return _replace(_ASSIGNED, _replace(_QUOTED, text, found, is_credential), found, is_credential)


def _is_url_key(name: str, value: str) -> bool:
    return is_credential("token" if name.lower() in _URL_KEYS else name, value)


def _replace(
    pattern: re.Pattern[str],
    text: str,
    found: Found,
    applies: Callable[[str, str], bool] = lambda name, value: True,
) -> str:
    """Mask the last group of each match, if that ``applies`` under the name in the first."""

    def masked(match: re.Match[str]) -> str:
        group = match.lastindex or 0
        if _STAND_IN.fullmatch(match[group]) or not applies(match[1], match[group]):
            return match[0]
        found(match[group])
        return text[match.start() : match.start(group)] + MASKED_TEXT

    changed = pattern.sub(masked, text)
    return text if changed == text else changed
