"""Where in a value something is, for an error's message."""

from collections import deque
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from typedburr.errors import StateTypeError
from typedburr.values.kinds import kind_of
from typedburr.wording import SHOWN_MIGRATION, near_match, quoted

_LONGEST_KEY = 30
_HIDDEN_KEY = "[...]"


def key_step(key: object) -> str:
    """A key that does not look like a name may be data, and no message shows that."""
    if type(key) is str and key.isidentifier() and len(key) <= _LONGEST_KEY:
        return f"[{quoted(key)}]"
    return _HIDDEN_KEY


def path_to(value: Any, target: object) -> str:
    """Such as ``[1]["tool"].handle``; empty if ``target`` is the value, or is not in it."""
    pending, seen = deque([("", value)]), {}
    while pending:
        path, value = pending.popleft()
        if value is target:
            return path
        if id(value) not in seen:
            seen[id(value)] = value
            pending += ((path + step, part) for step, part in _steps(value))
    return ""


def _steps(value: Any) -> Iterator[tuple[str, Any]]:
    kind = kind_of(type(value))
    if kind is None or kind.shape == "bytes":
        return
    items, named = kind.items(value), kind.named_parts(value)
    if kind.shape == "record":
        named = items | named
    elif kind.shape == "dict":
        yield from ((key_step(key), item) for key, item in items.items())
        yield from ((".keys()", key) for key in items)
    else:
        is_ordered = kind.shape == "list"
        yield from ((f"[{at if is_ordered else '...'}]", item) for at, item in enumerate(items))
    yield from ((f".{name}", part) for name, part in named.items())


class Place(NamedTuple):
    """Where a stored value is."""

    key: str | None
    steps: tuple[tuple[str, str | None], ...] = ()
    """Each as it is shown, and as a migration takes it: a subscript, a method whose result it
    loops over, or ``None`` for a loop over the container itself."""

    def item(self, index: int) -> "Place":
        return Place(self.key, (*self.steps, (f"[{index}]", None)))

    def entry(self, key: object, *, of_many: bool) -> "Place":
        shown = key_step(key)
        taken = ".values()" if of_many or shown == _HIDDEN_KEY else shown
        return Place(self.key, (*self.steps, (shown, taken)))

    def field(self, name: str) -> "Place":
        return Place(self.key, (*self.steps, (f".{name}", f"[{quoted(name)}]")))

    @property
    def at(self) -> str:
        return located(self.key, "".join(shown for shown, _ in self.steps))

    def error(self, fault: str, *, remedy: str, cls: type | None = None) -> StateTypeError:
        under = "" if self.key is None else f" under {quoted(self.key)}"
        what = "value" if cls is None else cls.__name__
        return StateTypeError(
            f"A {what} that is stored{under}{self.at} {fault}", key=self.key, remedy=remedy
        )

    def homeless(self, cls: type, unfilled: Collection[str]) -> StateTypeError:
        """The error for a value that ``cls`` has no field for. It has the ``unfilled`` ones."""
        *outer, (_, last) = ("", f"[{quoted(self.key or '')}]"), *self.steps
        name = last[1:-1] if last and last.startswith("[") else "..."
        near = near_match(name.strip('"'), unfilled)
        candidates = [near] if near else sorted(unfilled)
        lines, holder = ["def upgrade(old):"], "old"
        for _, taken in outer:
            if taken is None or taken.startswith("."):
                lines.append(f"for each in {holder}{taken or ''}:")
                holder = "each"
            else:
                holder += taken
        change = f"del {holder}[{name}]"
        remedy = "say what becomes of it in a migration"
        if candidates:  # of several, a guess would put the value into the wrong field
            new = quoted(candidates[0] if len(candidates) == 1 else "...")
            to = "" if len(candidates) == 1 else " to " + " or ".join(map(quoted, candidates))
            change = f"{holder}[{new}] = {holder}.pop({name})  # or: {change}"
            alias = f"validation_alias=AliasChoices({new}, {name})"
            remedy = f"if it was renamed{to}, give the new field {alias}; or {remedy}"
        code = ["    " * depth + line for depth, line in enumerate([*lines, change], 1)]
        code += ["        return old", "", f"    builder.with_migrations({SHOWN_MIGRATION})"]
        remedy = "\n".join([f"{remedy}:", "", *code, ""])
        return self.error(f"has no place in today's {cls.__name__}", remedy=remedy)


def located(key: str | None, path: str) -> str:
    return f" at {key or 'value'}{path}" if path else ""
