"""Which of an action's edges a path can take, and what it knows once it has."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from typedburr.analysis.facts import Clause, Content, Edge, GraphFacts
from typedburr.analysis.proof.knowledge import Knowledge, is_constant, is_unmet

_MOST_VALUES = 16
_MOST_WAYS = 64
_VALUES: dict[str, tuple[object, ...]] = {"bool": (False, True), "none": (None,)}
_COMPARE: dict[str, Callable[[Any, Any], object]] = {
    "eq": operator.eq,
    "lt": operator.lt,
    "lte": operator.le,
    "truthy": lambda value, _: value,
}

Answers = Iterator[tuple[bool, Knowledge]]


class Domains:
    """The values that each key can have, as far as the model and the conditions name them."""

    def __init__(self, graph: GraphFacts) -> None:
        self._model = graph.model
        self.compared: dict[str, dict[object, None]] = defaultdict(dict)
        pending = [edge.test.clause for edge in graph.edges if edge.test.clause]
        for clause in pending:  # it grows on the way
            pending += clause.parts
            if clause.operator == "eq":
                self.compared[clause.keys[0]][clause.operand] = None

    def of(self, key: str) -> list[object] | None:
        """``None`` unless there are only a few."""
        if self._model is None:
            compared = self.compared.get(key, ())
            is_flag = compared and all(type(each) is bool for each in compared)
            return [False, True] if is_flag else None
        values: list[object] = []
        for member in self._model.shape(key).members:
            if member.kind not in ("bool", "none", "choice"):
                return None
            values += _VALUES.get(member.kind, ())
            values += [each.value for each in member.choices]
        return values if len(values) <= _MOST_VALUES else None

    def is_switch(self, key: str) -> bool:
        """Whether conditions ask which of several names it holds, as of a route."""
        return any(type(each) is str for each in self.compared.get(key, ()))

    def splits(self, key: str, known: Knowledge) -> list[Knowledge]:
        """One for each value that ``key`` may still have, if those are few."""
        content, values = known.of(key), self.of(key)
        if values is None or content not in (Content.UNKNOWN, Content.SET):
            return [known]
        possible = (each for each in values if each is not None or content is Content.UNKNOWN)
        return [known.holding({key: each}) for each in possible if agrees(each, known.about(key))]


def agrees(value: object, answers: Iterable[tuple[Clause, bool]]) -> bool:
    return all(c.operator == "other" or _answer(c, value) is answer for c, answer in answers)


def _answer(clause: Clause, value: object) -> bool | None:
    """``None`` if the comparison raises."""
    try:
        return bool(_COMPARE[clause.operator](value, clause.operand))
    except TypeError:
        return None


def _is_possible(answers: list[tuple[Clause, bool]]) -> bool:
    """Whether one value gives them all. If any does, one at or beside an operand does."""
    samples: list[object] = [0, 1, "", object()]
    for clause, _ in answers:
        if isinstance(operand := clause.operand, (int, float)):
            samples += [operand - 1e-6, operand + 1e-6]
        samples += [operand, f"{operand} "]
    return any(agrees(each, answers) for each in samples)


class Decision:
    """The choice of an edge after one step, on a path that follows the required ``key``."""

    def __init__(self, domains: Domains, key: str, known: Knowledge) -> None:
        self._domains, self._key, self._before = domains, key, known
        self.uncertain_edges: list[Edge] = []
        """The edges at which the path was given up, as it may be impossible."""

    def ways(self, edges: Iterable[Edge]) -> Iterator[tuple[Edge | None, Knowledge]]:
        """``None`` stands for no edge being taken."""
        undecided = [self._before]
        for edge in edges:
            clause = edge.test.clause or Clause("other", (self._key,), edge.site)
            answers = [each for known in undecided for each in self._ask(clause, known, edge)]
            undecided = self._distinct((known for answer, known in answers if not answer), edge)
            taken = [known for answer, known in answers if answer]
            if edge.certain:
                yield from ((edge, known) for known in taken)
            elif taken:
                self.uncertain_edges.append(edge)
        yield from ((None, known) for known in undecided)

    def _distinct(self, ways: Iterable[Knowledge], edge: Edge) -> list[Knowledge]:
        """Each further condition may double them."""
        distinct = list(dict.fromkeys(ways))
        if len(distinct) > _MOST_WAYS:
            self.uncertain_edges.append(edge)
        return distinct[:_MOST_WAYS]

    def _ask(self, clause: Clause, known: Knowledge, edge: Edge) -> Answers:
        """A path on which the condition raises has no answer."""
        if clause.operator == "not":
            yield from ((not a, k) for a, k in self._ask(clause.parts[0], known, edge))
        elif clause.operator in ("and", "or"):
            deciding, open_ways = clause.operator == "or", [known]
            for part in clause.parts:
                answers = [each for way in open_ways for each in self._ask(part, way, edge)]
                yield from (each for each in answers if each[0] is deciding)
                open_ways = self._distinct((k for a, k in answers if a is not deciding), edge)
            yield from ((not deciding, way) for way in open_ways)
        else:
            key = clause.keys[0] if len(clause.keys) == 1 else self._key
            for way in [known] if key == self._key else self._domains.splits(key, known):
                yield from self._ask_one(clause, way, edge)

    def _ask_one(self, clause: Clause, known: Knowledge, edge: Edge) -> Answers:
        contents = [known.of(key) for key in clause.keys]
        earlier = [answer for each, answer in known.answers if each == clause]
        if earlier:
            yield earlier[0], known
        elif clause.ask and (answer := clause.ask(known.known(clause.keys))) is not None:
            yield answer, known
        elif Content.MISSING in contents and clause.ask is None and edge.test.clause:
            return
        elif any(known.of(key) is None for key in clause.unwraps):
            return
        elif clause.operator != "other" and is_constant(contents[0]):
            if (answer := _answer(clause, contents[0])) is not None:
                yield answer, known
        elif is_unmet(known.of(self._key)) and self._may_be_decided(clause, contents):
            self.uncertain_edges.append(edge)
        elif clause.operator == "other":
            yield from ((each, known.answered(clause, each)) for each in (True, False))
        else:
            yield from self._compare(clause, known)

    def _may_be_decided(self, clause: Clause, contents: list[object]) -> bool:
        """Whether what the path knows may settle ``clause``, in a way that we cannot work out."""
        if Content.TIED in contents:
            return True
        asked = [each for key in clause.keys for each, _ in self._before.about(key)]
        if clause.operator != "other":
            return any(each.operator == "other" for each in asked)
        # One constant may do, as the first value of a counter does in `rounds < limit`.
        return self._key in clause.keys or any(map(is_constant, contents)) or bool(asked)

    def _compare(self, clause: Clause, known: Knowledge) -> Answers:
        key, is_equality = clause.keys[0], clause.operator == "eq"
        is_set = known.of(key) is Content.SET
        as_set = known if known.of(key) is Content.TIED else known.holding({key: Content.SET})
        if is_equality:
            if agrees(clause.operand, known.about(key)) and not (is_set and clause.operand is None):
                yield True, known.holding({key: clause.operand})
            yield False, (as_set if clause.operand is None else known.answered(clause, False))
            return
        for answer in (True, False):
            if _is_possible([*known.about(key), (clause, answer)]):
                may_be_none = clause.operator == "truthy" and not answer
                yield answer, (known if may_be_none else as_set).answered(clause, answer)
