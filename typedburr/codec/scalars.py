"""The standard library's values that JSON lacks and that hold no others."""

import base64
import datetime as dt
import importlib.util
import os
import zoneinfo
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PosixPath, PurePosixPath, PureWindowsPath, WindowsPath
from typing import Any
from uuid import UUID

from typedburr.codec.forms import Codec
from typedburr.errors import SerializationError


def to_base64(data: bytes | bytearray) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    return base64.b64decode(text, validate=True)


def time_zone(key: str) -> zoneinfo.ZoneInfo:
    """For a key that the system lacks, ``ZoneInfo`` would import the part of tzdata it names."""
    if not _is_known(key):
        raise SerializationError(
            "A stored time is in a zone that this system does not know", remedy="install tzdata"
        )
    return zoneinfo.ZoneInfo(key)


def _is_known(key: str) -> bool:
    if _has_zone(list(zoneinfo.TZPATH), key):
        return True
    tzdata = importlib.util.find_spec("tzdata")
    homes = (tzdata.submodule_search_locations if tzdata else None) or ()
    return _has_zone([os.path.join(each, "zoneinfo") for each in homes], key)


def _has_zone(folders: list[str], key: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, key)) for folder in folders)


def zone_key(zone: dt.tzinfo | None) -> str | None:
    return zone.key if isinstance(zone, zoneinfo.ZoneInfo) else None


def _dateutil_key(zone: dt.tzinfo | None) -> str | None:
    """A zone from dateutil's ``gettz`` has no name but the path of its file."""
    key = str(getattr(zone, "_filename", "")).rpartition("zoneinfo/")[2]
    return key if key and not os.path.isabs(key) and _is_known(key) else None


def _moment(parse: Callable[[str], dt.datetime | dt.time]) -> Codec:
    def join(content: list[Any]) -> dt.datetime | dt.time:
        text, fold, key, *name = content
        value = parse(text).replace(fold=fold)
        if name and (offset := value.utcoffset()) is not None:
            return value.replace(tzinfo=dt.timezone(offset, *name))
        return value.replace(tzinfo=time_zone(key)) if key else value

    def split(value: dt.datetime | dt.time) -> list[Any]:
        key = zone_key(value.tzinfo) or _dateutil_key(value.tzinfo)
        return [value.isoformat(), value.fold, key, *_own_name(value.tzinfo)]

    return Codec(split, join)


def _own_name(zone: dt.tzinfo | None) -> list[str]:
    """That of a fixed offset, if it has one: ``astimezone()`` gives such a one as "CET"."""
    if not isinstance(zone, dt.timezone):
        return []
    name = zone.tzname(None)
    return [] if name == dt.timezone(zone.utcoffset(None)).tzname(None) else [name]


SCALARS: dict[type, Codec] = {
    int: Codec(hex, lambda text: int(text, 16)),
    float: Codec(repr, float),
    complex: Codec(repr, complex),
    bytes: Codec(to_base64, from_base64),
    Fraction: Codec(str, lambda text: Fraction(*map(int, text.split("/")))),  # no exponents
    **{cls: Codec(str, cls) for cls in (Decimal, UUID, PurePosixPath, PureWindowsPath)},
    # A system can make only its own kind of path, and every system reads forward slashes.
    PosixPath: Codec(str, Path),
    WindowsPath: Codec(str, lambda text: Path(PureWindowsPath(text).as_posix())),
    dt.datetime: _moment(dt.datetime.fromisoformat),
    dt.time: _moment(dt.time.fromisoformat),
    dt.date: Codec(dt.date.isoformat, dt.date.fromisoformat),
    dt.timedelta: Codec(
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda content: dt.timedelta(*content),
    ),
}
"""Each is stored under its type's name."""
