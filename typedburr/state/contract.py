"""What an action or a condition may read and write, and the errors for a breach."""

from collections.abc import Iterable

from typedburr.errors import MissingWriteError, UndeclaredReadError, UndeclaredWriteError
from typedburr.wording import near_match, quoted, undeclared


class Contract:
    __slots__ = ("kind", "known_keys", "name", "read_set", "reads", "write_set", "writes")

    def __init__(
        self, name: str, reads: Iterable[str], writes: Iterable[str], kind: str = "Action"
    ) -> None:
        self.name = name
        self.kind = kind
        self.reads = tuple(reads)
        self.writes = tuple(writes)
        self.read_set = frozenset(self.reads)
        self.write_set = frozenset(self.writes)
        self.known_keys = self.read_set | self.write_set
        """Those that are no typos. A graph replaces them with all that its actions declare."""

    @property
    def action(self) -> str | None:
        return self.name if self.kind == "Action" else None

    @property
    def subject(self) -> str:
        return f"{self.kind} {quoted(self.name)}"

    def undeclared_read(self, key: str) -> UndeclaredReadError:
        return UndeclaredReadError(
            undeclared(self.subject, "reads", key, "reads", self.reads),
            action=self.action,
            key=key,
            suggestion=None if key in self.known_keys else near_match(key, self.reads),
            remedy="add it to reads" if self.action else "add it to the condition's keys",
        )

    def beyond(self, key: str) -> UndeclaredReadError | None:
        """The error for reading ``key`` in the model style, where writes can be read too."""
        return None if key in self.read_set or key in self.write_set else self.undeclared_read(key)

    def undeclared_write(self, key: str, verb: str = "writes") -> UndeclaredWriteError:
        reserved = str(key).startswith("__")
        return UndeclaredWriteError(
            undeclared(self.subject, verb, key, "writes", self.writes),
            action=self.action,
            key=key,
            suggestion=None if key in self.known_keys else near_match(key, self.writes),
            remedy="keys that start with __ are typedburr's" if reserved else "add it to writes",
        )

    def missing_write(self, key: str) -> MissingWriteError:
        return MissingWriteError(
            f"{self.subject} has {quoted(key)} in writes, but the state has no such key after it",
            action=self.action,
            key=key,
            remedy="write it, give it a first value in with_state(), or take it out of writes",
        )
