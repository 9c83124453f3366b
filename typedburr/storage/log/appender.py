"""Adds one application's records to the log, for as long as no other worker does.

Each method is a part of the caller's transaction, and may be repeated if its answer is lost. A
writer says where it believes the history ends. Two things may stand after that tip, and are then
removed: records that only say that a step failed, and the writer's own that it never heard were
stored, as after Ctrl-C. Anything else is a conflict.
"""

from dataclasses import dataclass
from typing import NamedTuple

from typedburr.errors import ConflictError
from typedburr.identity import ParentPointer
from typedburr.storage.database import Connection, Rows
from typedburr.storage.log import sql
from typedburr.storage.log.claims import Claim, is_claimed
from typedburr.storage.log.core import Log
from typedburr.storage.records import (
    NO_RECORD,
    App,
    Entry,
    Ids,
    StoredStanding,
    Tip,
    pointer_data,
    stored_name,
    to_json,
)
from typedburr.storage.session import BEFORE_THE_FIRST


class Addition(NamedTuple):
    """A record, with what it does to the application's row."""

    after: Tip | None
    """``None`` for the first."""
    entry: Entry
    stamp: int
    standing: StoredStanding


class Receipt(NamedTuple):
    tip: Tip
    incarnation: str
    """A writer that takes over a history with nothing in it but failures takes this over too."""


def conflict(ids: Ids, fact: str) -> ConflictError:
    return ConflictError(
        f"The {ids} {fact}, so nothing was saved",
        remedy="go on from its latest step by building with initialize_from(), or fork it under a "
        "new app id with fork_from_app_id",
    )


@dataclass(frozen=True, slots=True)
class Appender:
    log: Log
    ids: Ids
    writer: int
    """A random number that tells this writer from all others."""
    forked_from: ParentPointer | None = None
    spawned_by: ParentPointer | None = None

    def claim(
        self, connection: Connection, tip: Tip | None, claim: Claim, standing: StoredStanding
    ) -> str:
        """Take an application that nobody else has, and that has not moved on from ``tip``.

        Returns its incarnation. Unlike ``try_append`` it waits for its row before the commit: a
        claim that a paused server made after we had given up on it would never be released.
        """
        if tip is None or not self._take(connection, tip, "", claim, standing).rowcount:
            app = self._check(connection, tip, claim.holder)
            if tip is None:
                tip, standing = app.tip, _inherited(standing, app)
            elif app.tip.stamp != tip.stamp:
                self._take_back(connection, app, tip)
            self._take(connection, tip, app.holder, claim, standing)
        return standing.incarnation

    def try_append(self, connection: Connection, addition: Addition, holder: str) -> Rows:
        """Add a record with a new stamp, if the history ends just where the writer believes.

        It needs no round trip of its own. If it turns out to have moved no row, use ``append``.
        """
        after, entry, stamp, _ = addition
        assert after is not None and stamp != after.stamp
        moved = self._move(connection, after, addition, holder)
        self.log.append(connection, after.app, entry, if_stamped=stamp)
        return moved

    def append(
        self, connection: Connection, addition: Addition, holder: str, claim: Claim | None
    ) -> Receipt:
        """Add a record under the claim ``holder``, if any. Only a running one keeps the claim.

        With the ``claim`` itself, that is taken again if it was lost to a worker that did nothing.
        """
        after, entry, stamp, standing = addition
        place = stamp, entry.revision, entry.sequence_id
        if after is not None and stamp != after.stamp:
            app = self.log.app(connection, self.ids, lock=True)
            if app is not None and app.tip[1:] == place:  # only a try's answer was lost
                return Receipt(app.tip, standing.incarnation)
        app = self._check(connection, after, holder)
        if after is None:
            after, standing = app.tip, _inherited(standing, app)
        elif app.tip.stamp != after.stamp:
            self._take_back(connection, app, after)
        elif app.tip != after:
            self.log.rewind(connection, after)
        if claim is not None:
            self._take(connection, after, app.holder, claim, standing)
        elif app.holder != holder:
            connection.execute(self.log.sql(sql.RELEASE), ("halted", *app.names, app.holder))
            holder = ""
        self._move(connection, after, addition._replace(standing=standing), holder)
        self.log.append(connection, after.app, entry)
        return Receipt(Tip(after.app, *place), standing.incarnation)

    def withdraw(self, connection: Connection, tip: Tip | None, next_action: str | None) -> None:
        """Remove what this writer has added after ``tip``, if nobody has built on it."""
        app = self.log.app(connection, self.ids, lock=True)
        if app is None or app.writer != self.writer:
            return
        if tip is None:
            self.log.remove(connection, app.tip.app)
        elif app.tip.stamp != tip.stamp:
            self._take_back(connection, app, tip)
            standing = "running" if app.holder else "halted", to_json(next_action), tip.app
            connection.execute(self.log.sql(sql.RESET_STANDING), standing)

    def _check(self, connection: Connection, tip: Tip | None, holder: str) -> App:
        """The application's row, locked, if this writer may go on from ``tip``."""
        log = self.log
        if tip is None:
            app = log.add_app(connection, self.ids, self.forked_from, self.spawned_by)
        elif (found := log.app(connection, self.ids, lock=True)) is not None:
            app = found
        else:
            raise conflict(self.ids, "has been deleted")
        if app.holder != holder and is_claimed(app):
            raise ConflictError(
                f"The {self.ids} is being run by another worker, so nothing was done",
                remedy="wait until that has stopped, and build again with initialize_from()",
            )
        if tip is not None:
            if app.tip.app != tip.app or not (
                app.tip.stamp == tip.stamp or app.writer == self.writer
            ):
                raise conflict(self.ids, "has been moved on by another writer")
        elif app.tip.revision != NO_RECORD:
            is_same_start = app.forked_from == to_json(pointer_data(self.forked_from))
            if not (app.writer == self.writer or (app.tip.stamp < 0 and is_same_start)):
                raise conflict(
                    self.ids, "has a history already, which this application did not resume"
                )
            if log.loans(connection, app):  # of values that are about to go
                log.remove_children(connection, app.names)
            app = app._replace(tip=Tip(app.tip.app, -1, NO_RECORD, BEFORE_THE_FIRST))
            log.rewind(connection, app.tip)
        return app

    def _take_back(self, connection: Connection, app: App, tip: Tip) -> None:
        is_pruned = self.log.record(connection, tip.app, revision=tip.revision) is None
        if is_pruned or any(
            loan.revision > tip.revision for loan in self.log.loans(connection, app)
        ):
            raise conflict(self.ids, f"has gone on from step {app.tip.sequence_id}")
        self.log.rewind(connection, tip)

    def _take(
        self, connection: Connection, tip: Tip, holder: str, claim: Claim, standing: StoredStanding
    ) -> Rows:
        next_action = stored_name(standing.next_action, "action")
        taken = claim.holder, claim.lease, next_action, standing.incarnation
        return connection.execute(self.log.sql(sql.CLAIM), (*taken, tip.app, tip.stamp, holder))

    def _move(self, connection: Connection, after: Tip, addition: Addition, holder: str) -> Rows:
        _, entry, stamp, (status, next_action, incarnation, work) = addition
        template = sql.MOVE_TIP if status == "running" else sql.MOVE_TIP_AND_RELEASE
        if status == "running" and not holder:
            status = "halted"
        writer = None if stamp == after.stamp else self.writer
        moved = stamp, entry.revision, entry.sequence_id, entry.saved_at, writer
        standing = status, stored_name(next_action, "action"), incarnation, work
        parameters = *moved, *standing, *after, holder
        return connection.execute(self.log.sql(template), parameters)


def _inherited(standing: StoredStanding, app: App) -> StoredStanding:
    return standing._replace(incarnation=app.standing.incarnation or standing.incarnation)
