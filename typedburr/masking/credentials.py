"""What counts as a credential, by its name and its value.

A false alarm has a price, since a record with a masked value cannot be resumed from. So the less
that a name says, the more its value has to look like a credential.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

MASKED_TEXT = "<masked>"

Suspicion = Literal["sure", "likely", "token", "possible"]
"""As for ``api_key``, ``openai_key``, ``github_token`` and ``weather_key``."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ALWAYS = r"""
    pass\ ?(word|wd|phrase|code)s? | \b(secrets?|credentials?|creds|bearer|jwt)
    | (api|\baccess|\bauth|\brefresh|\bsecret|\bprivate)\ ?(key|token)s?
    | \b(signing|encryption|license|subscription)\ keys?
"""
_HEADER = r"^((proxy|http|set|session|auth|x)\ )*(authorization|cookies?)"
_ISSUERS = """
    open\\ ?ai|anthropic|claude|gemini|google|azure|aws|cohere|mistral|groq|hf|llm|stripe|github
    |slack|app|client|consumer|master|admin|service|account|ssh|deploy|webhook|hmac|shared
"""
_LEVELS: dict[Suspicion, str] = {
    "sure": rf"({_ALWAYS}|{_HEADER}|\b(conninfo|connection\ string))$",
    "token": r"(token|\bpwd)$",
    "likely": rf"""
        ({_ALWAYS}|\bauthorization|\bauth|\bcookie)(\ (value|header|hash|prod|dev|test|new|old))?$
        | (\b({_ISSUERS})|^x\ .*)\ key$ | \b(pass|dsn|(database|db)\ ur[il])$
    """,
    "possible": rf"({_ALWAYS})\b | \ key$",
}
_ORDINARY = re.compile(
    r"""
    \b(first|last|next|prev|previous|current|page|continuation|cursor|sync|resume|max|min|per
      |stop|start|end|eos|bos|pad|unk|sep|cls|mask|special|cancel|cancellation|from|to)\ token$
    | \b(partition|cache|sort|primary|foreign|state|step|idempotency|public|object|s|file|row|hash
      |lookup|group|routing|dedupe?|unique|answer|input|output|memory|issue|project|thread
      |doc|document|chunk|item|record|entity|node|message|task|job|content|blob)\ key$
    | \ (at|id|name|path|file|dir|env|var|type|status|state|policy|hint|prompt|url|uri|arn)$
      (?<!database\ ur.)(?<!db\ ur.)
    """,
    re.VERBOSE,
)
_VERDICT = re.compile(
    r"yes|no|true|false|none|null|n/a|(not )?(set|required)|missing|invalid|expired"
    r"|approved|granted|denied|pending",
    re.IGNORECASE,
)
"""What is said about a credential, as under ``needs_password`` or ``authorization``."""
_WORDS = re.compile(r"(?!(Basic|Bearer|Token) )[^\W\d_]{1,15}([,.]? [^\W\d_]{1,15})+\.?")
_HAS_ANOTHER_MEANING = ("credential", "credentials", "cookie", "cookies", "authorization")
_PIECE_OF_TEXT = re.compile(r"[A-Z]?[^\W\dA-Z_]{1,19}|[\W_]{1,3}[^\W\d_]{1,19}|[\W_]+|<.*>")
"""What a language model calls a token."""
_NO_WORD = re.compile(r"\S{8,}|(?=.*[\d_-])\S{6,}")
_GENERATED = re.compile(r"((Basic|Bearer|Token) )?(\S{16,}|(?=\S*\d)(?=\S*[a-z])\S{8,})")
_RANDOM = re.compile(r"^[spr]k[-_]|(?<![^\W_])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16}")
_JSON_TYPES = ("string", "object", "array", "integer")


@lru_cache(maxsize=4096)
def suspicion(name: str) -> Suspicion | None:
    words = " ".join(_WORD.findall(name[-100:])).lower()
    found = (level for level, pattern in _LEVELS.items() if re.search(pattern, words, re.VERBOSE))
    level = next(found, None)
    if level != "sure" and _ORDINARY.search(words):
        return None
    return "likely" if level == "possible" and name.isupper() else level  # as in the environment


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
        return _fits(name.lower(), level, text)
    if isinstance(value, Mapping) and _is_a_schema(value):
        return False
    if isinstance(value, (Mapping, list, tuple, set)) and not value:
        return False
    if isinstance(value, list) and name.lower().endswith(("cookies", "credentials")):
        return not all(isinstance(each, str) and _WORDS.fullmatch(f"a {each}") for each in value)
    return level == "sure" or name.lower().endswith("auth")


def looks_generated(text: str) -> bool:
    """No word and no sentence, though it may be a name such as ``gpt-4o-mini``."""
    return _GENERATED.fullmatch(text.strip()) is not None or looks_random(text)


def looks_random(text: str) -> bool:
    return _RANDOM.search(text) is not None


def _is_a_schema(value: Mapping[object, object]) -> bool:
    """A tool's, which describes a parameter that is named like a credential."""
    kind = value.get("type")
    kind = kind[0] if isinstance(kind, list) and kind else kind
    return kind in _JSON_TYPES or any(key in value for key in ("anyOf", "oneOf", "allOf", "$ref"))


def _fits(name: str, level: Suspicion, text: str) -> bool:
    if level == "sure":
        is_prose = name.endswith(_HAS_ANOTHER_MEANING) and _WORDS.fullmatch(text)
        return bool(text) and not (is_prose or _VERDICT.fullmatch(text))
    if "://" in text or (text.startswith(("/", "~/")) and text.count("/") > 1):
        return False  # a path, or a URL, which has rules of its own
    if level == "possible":
        return looks_random(text) and len(text.split(None, 2)) < 3
    if name == "token" and _PIECE_OF_TEXT.fullmatch(text.strip()):
        return False
    return looks_generated(text) or (level == "token" and bool(_NO_WORD.fullmatch(text)))
