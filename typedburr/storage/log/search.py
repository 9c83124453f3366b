"""Finds applications by their rows alone, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from itertools import product
from typing import get_args

from typedburr.errors import InputError
from typedburr.storage.log import sql
from typedburr.storage.log.claims import is_claimed
from typedburr.storage.log.core import Log, now
from typedburr.storage.records import LARGEST_NUMBER, App, moment, stored_name
from typedburr.storage.session import BEFORE_THE_FIRST, AppStatus
from typedburr.wording import kind_in_words, listed, near_match

_STATUSES: tuple[AppStatus, ...] = get_args(AppStatus)
_CLAIMED = "running", "crashed"
_PAGE = 200


class Unnamed(Enum):
    """The default of an argument for which ``None`` is a value like any other."""

    ANY = "any"

    def __repr__(self) -> str:
        return "<any>"


@dataclass(frozen=True, slots=True)
class Summary:
    """Where a stored application stands."""

    partition_key: str | None
    app_id: str
    status: AppStatus
    next_action: str | None
    """``None`` if there is none, or if it is to be decided on resuming."""
    sequence_id: int | None
    """Of its last step; ``None`` before the first has ended."""
    updated_at: datetime
    """When it was last saved, in UTC."""


class Search:
    """Holds no transaction between pages, so that the caller may change what it finds."""

    def __init__(
        self,
        log: Log,
        partition_key: str | Unnamed | None,
        status: AppStatus | None,
        next_action: str | None,
        older_than: timedelta | None,
        children: bool,
    ) -> None:
        _check(status, next_action, older_than)
        self._log, self._status, self._children = log, status, children
        self._equal: dict[str, object] = {}
        """The columns that have to have a value."""
        if partition_key is not Unnamed.ANY:
            self._equal["partition_key"] = stored_name(partition_key, "partition_key")
        if next_action is not None:
            self._equal["next_action"] = stored_name(next_action, "next_action")
        self._is_narrow = any(each is not None for each in (status, next_action, older_than))
        age = (older_than or timedelta()) // timedelta(microseconds=1)
        self._saved_by = max(-LARGEST_NUMBER, min(now() - age, LARGEST_NUMBER))
        self._has_age = older_than is not None

    def pages(self) -> Iterator[list[Summary]]:
        """Each step waits for the database."""
        for page in self._rows():
            with self._log.reading(None):
                found = list(map(_summary, page))
            yield [each for each in found if self._status in (None, each.status)]

    def _rows(self) -> Iterator[list[App]]:
        equal = self._equal
        tops = equal if self._children else equal | {"is_child": 0}
        if not self._is_narrow:
            yield from self._scan(tops, "", ("app_id",) if equal else ("id",))
            return
        if self._status is None or self._status in _CLAIMED:
            for page in self._scan({}, "holder <> ''", ("id",)):
                yield [app for app in page if self._matches(app)]
        statuses = [each for each in _STATUSES if self._status in (None, each)]
        at_rest = "holder = '' AND saved_at <= ?"
        if not self._has_age:
            # What is saved during the search is left out, or a loop over it might never end. A
            # time that is yet to come is that of a machine whose clock is ahead of ours.
            at_rest = "holder = '' AND (saved_at <= ? OR saved_at > ?)"
        for status, is_child in product(statuses, range(1 + self._children)):
            if status not in _CLAIMED:
                columns = equal | {"status": status, "is_child": is_child}
                yield from self._scan(columns, at_rest, ("saved_at", "id"))

    def _matches(self, app: App) -> bool:
        """For a claimed application. They are few, and no index sorts them."""
        has = {"partition_key": app.names[0]}
        has["next_action"] = stored_name(app.standing.next_action, "next_action")
        return (
            all(has[column] == value for column, value in self._equal.items())
            and (self._children or not app.spawned_by)
            and (not self._has_age or app.saved_at <= self._saved_by)
        )

    def _scan(
        self, equal: dict[str, object], test: str, order: tuple[str, ...]
    ) -> Iterator[list[App]]:
        columns, marks = ", ".join(order), ", ".join("?" * len(order))
        tests = [*(f"{column} = ?" for column in equal), f"({columns}) > ({marks})"]
        tests += [test] if test else []
        template = sql.select_apps(f"{' AND '.join(tests)} ORDER BY {columns} LIMIT {_PAGE}")
        after: list[object] = ["" if column == "app_id" else -LARGEST_NUMBER for column in order]
        while True:
            parameters = [*equal.values(), *after, *(self._saved_by, now())[: test.count("?")]]
            with self._log.reading(None):
                page = list(map(App.read, self._log.select(template, parameters)))
            yield page
            if len(page) < _PAGE:
                return
            last = page[-1]
            place = {"id": last.tip.app, "app_id": last.names[1], "saved_at": last.saved_at}
            after = [place[column] for column in order]


def _summary(app: App) -> Summary:
    status, number = app.standing.status, app.tip.sequence_id
    if app.holder and not is_claimed(app):
        status = "crashed"
    last_step = None if number == BEFORE_THE_FIRST else number
    return Summary(*app.ids, status, app.standing.next_action, last_step, moment(app.saved_at))


def _check(status: object, next_action: object, older_than: object) -> None:
    if status is not None and status not in _STATUSES:
        raise InputError(
            "status is not that of an application",
            key="status",
            suggestion=near_match(str(status), _STATUSES),
            remedy=f"pass one of {listed(_STATUSES)}",
        )
    if not isinstance(next_action, str | None):
        problem = f"next_action is {kind_in_words(next_action)}"
        raise InputError(problem, key="next_action", remedy="pass the action's name")
    if not isinstance(older_than, timedelta | None):
        problem = f"older_than is {kind_in_words(older_than)}"
        raise InputError(problem, key="older_than", remedy="pass a datetime.timedelta")
