"""How an action can end, on a path that follows one required key."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product

from typedburr.analysis.facts import Content, Name, Node, Outcome
from typedburr.analysis.proof.decisions import Domains, agrees
from typedburr.analysis.proof.knowledge import Knowledge, is_constant, is_unmet
from typedburr.analysis.walking import walk

_MOST_SPLITS = 32
_ANY_OTHER = "<a name that no condition has>"
_KEPT = frozenset([Content.KEPT])

Try = Callable[[Mapping[str, object]], tuple[Outcome, ...] | None]
"""The ways that the action can end, given what some keys hold."""


class Step:
    def __init__(self, node: Node, key: str, domains: Domains, attempt: Try) -> None:
        self._key, self._domains, self._try = key, domains, attempt
        self._site = node.action.site if node.action else None
        self._writes = keys_of(node.declaration.writes)
        readable = keys_of(node.declaration.readable)
        read = node.action.effects.may_read if node.action else None
        if node.action and node.action.model_style:
            readable |= self._writes
        self._reads = sorted(readable if read is None else read)
        self.is_in_doubt = False
        """Whether a way to end was left out, as it is unknown or may be impossible."""

    def ends(self, known: Knowledge) -> Iterator[tuple[Knowledge, bool]]:
        """With each comes whether the action may also end with the key the other way."""
        outcomes = self._try(known.known(self._reads))
        if outcomes is None:
            self.is_in_doubt |= self._key in self._writes
            unknown = {key: Content.TIED for key in self._writes if key != self._key}
            yield known.without(self._writes).holding(unknown), False
        elif not self._is_mixed(outcomes, known):
            yield from ((each, False) for each in self._after(outcomes, known))
        else:
            ways = [(way, self._try(way.known(self._reads)) or ()) for way in self._splits(known)]
            if any(way.of(key) is _ANY_OTHER for way, _ in ways for key in self._reads):
                self.is_in_doubt = True  # the action may know of names that no condition does
                if not any(self._may_lack_it(ends, way) for way, ends in ways):
                    ways = [(known, outcomes)]
            yield from ((each, True) for way, ends in ways for each in self._after(ends, way))

    def _left(self, outcome: Outcome, known: Knowledge) -> list[object]:
        options = sorted(outcome.get(self._key, _KEPT), key=repr)
        return [known.of(self._key) if each is Content.KEPT else each for each in options]

    def _may_lack_it(self, outcomes: Iterable[Outcome], known: Knowledge) -> bool:
        return any(is_unmet(each) for one in outcomes for each in self._left(one, known))

    def _is_mixed(self, outcomes: Iterable[Outcome], known: Knowledge) -> bool:
        """Whether it ends with the key on some paths, and without it on others."""
        return len({is_unmet(each) for one in outcomes for each in self._left(one, known)}) > 1

    def _splits(self, known: Knowledge) -> list[Knowledge]:
        """The keys that it reads may decide how it ends, so each of their values is tried."""
        ways = [known]
        for key in self._reads:
            more = [each for way in ways for each in self._values(key, way)]
            ways = more if key != self._key and len(more) <= _MOST_SPLITS else ways
        return ways

    def _values(self, key: str, known: Knowledge) -> list[Knowledge]:
        domains = self._domains
        if domains.of(key) or known.of(key) is not Content.UNKNOWN or not domains.is_switch(key):
            return domains.splits(key, known)
        names = (*domains.compared[key], _ANY_OTHER)
        return [known.holding({key: each}) for each in names if agrees(each, known.about(key))]

    def _after(self, outcomes: Sequence[Outcome], known: Knowledge) -> Iterator[Knowledge]:
        is_mixed = self._is_mixed(outcomes, known)
        open_reads = [
            key for key in self._reads if key != self._key and not is_constant(known.of(key))
        ]
        # An edge before it may have asked just what it asks itself.
        was_asked = any(map(known.about, open_reads))
        for outcome in outcomes:
            for left in self._left(outcome, known):
                if is_mixed and is_unmet(left) and was_asked:
                    self.is_in_doubt = True
                    continue
                is_telling = is_mixed and is_unmet(left)
                changes: dict[str, list[object]] = {
                    k: [Content.TIED] for k in open_reads if is_telling
                }
                for key in sorted(outcome.keys() - {self._key}):
                    changes[key] = self._written(
                        key, outcome, outcomes if is_telling else (), known
                    )
                    if is_unmet(left) and self._reports_progress(key, outcomes, known):
                        changes[key] = [Content.TIED]
                rest = known.without(outcome)
                for values in islice(product(*changes.values()), _MOST_SPLITS):
                    yield rest.holding({**dict(zip(changes, values, strict=True)), self._key: left})

    def _reports_progress(self, key: str, outcomes: Sequence[Outcome], known: Knowledge) -> bool:
        """Whether ``key`` may be a router's verdict on a counter, or on what goes with our key."""
        options = {each for outcome in outcomes for each in outcome.get(key, _KEPT)}
        is_switch = self._domains.is_switch(key)  # one that is unknown is a model's free choice
        is_open = len(options) > 1 or (options == {Content.UNKNOWN} and not is_switch)
        held = (known.of(each) for each in self._reads if each != key)
        return is_open and any(each is Content.TIED or type(each) is int for each in held)

    def _written(
        self, key: str, outcome: Outcome, others: Sequence[Outcome], known: Knowledge
    ) -> list[object]:
        """What another key holds. With ``others``, it may tell this outcome from those."""
        options = sorted(outcome[key], key=repr)
        values = [known.of(key) if each is Content.KEPT else each for each in options]
        if len(values) == 1 and is_constant(values[0]):
            return values
        is_alike = values == [Content.SET] and all(each.get(key) == outcome[key] for each in others)
        if others and (not is_alike or (key in self._reads and self._has_a_threshold())):
            return [Content.TIED]
        # A flag that is worked out from the key, or from what is tied to it, is a verdict on it.
        is_informed = any(
            known.of(each) is Content.TIED or (each == self._key and is_unmet(known.of(each)))
            for each in self._reads
        )
        is_verdict = is_informed and not self._domains.is_switch(key)
        return [Content.TIED] if is_verdict and Content.UNKNOWN in values else values

    def _has_a_threshold(self) -> bool:
        """Whether the action may test a count of its own, as an edge after it does."""
        parts = walk(self._site.node) if self._site else ()
        operators = (each for part in parts if type(part) is ast.Compare for each in part.ops)
        return any(isinstance(each, (ast.Lt, ast.LtE, ast.Gt, ast.GtE)) for each in operators)


def keys_of(names: Iterable[Name] | None) -> set[str]:
    return {name.text for name in names or ()}
