"""Sorts the mentions of one word by what they mean."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from typedburr.analysis.reports.data import Position
from typedburr_lint.symbols.mentions import (
    Counts,
    Mention,
    Mentions,
    Obstacle,
    Owner,
    Place,
    Role,
    Word,
)


class Group(NamedTuple):
    """Mentions that share an owner or a spelling, however indirectly."""

    mentions: list[Mention]
    owners: set[Owner]

    def having(self, *roles: Role) -> list[Mention]:
        return [each for each in self.mentions if each.role in roles]

    def is_adrift(self, kind: str) -> bool:
        """Whether nothing says which key or action is meant, as in code that no graph has."""
        if kind == "action":
            return not self.having(Role.REGISTRATION)
        return all(owner.kind == "action" for owner in self.owners)


class Meaning(NamedTuple):
    """One key or one action."""

    word: Word
    group: Group
    is_sole: bool
    """Whether the project has no other of this kind and name."""
    obstacles: list[Obstacle]


def mention_at(modules: Iterable[Mentions], path: str, position: Position) -> Mention | None:
    """The narrowest one. Of an action's definitions, one that a graph has."""
    found = (
        mention
        for module in modules
        for mentions in module.by_word.values()
        for mention in mentions
        if mention.place.covers(path, position)
    )

    def order(mention: Mention) -> tuple[int, int, bool]:
        start, end = mention.place.span
        has_graph = any(owner.kind == "graph" for owner in mention.owners)
        return end.line - start.line, end.column - start.column, not has_graph

    return min(found, key=order, default=None)


def meaning_of(mention: Mention, modules: Sequence[Mentions]) -> Meaning:
    word, groups = mention.word, _groups(mention.word, modules)
    own = next(each for each in groups if mention in each.mentions)
    anchored = [each for each in groups if not each.is_adrift(word.kind)]
    adrift = [each for each in groups if each.is_adrift(word.kind) and _is_spelt(each)]
    obstacles = []
    if len(anchored) <= 1 and (own in anchored or own in adrift):  # they can only mean that one
        parts = anchored + adrift
        own = Group(
            [m for each in parts for m in each.mentions], set().union(*(g.owners for g in parts))
        )
    else:
        reason = f'it may mean another {word.kind} "{word.text}"'
        obstacles = [Obstacle(word.kind, each.mentions[0].place, (), reason) for each in adrift]
    twins = [each for each in anchored if each is not own] if len(anchored) > 1 else []
    obstacles += _obstacles_to(word, own, twins, modules)
    return Meaning(word, own, len(anchored) <= 1, obstacles)


def _obstacles_to(
    word: Word, own: Group, twins: list[Group], modules: Sequence[Mentions]
) -> list[Obstacle]:
    if own.having(Role.FIELD):  # two models keep their keys apart
        twins = [each for each in twins if not each.having(Role.FIELD)]
    has_graph = any(owner.kind == "graph" for owner in own.owners)
    concerned: dict[Counts, set[Owner]] = {
        Counts.ALWAYS: own.owners,
        Counts.WITH_A_TWIN: own.owners.union(*(g.owners for g in twins)) if twins else set(),
        Counts.WITHOUT_A_GRAPH: set() if has_graph else own.owners,
    }
    obstacles = (each for module in modules for each in module.obstacles if each.kind == word.kind)
    return [each for each in obstacles if not concerned[each.counts].isdisjoint(each.owners)]


def _is_spelt(group: Group) -> bool:
    return any(each.role is not Role.DEFINITION for each in group.mentions)


def _groups(word: Word, modules: Sequence[Mentions]) -> list[Group]:
    mentions = list(dict.fromkeys(m for each in modules for m in each.by_word.get(word, ())))
    ties: list[Sequence[Owner | Place | Mention]] = [
        (each, *each.owners, *filter(None, [each.spelling])) for each in mentions
    ]
    ties += [link for each in modules for link in each.links.get(word, ())]
    tied_to: dict[object, list[int]] = defaultdict(list)
    for number, tie in enumerate(ties):
        for item in tie:
            tied_to[item].append(number)
    groups, seen = [], set[int]()
    for first in range(len(mentions)):
        if first in seen:
            continue
        members = [first]
        seen.add(first)
        for number in members:  # it grows on the way
            for item in ties[number]:
                new = [each for each in tied_to.pop(item, ()) if each not in seen]
                seen.update(new)
                members += new
        owners = {item for number in members for item in ties[number] if isinstance(item, Owner)}
        groups.append(Group([mentions[n] for n in sorted(members) if n < len(mentions)], owners))
    return groups
