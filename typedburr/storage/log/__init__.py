"""Applications' histories as rows in a database. Nothing here knows of States.

``Log`` (``core.py``) reads, prunes and deletes them, in the ``tables`` that ``schema`` defines and
with the statements of ``sql``. An ``appender`` adds a record unless another worker got there first,
``claims`` keeps a worker's sole right to do so alive, and ``search`` serves ``find``.
"""

from typedburr.storage.log.core import BORROW, Chain, Loan, Log, now
from typedburr.storage.log.tables import Extension

__all__ = ["BORROW", "Chain", "Extension", "Loan", "Log", "now"]
