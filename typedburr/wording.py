"""Sentences that the static checks and the run time both say."""

import json
from collections.abc import Collection, Iterable

SHOWN_MIGRATION = "Migration(state=upgrade)"
"""How an error about a stored value spells the migration that it asks for."""
_MOST_LISTED = 20


def quoted(name: object) -> str:
    """A name in double quotes, with line breaks and control characters escaped."""
    text = name if isinstance(name, str) else str(name)  # a string enum shows as its value
    return json.dumps(text, ensure_ascii=False)


def listed(names: Iterable[object]) -> str:
    """Names as a list display, cut short when there are many."""
    shown = [quoted(name) for name in names]
    if len(shown) > _MOST_LISTED:
        shown[_MOST_LISTED:] = [f"... {len(shown) - _MOST_LISTED} more"]
    return f"[{', '.join(shown)}]"


def kind_in_words(value: object) -> str:
    """What a value is, without showing it: "a list", "an int" or "None"."""
    if value is None:
        return "None"
    name = type(value).__name__
    return f"an {name}" if name.startswith(tuple("aeioAEIO")) else f"a {name}"


def near_match(name: object, known: Iterable[str]) -> str | None:
    """The known name of which ``name`` is most likely a typo."""
    from difflib import get_close_matches

    by_lower_case = {other.lower(): other for other in known if other != name}
    # 0.66 admits two swapped letters in a three-letter name.
    matches = get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.66)
    return by_lower_case[matches[0]] if matches else None


def advice(suggestion: str | None, remedy: str | None) -> str:
    """The end of a message: the near match if there is one, or else the remedy."""
    if suggestion is not None:
        return f"; did you mean {quoted(suggestion)}?"
    return f"; {remedy}" if remedy else ""


def undeclared(subject: str, verb: str, key: object, role: str, keys: Collection[str]) -> str:
    """Say that ``subject`` used a key outside its ``role``, "reads" or "writes"."""
    return f"{subject} {verb} {quoted(key)}, which is not in {role}={listed(keys)}"


def not_a_field(key: object, model: str) -> str:
    return f"{quoted(key)} is not a field of {model}"
