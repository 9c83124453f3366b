"""A psycopg connection that gives up on a silent server, and works behind a pooler."""

import time
from collections.abc import Generator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
from psycopg.pq import TransactionStatus

T = TypeVar("T")


class ImpatientConnection(psycopg.Connection[Any]):
    """A paused server's machine still acknowledges packets, so no setting of TCP notices it."""

    patience: float | None = None
    """For how many seconds the server may be silent while we wait for it."""

    def wait(self, gen: Generator[Any, Any, T], *arguments: Any, **options: Any) -> T:
        return super().wait(self._unless_silent(gen), *arguments, **options)

    def is_idle(self) -> bool:
        return self.pgconn.transaction_status == TransactionStatus.IDLE

    def end_transaction(self) -> None:
        """Roll back what is open. Closing does that too, in whatever state Ctrl-C has left us."""
        if self.pgconn.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with suppress(psycopg.Error):
                self.rollback()
        if not self.is_idle():
            self.close()

    def _unless_silent(self, exchange: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
        """psycopg resumes an exchange when its socket is ready, and every 0.1 s with a 0."""
        ready, heard_at = None, time.monotonic()
        while True:
            try:
                ready = yield exchange.send(ready)
            except StopIteration as stop:
                outcome: T = stop.value
                return outcome
            if ready:
                heard_at = time.monotonic()
            elif self.patience is not None and time.monotonic() - heard_at > self.patience:
                self.pgconn.finish()
                raise psycopg.OperationalError("the server has stopped answering")


def connect(settings: Mapping[str, Any], patience: float) -> ImpatientConnection:
    connection = ImpatientConnection.connect(**settings, autocommit=True)
    connection.patience = patience
    try:
        # A pooler such as PgBouncer announces a made-up process, and may give each transaction
        # another real one, which would not have our prepared statements.
        backend = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
        if backend != (connection.info.backend_pid,):
            connection.prepare_threshold = None
    except BaseException:
        connection.close()
        raise
    return connection
