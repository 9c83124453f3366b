"""Slips of the finger: stricter than a near match, which also takes "user_age" for "user_name"."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property

_SLIP = 0.84
"""How alike two keys are when one letter is missing, extra or wrong, in all but the shortest."""


def is_slip(key: str, other: str) -> bool:
    if re.sub(r"\d", "", key) == re.sub(r"\d", "", other):
        return False
    key, other = key.lower(), other.lower()
    return sorted(key) == sorted(other) or SequenceMatcher(a=other, b=key).ratio() >= _SLIP


class Keys:
    """Keys among which a slip is found without a look at each."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = set(keys)

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def has_one_meant_by(self, key: str) -> bool:
        alike = (other for each in _shortened(key) for other in self._by_shortened.get(each, ()))
        return any(is_slip(key, other) for other in alike)

    @cached_property
    def _by_shortened(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key in self._keys:
            for each in _shortened(key):
                found[each].append(key)
        return found


def _shortened(key: str) -> set[str]:
    """The key, whole and less each one letter. Two keys that are a slip apart share one."""
    key = key.lower()
    return {key[:index] + key[index + 1 :] for index in range(len(key) + 1)}
