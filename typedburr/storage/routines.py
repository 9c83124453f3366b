"""Routines that do a piece of work here and now, or with ``threads`` on one of those."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from typedburr.drivers import Routine, Wait
from typedburr.storage.log.claims import Claim
from typedburr.storage.writer import EncodedRecord, Writer

if TYPE_CHECKING:
    from typedburr.storage.threads import Threads

T = TypeVar("T")


def call(threads: "Threads | None", work: Callable[[], T]) -> Routine[T]:
    outcome: T = work() if threads is None else (yield Wait(threads.run(work)))
    return outcome


def deliver(
    threads: "Threads | None",
    writer: Writer,
    encoded: EncodedRecord,
    holder: str,
    claim: Claim | None,
) -> Routine[None]:
    """Store a record. If this is cancelled or interrupted, the store is left without it."""
    if threads is None:
        writer.deliver(encoded, holder, claim)
    else:
        sending = threads.transact(
            lambda g: writer.send(encoded, holder, claim, g), writer.withdraw
        )
        writer.accept(encoded, (yield Wait(sending)))
