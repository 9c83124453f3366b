"""The encoded values of a run's state at any of its records."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from typedburr.codec.chains import DELETE, EXTEND, SET, Change, data_of
from typedburr.codec.forms import PART, SHARED, Data, kind_in
from typedburr.storage.database import Connection
from typedburr.storage.log import Chain
from typedburr.storage.records import NO_RECORD, App, Ids
from typedburr.tracking.archive import Archive
from typedburr.tracking.schema import Run

_PLACEHOLDER = b'{"__kind__":"placeholder"'
_KEPT = 6
"""How many versions of each key stay in memory."""
_LOOK_BACK = 200
"""A version this many changes back is kept too, so that walking backwards is as quick as on."""


class Version(NamedTuple):
    """The value of one key. It shares with the version before it what was not changed."""

    data: Data
    revision: int
    place: int
    is_lossy: bool
    """Whether it has had a placeholder since it was last set."""
    added: int = 0
    """If it is the list before it with more items, how many."""


Versions = Mapping[str, Version]
"""In the order of the state's keys."""


def after(before: Versions, changes: Iterable[Change], *, in_place: bool = False) -> Versions:
    """With ``in_place``, a list of ``before`` grows itself, which saves copying a long history."""
    versions = dict(before)
    for change in changes:
        old, chain = before.get(change.key), [(change.operation, change.data)]
        where = change.revision, change.place
        if change.operation == DELETE:
            versions.pop(change.key, None)
        elif change.operation == EXTEND and old is not None and type(old.data) is list:
            more = _followed(old._replace(data=[]), chain, *where)
            items = old.data if in_place else old.data.copy()
            items += more.data
            versions[change.key] = more._replace(data=items, added=len(more.data))
        else:
            versions[change.key] = _followed(old, chain, *where)
    return versions if versions.keys() == before.keys() else _in_order(versions)


class States:
    """Use it from one thread at a time."""

    def __init__(self, archive: Archive, run: Run) -> None:
        self._archive, self._ids, self._name = archive, Ids(None, run.id), run.names.app_id
        self._kept: dict[str, deque[Version]] = defaultdict(lambda: deque(maxlen=_KEPT))

    def around(self, earlier: int, later: int) -> tuple[Versions, Versions]:
        """At a revision, and at the same or the next."""
        log = self._archive.log

        def read(connection: Connection) -> tuple[Versions, Versions]:
            if (app := log.app(connection, self._ids)) is None:
                raise ValueError
            ends = log.ends(connection, app.tip.app, earlier)
            live = (end for end in ends if end.operation != DELETE)
            before = _in_order({end.key: self._version(connection, app, end) for end in live})
            ends = log.ends(connection, app.tip.app, later)
            return before, after(before, (end for end in ends if end.revision > earlier))

        with log.reading(self._name):
            before, now = log.transact(read, write=False)
        for key, version in now.items():
            if version.revision > earlier:
                self._kept[key].append(version)
        return before, now

    def _version(self, connection: Connection, app: App, last: Change) -> Version:
        log, kept = self._archive.log, self._kept[last.key]
        earlier = [each for each in kept if each.revision <= last.revision]
        base = max(earlier, key=lambda each: each.revision, default=None)
        if base is not None:  # the least recently used goes first
            del kept[[each is base for each in kept].index(True)]
            kept.append(base)
            if base.revision == last.revision:
                return base
        chain = log.chain(connection, app, last, NO_RECORD if base is None else base.revision)
        if len(chain) > 2 * _LOOK_BACK and (
            back := log.end(connection, app.tip.app, last.key, last.revision - _LOOK_BACK)
        ):
            rest = len(log.chain(connection, app, last, after=back.revision)) if back != last else 0
            base = _followed(base, chain[: len(chain) - rest], back.revision, back.place)
            chain = chain[len(chain) - rest :]
            kept.append(base)
        kept.append(_followed(base, chain, last.revision, last.place))
        return kept[-1]


def _followed(base: Version | None, chain: Chain, revision: int, place: int) -> Version:
    if base is None or (chain and chain[0][0] == SET):
        data, was_lossy = data_of(chain), False
    else:
        data, was_lossy = data_of(chain, base.data), base.is_lossy
    is_lossy = was_lossy or any(_PLACEHOLDER in text for _, text in chain)
    return Version(unfolded(data), revision, place, is_lossy)


def _in_order(versions: Versions) -> Versions:
    return dict(sorted(versions.items(), key=lambda entry: entry[1].place))


def unfolded(data: Data) -> Data:
    """With each repeated part in the places that refer to it."""
    if kind_in(data) != SHARED:
        return data
    parts: list[Data] = []
    seen: dict[int, Data] = {}

    def filled(each: Data) -> Data:
        if kind_in(each) == PART:
            return parts[each["value"]]
        if type(each) not in (list, dict):
            return each
        if id(each) not in seen:
            is_list = type(each) is list
            items = [*map(filled, each if is_list else each.values())]
            seen[id(each)] = items if is_list else dict(zip(each, items, strict=True))
        return seen[id(each)]

    for part in data["value"]:
        parts.append(filled(part))
    return parts[-1]
