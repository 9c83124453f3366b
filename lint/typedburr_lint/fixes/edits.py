"""What a fix does to a file, as plain data."""

from typing import NamedTuple, get_args

from typedburr.analysis.reports.data import Json, PlacedFinding, Position


class AddKey(NamedTuple):
    at: Position
    """The start of a list, tuple or set."""
    key: str
    quote: str


class RemoveItem(NamedTuple):
    at: Position
    """The start of a list, tuple or set."""
    number: int


class Rename(NamedTuple):
    at: Position
    """The start of an identifier, or of a string that has ``old`` in it."""
    old: str
    new: str


class Rebind(NamedTuple):
    at: Position
    """The start of a statement that is only an expression."""
    name: str


class UseOperator(NamedTuple):
    at: Position
    """The start of an expression that has ``word`` as its operator."""
    word: str
    """``and``, ``or`` or ``not``."""


class Unsuppress(NamedTuple):
    at: Position
    """The start of the directive."""
    rules: tuple[str, ...]
    """Those that the comment keeps. With none, it goes."""


Edit = AddKey | RemoveItem | Rename | Rebind | UseOperator | Unsuppress


class Fix(NamedTuple):
    title: str
    path: str
    """Of the file that is edited, which need not be the one with the finding."""
    edits: tuple[Edit, ...]
    safe: bool


def finding_key(path: str, finding: PlacedFinding) -> str:
    """What a planned fix is filed under."""
    line, column = finding.span.start
    return f"{path}:{line}:{column}: {finding.rule} {finding.problem}"


_KINDS = {kind.__name__: kind for kind in get_args(Edit)}


def fix_record(fix: Fix | None) -> Json:
    if fix is None:
        return None
    return fix.title, fix.path, [(type(edit).__name__, *edit) for edit in fix.edits], fix.safe


def fix_from(record: Json) -> Fix | None:
    if record is None:
        return None
    title, path, edits, safe = record
    return Fix(title, path, tuple(_edit_from(*each) for each in edits), safe)


def _edit_from(kind: str, at: Json, *rest: Json) -> Edit:
    fields = (tuple(each) if isinstance(each, list) else each for each in rest)
    edit: Edit = _KINDS[kind](Position(*at), *fields)
    return edit
