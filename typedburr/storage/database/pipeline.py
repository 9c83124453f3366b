"""A PostgreSQL connection that sends statements in batches, and gives up on a silent server.

A statement is queued, and goes out with the others when a result is needed. So a transaction that
looks at no result takes one round trip. This uses libpq's pipeline mode through ``psycopg.pq``, as
psycopg's own pipeline has no timeout and does not recover from Ctrl-C.
"""

import selectors
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ConnStatus, DiagnosticField, ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult
from psycopg.types.numeric import Int8BinaryDumper

from typedburr.storage.database import Connection, Row, T

_MOST_QUEUED = 500
_MOST_PREPARED = 200
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_Signature = tuple[str, tuple[int, ...]]
"""A statement, and the types of its parameters."""


class Refusal(psycopg.Error):
    """The server's error, without the details that may quote a row."""

    def __init__(self, result: PGresult) -> None:
        message = result.error_field(DiagnosticField.MESSAGE_PRIMARY) or result.error_message
        super().__init__(message.decode(errors="replace"))
        self.sqlstate = (result.error_field(DiagnosticField.SQLSTATE) or b"").decode() or None


class Answer:
    """What a statement gives. Looking at it waits for the server."""

    def __init__(self, pipeline: "Pipeline") -> None:
        self._pipeline = pipeline
        self.result: PGresult | None = None

    @property
    def rowcount(self) -> int:
        return self._received().command_tuples or 0

    def fetchone(self) -> Any:
        return next(iter(self.fetchall()), None)

    def fetchall(self) -> list[Any]:
        result, values = self._received(), self._pipeline.values
        values.set_pgresult(result)
        return values.load_rows(0, result.ntuples, tuple)

    def _received(self) -> PGresult:
        if self.result is None:
            self._pipeline.send()
        assert self.result is not None
        return self.result


class Pipeline:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._connection = psycopg.connect(**settings, autocommit=True)
        # Otherwise a number's type goes by its size, and each mix of types is prepared anew.
        self._connection.adapters.register_dumper(int, Int8BinaryDumper)
        self._libpq = self._connection.pgconn
        self._libpq.enter_pipeline_mode()
        self.values = Transformer(self._connection)
        """Converts parameters and rows."""
        self._patience: float | None = None
        self._is_in_step = True
        """False from when something is sent until all of it is known to have been done."""
        self._queue: list[tuple[str, Row, Answer]] = []
        self._unread: list[Answer | None] = []
        """Whom each result that the server still owes is for."""
        self._prepared: dict[_Signature, bytes] = {}
        self._may_prepare = False

    def transact(
        self, work: Callable[[Connection], T], setup: str, patience: float | None, *, write: bool
    ) -> T:
        """``setup`` is SQL expressions. The server may be silent for ``patience`` seconds."""
        self._patience = patience
        level = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
        try:
            self.execute(f"BEGIN ISOLATION LEVEL {level}")
            backend = self.execute(f"SELECT pg_backend_pid(), {setup}")
            outcome = work(self)
            has_all_it_needs = not (write or self._queue)
            self.execute("COMMIT")
            self._post()
            if not has_all_it_needs:
                self._collect()
        except BaseException:
            self._roll_back()
            raise
        # A pooler such as PgBouncer announces a made-up process, and may give each transaction
        # another real one, which would not have our prepared statements.
        self._may_prepare = self._may_prepare or backend.fetchone()[0] == self._libpq.backend_pid
        return outcome

    def execute(self, statement: str, parameters: Row = (), /) -> Answer:
        if len(self._queue) >= _MOST_QUEUED:
            self.send()
        self._queue.append((statement, parameters, answer := Answer(self)))
        return answer

    def executemany(self, statement: str, rows: Iterable[Row], /) -> None:
        for row in rows:
            self.execute(statement, row)

    def send(self) -> None:
        """Have the server run what is queued. It skips what follows a statement that fails."""
        self._post()
        self._collect()

    def is_idle(self) -> bool:
        """Whether it is fit for a new transaction, once a reader's ``COMMIT`` has been answered."""
        if self._unread:
            with suppress(psycopg.Error):
                self._collect()
        is_clean = self._is_in_step and not self._queue
        return is_clean and self._libpq.transaction_status == TransactionStatus.IDLE

    def close(self) -> None:
        try:
            self.is_idle()  # the server logs a reset if an answer is left unread
        finally:
            self._connection.close()

    def _post(self) -> None:
        self._is_in_step = False
        queue, self._queue = self._queue, []
        expected = [each for queued in queue for each in self._write(*queued)]
        self._libpq.pipeline_sync()
        while self._libpq.flush():
            self._wait(selectors.EVENT_READ | selectors.EVENT_WRITE)
        self._unread = expected

    def _collect(self) -> None:
        expected, self._unread = self._unread, []
        for waiting, result in zip(expected, self._read(), strict=True):
            if result.status == ExecStatus.FATAL_ERROR:
                raise Refusal(result)
            if waiting is not None:
                waiting.result = result
        self._is_in_step = True

    def _roll_back(self) -> None:
        """Closing does that too, in whatever state Ctrl-C or an error has left us."""
        self._queue, self._unread = [], []
        if self._is_in_step and not self.is_idle():
            with suppress(psycopg.Error):
                self.execute("ROLLBACK")
                self.send()
        if not self.is_idle():
            self.close()

    def _write(self, statement: str, parameters: Row, answer: Answer) -> list[Answer | None]:
        """Returns whom each of the server's results will be for."""
        libpq, values = self._libpq, self.values
        data = values.dump_sequence(parameters, [PyFormat.AUTO] * len(parameters))
        signature = statement, values.types or ()
        expected: list[Answer | None] = [answer]
        if (name := self._prepared.get(signature)) is None:
            name = b""  # the unnamed statement, which lasts until the next
            if self._may_prepare and len(self._prepared) < _MOST_PREPARED:
                name = self._prepared[signature] = b"typedburr_%d" % len(self._prepared)
            libpq.send_prepare(name, statement.encode(values.encoding), signature[1])
            expected.insert(0, None)
        libpq.send_query_prepared(name, data, values.formats, Format.BINARY)
        return expected

    def _read(self) -> list[PGresult]:
        libpq, results = self._libpq, list[PGresult]()
        while libpq.status == ConnStatus.OK:
            if libpq.is_busy():
                self._wait(selectors.EVENT_READ)
            elif (result := libpq.get_result()) is not None:
                if result.status == ExecStatus.PIPELINE_SYNC:
                    return results
                results.append(result)
        raise psycopg.OperationalError("the connection is lost")

    def _wait(self, events: int) -> None:
        with _Selector() as selector:
            selector.register(self._libpq.socket, events)
            # A paused server's machine still acknowledges packets, so TCP would never notice it.
            if not selector.select(self._patience):
                raise psycopg.OperationalError("the server has stopped answering")
        self._libpq.consume_input()
