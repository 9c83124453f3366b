"""The formats of a picture, and their files' suffixes."""

from os import PathLike
from os.path import splitext

from typedburr.errors import InputError
from typedburr.wording import listed, near_match, quoted

BINARY = ("png", "pdf", "jpg")
FORMATS = ("mermaid", "dot", "svg", *BINARY)
_ALIASES = {"mmd": "mermaid", "gv": "dot", "jpeg": "jpg"}


def format_named(name: object) -> str:
    format = _format(str(name))
    if format is None:
        raise InputError(
            f"A picture has no format {quoted(name)}",
            key="format",
            suggestion=near_match(name, FORMATS),
            remedy=f"the formats are {listed(FORMATS)}",
        )
    return format


def format_of(path: PathLike[str]) -> str | None:
    """The format that the suffix stands for, if any."""
    return _format(splitext(path)[1][1:])


def suffix_of(format: str) -> str:
    return ".mmd" if format == "mermaid" else f".{format}"


def _format(name: str) -> str | None:
    name = name.lower()
    return name if name in FORMATS else _ALIASES.get(name)
