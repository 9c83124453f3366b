"""pandas' frames, series and their parts. Imported only for a value or data that needs it.

A column is a numpy array, or a list that starts with the name of its layout.
"""

import datetime as dt
from typing import Any

import numpy
import pandas  # type: ignore[import-untyped]

from typedburr.codec.forms import Codec
from typedburr.codec.scalars import time_zone, zone_key
from typedburr.errors import SerializationError

_MASKED = pandas.arrays.BooleanArray, pandas.arrays.IntegerArray, pandas.arrays.FloatingArray


def kind_name(cls: type) -> str | None:
    if cls.__module__.startswith("pandas") and issubclass(cls, pandas.Index):
        return "pandas.Index"
    name = f"pandas.{cls.__name__}"
    is_singleton = cls in (type(pandas.NA), type(pandas.NaT))
    return (
        name if name in CODECS and (is_singleton or cls is getattr(pandas, cls.__name__)) else None
    )


def _split_zone(zone: dt.tzinfo | None) -> str | dt.timedelta | None:
    """Its name, or its fixed offset. pytz, which pandas 2 uses, has the name in ``zone``."""
    if zone is None:
        return None
    found: str | dt.timedelta | None = (
        zone_key(zone) or getattr(zone, "zone", None) or zone.utcoffset(None)
    )
    if found is None:
        raise SerializationError(
            "A time zone without a name cannot be serialized", remedy="convert it to a ZoneInfo"
        )
    return found


def _join_zone(zone: str | dt.timedelta) -> dt.tzinfo:
    if isinstance(zone, dt.timedelta):
        return dt.timezone(zone)
    time_zone(zone)  # refuses an unknown one; pandas then makes the class that it prefers
    found: dt.tzinfo = pandas.DatetimeTZDtype(tz=zone).tz
    return found


def _in_zone(naive: Any, zone: str | dt.timedelta | None) -> Any:
    return naive if zone is None else naive.tz_localize("UTC").tz_convert(_join_zone(zone))


def _split_column(column: Any) -> Any:
    """Of a series or an index."""
    dtype, array = column.dtype, column.array
    if isinstance(dtype, numpy.dtype):
        return column.to_numpy()
    if isinstance(dtype, pandas.CategoricalDtype):
        return ["categorical", array.codes, dtype.categories, dtype.ordered]
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return ["zoned", array.tz_convert(None).to_numpy(), _split_zone(dtype.tz)]
    if isinstance(array, _MASKED):
        return ["masked", array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna()]
    if isinstance(dtype, pandas.StringDtype):
        return ["text", array.to_numpy(object, na_value=None).tolist(), dtype.na_value]
    # pandas reads "string[pyarrow]" as its own StringDtype, and knows Arrow's by another name.
    content = ["items", list(array), str(dtype).replace("string[pyarrow]", "utf8[pyarrow]")]
    if (back := _join_column(content)).dtype != dtype or not back.equals(array):
        raise SerializationError(
            f"A column of the type {dtype} would not come back as it is",
            remedy="convert it with astype()",
        )
    return content


def _join_column(content: Any) -> Any:
    match content:
        case numpy.ndarray():
            return content
        case ["categorical", codes, categories, ordered]:
            return pandas.Categorical.from_codes(codes, categories, ordered)
        case ["zoned", moments, zone]:
            return _in_zone(pandas.array(moments), zone)
        case ["masked", numbers, mask]:
            return _MASKED[{"b": 0, "i": 1, "u": 1, "f": 2}[numbers.dtype.kind]](numbers, mask)
        case ["text", texts, missing]:
            options = {} if missing is pandas.NA else {"na_value": missing}
            return pandas.array(texts, pandas.StringDtype(**options))
        case ["items", items, name]:
            return pandas.array(items, pandas.api.types.pandas_dtype(name))
    raise TypeError


def _split_index(index: Any) -> list[Any]:
    if isinstance(index, pandas.RangeIndex):
        return ["range", index.name, index.start, index.stop, index.step]
    if isinstance(index, pandas.MultiIndex):
        return ["levels", list(index.names), list(index.levels), list(index.codes)]
    is_timed = isinstance(index, (pandas.DatetimeIndex, pandas.TimedeltaIndex))
    frequency = index.freqstr if is_timed else None
    try:
        exact = frequency is None or pandas.tseries.frequencies.to_offset(frequency) == index.freq
    except ValueError:
        exact = False
    if not exact:
        raise SerializationError(
            "An index whose frequency has no name cannot be serialized", remedy="set freq to None"
        )
    return ["labels", index.name, _split_column(index), frequency]


def _join_index(content: list[Any]) -> Any:
    match content:
        case ["range", name, start, stop, step]:
            return pandas.RangeIndex(start, stop, step, name=name)
        case ["levels", names, levels, codes]:
            return pandas.MultiIndex(levels, codes, names=names)
        case ["labels", name, column, frequency]:
            labels = _join_column(column)
            index = pandas.Index(labels, labels.dtype, name=name, tupleize_cols=False)
            return index if frequency is None else type(index)(index, freq=frequency)
    raise TypeError


def _series(column: Any, index: Any = None, name: Any = None) -> Any:
    values = _join_column(column)
    return pandas.Series(values, index, values.dtype, name)


def _split_table(table: Any, labels: Any, columns: Any) -> list[Any]:
    return [labels, table.index, columns, dict(table.attrs), table.flags.allows_duplicate_labels]


def _finished(table: Any, attributes: dict[Any, Any], allows_duplicates: bool) -> Any:
    table.attrs = attributes
    table.flags.allows_duplicate_labels = allows_duplicates
    return table


def _join_series(content: list[Any]) -> Any:
    name, index, column, *rest = content
    return _finished(_series(column, index, name), *rest)


def _split_frame(frame: Any) -> list[Any]:
    return _split_table(frame, frame.columns, [_split_column(each) for _, each in frame.items()])


def _join_frame(content: list[Any]) -> Any:
    labels, index, columns, *rest = content
    # By position at first, since labels may repeat.
    frame = pandas.DataFrame(dict(enumerate(map(_series, columns))) or None)
    frame = frame if columns else pandas.DataFrame(index=index)
    frame.index, frame.columns = index, labels
    return _finished(frame, *rest)


CODECS = {
    "pandas.DataFrame": Codec(_split_frame, _join_frame),
    "pandas.Series": Codec(lambda s: _split_table(s, s.name, _split_column(s)), _join_series),
    "pandas.Index": Codec(_split_index, _join_index),
    "pandas.Categorical": Codec(lambda values: _split_column(pandas.Series(values)), _join_column),
    "pandas.Timestamp": Codec(
        lambda moment: [moment.asm8, _split_zone(moment.tzinfo)],
        lambda content: _in_zone(pandas.Timestamp(content[0]), content[1]),
    ),
    "pandas.Timedelta": Codec(lambda span: span.asm8, pandas.Timedelta),
    "pandas.Period": Codec(
        lambda period: [period.ordinal, period.freqstr],
        lambda content: pandas.Period(ordinal=content[0], freq=content[1]),
    ),
    "pandas.Interval": Codec(
        lambda span: [span.left, span.right, span.closed], lambda content: pandas.Interval(*content)
    ),
    "pandas.NAType": Codec(lambda _: None, lambda _: pandas.NA),
    "pandas.NaTType": Codec(lambda _: None, lambda _: pandas.NaT),
}
