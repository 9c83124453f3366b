"""What the keys of a State hold, for the proof of ``requires``.

The ways that an action can go are kept apart as cases, so that what it writes to one key can
tell what it has written to another.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from typedburr.analysis.facts import Content, Outcome
from typedburr.analysis.interpreter.core.base_value import MAYBE_NONE, NOT_NONE, Value
from typedburr.analysis.interpreter.core.values import (
    Const,
    Entries,
    Instance,
    constants,
    may_be_none,
)

Case = frozenset[tuple[str, frozenset[object]]]
"""Each key that was changed, with the constants or ``Content`` that it may hold."""

_MOST_CASES = 128
_KEPT: frozenset[object] = frozenset([Content.KEPT])


def contents_of(value: Value) -> frozenset[object]:
    """What a key holds once ``value`` is written to it."""
    if value is MAYBE_NONE:
        return frozenset([None, Content.UNKNOWN])
    if (options := constants(value)) is not None:
        return frozenset(map(_of_constant, options))
    is_set = value is NOT_NONE or type(value) is Instance
    return frozenset([Content.SET if is_set else Content.UNKNOWN])


def _of_constant(constant: Const) -> object:
    if constant.value is None and constant.enum is None:
        return None if may_be_none(constant) else Content.UNKNOWN
    # A member of an enum is true whatever its value is.
    return Content.SET if constant.enum is not None and not constant.value else constant.value


class KeyContents(NamedTuple):
    watched: frozenset[str] | None = None
    """The keys that are followed; ``None`` for all."""
    assumed: frozenset[tuple[str, object]] = frozenset()
    """What some keys held when the action started."""
    cases: frozenset[Case] | None = frozenset([frozenset()])

    def lost(self) -> "KeyContents":
        return self._replace(cases=None)

    @staticmethod
    def joined(a: "KeyContents | None", b: "KeyContents | None") -> "KeyContents":
        if a is None or b is None or a.cases is None or b.cases is None:
            return (a or b or KeyContents()).lost()
        return a.with_cases(a.cases | b.cases)

    def with_cases(self, cases: Iterable[Case]) -> "KeyContents":
        distinct = frozenset(cases)
        return self._replace(cases=distinct if len(distinct) <= _MOST_CASES else None)

    def after(self, *alternatives: Outcome) -> "KeyContents":
        """The contents after any one of these changes. ``Content.KEPT`` leaves a key as it is."""
        if self.cases is None:
            return self
        return self.with_cases(
            self._changed(case, changes) for case in self.cases for changes in alternatives
        )

    def _changed(self, case: Case, changes: Outcome) -> Case:
        now = dict(case)
        for key, new in changes.items():
            if self.watched is None or key in self.watched:
                now[key] = new - _KEPT | now.get(key, _KEPT) if Content.KEPT in new else new
        return frozenset(now.items())

    def held(self, key: str) -> set[object]:
        """All that ``key`` may hold now."""
        if self.cases is None:
            return {Content.UNKNOWN}
        before = dict(self.assumed).get(key, Content.UNKNOWN)
        options = (each for case in self.cases for each in dict(case).get(key, _KEPT))
        return {before if each is Content.KEPT else each for each in options}

    def written(self, verb: str, entries: Entries) -> "KeyContents":
        if entries.rest is not None:
            named = {entry.key for entry in entries.entries if entry.certain}
            if self.watched is None or not self.watched <= named:
                return self.lost()
        changes = {}
        for entry in entries.entries:
            new = contents_of(entry.value)
            if verb not in ("writes", "returns"):
                new = frozenset([Content.MISSING if verb == "deletes" else Content.SET])
            changes[str(entry.key)] = new if entry.certain else new | _KEPT
        return self.after(changes)

    def wiped(self, kept: Collection[str]) -> "KeyContents":
        if self.watched is None:
            return self.lost()
        return self.after(
            {key: frozenset([Content.MISSING]) for key in self.watched if key not in kept}
        )

    def merged(self, other: "KeyContents | None") -> "KeyContents":
        if other is None or other.cases is None:
            return self.lost()
        return self.after(*map(dict, other.cases))
