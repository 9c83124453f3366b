"""From one State's values to the next as a change for each key. Nothing here has an effect."""

from collections.abc import Collection, Mapping
from itertools import count
from typing import Any, NamedTuple

from typedburr.codec import chains
from typedburr.codec.chains import Change, Link
from typedburr.codec.coding import Coding
from typedburr.state import AppendFields, ExtendFields, State
from typedburr.state.access import changes_of, values_of

FORGOTTEN = b"forgotten"
"""The data of a deletion after which the key may get a default again."""


class Stored(NamedTuple):
    """The values as the log has them."""

    links: Mapping[str, Link]
    """The end of each key's chain."""
    deleted: frozenset[str]


NOTHING = Stored({}, frozenset())


def encode(
    stored: Stored,
    values: Mapping[str, Any],
    coding: Coding,
    revision: int,
    *,
    written: Collection[str] | None = None,
    appended: Collection[str] = (),
    deleted: frozenset[str] | None = None,
) -> tuple[Stored, list[Change]]:
    """The changes after which the log has ``values``, and what it then has.

    ``written`` are the keys whose value may have changed though it is the same object: by default
    all. ``appended`` vouches that a key's list is the stored one with more items. ``deleted`` are
    the keys that must get no default: by default, each that has ever gone.
    """
    old, links, changes = stored.links, {}, []
    places = None
    for key, value in values.items():
        link, change = old.get(key), None
        if link is None:
            places = places or count(max((each.place for each in old.values()), default=-1) + 1)
            change, link = chains.start(key, value, next(places), revision, coding)
        elif link.value is not value or written is None or key in written or link.rewrite:
            grew = key in appended
            change, link = chains.advance(key, link, value, revision, coding, appended=grew)
        links[key] = link
        if change is not None:
            changes.append(change)
    gone = old.keys() - links.keys()
    deleted = (stored.deleted.union(gone) if deleted is None else deleted).difference(links)
    if gone or deleted != stored.deleted:
        for key in sorted((gone | (deleted ^ stored.deleted)) - links.keys()):
            deletion = chains.deletion(key, revision)
            changes.append(deletion if key in deleted else deletion._replace(data=FORGOTTEN))
    return Stored(links, deleted), changes


def touched(state: State[Any], previous: State[Any]) -> tuple[set[str], set[str]]:
    """The keys that the step from ``previous`` wrote, and those of them that it only added to."""
    written: set[str] = set()
    replaced: set[str] = set()
    for kind, operands in () if values_of(state) is values_of(previous) else changes_of(state):
        written.update(operands)
        if kind is not AppendFields and kind is not ExtendFields:
            replaced.update(operands)
    return written, written - replaced
